package agent

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"dissonance/configs"
)

// limitArguments refuses a call with too many arguments before they are decoded.
func limitArguments(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
			if excess := configs.CheckJSONSize(call.Params.Arguments); excess != nil {
				var refusal mcp.CallToolResult
				refusal.SetError(excess)
				return &refusal, nil //nolint:nilerr // a tool's error is part of its result
			}
		}
		return next(ctx, method, request)
	}
}
