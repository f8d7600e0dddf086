package llm

import (
	"context"
	"errors"
	"fmt"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

func anthropicTransport(address, key string) transport {
	connections := direct()
	return func(ctx context.Context, request Request) (Reply, error) {
		client, kept := forOneReply(connections)
		// The service is built alone: a whole client would look for addresses and credentials by itself.
		messages := anthropic.NewMessageService(option.WithBaseURL(address), option.WithAPIKey(key),
			option.WithHTTPClient(client), option.WithMaxRetries(0), option.WithRequestTimeout(longestCall))
		message, err := messages.New(ctx, anthropicRequest(request))
		switch failure, refused := errors.AsType[*anthropic.Error](err); {
		case kept.flooded():
			return Reply{}, &Fault{Kind: Broken, Err: errEndless}
		case refused:
			return Reply{}, faultOf(failure.StatusCode, failure.Response.Header, fmt.Sprintf("%s: %s", failure.Response.Status, failure.RawJSON()))
		case err != nil:
			return Reply{}, &Fault{Kind: Unavailable, Err: err}
		}
		reply := Reply{PromptTokens: int(message.Usage.InputTokens), OutputTokens: int(message.Usage.OutputTokens)}
		for _, block := range message.Content {
			reply.Content += block.Text
		}
		return reply, stopFault(string(message.StopReason))
	}
}

func anthropicRequest(request Request) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{
		Model: request.Model, MaxTokens: int64(request.MaxTokens), System: []anthropic.TextBlockParam{{Text: request.System}},
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(request.Prompt))},
	}
	if schema := forAnthropic(request.Schema); schema != nil {
		params.OutputConfig.Format = anthropic.JSONOutputFormatParam{Schema: schema}
	}
	return params
}
