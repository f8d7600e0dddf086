package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"
)

func openAITransport(address, key string) transport {
	client := HTTPClient()
	return func(ctx context.Context, request Request) (Reply, error) {
		config, keeper := openai.DefaultConfig(key), &headerKeeper{next: client.Transport}
		config.BaseURL, config.HTTPClient = strings.TrimRight(address, "/"), clientOver(keeper)
		response, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, openAIRequest(address, request))
		if err != nil {
			return Reply{}, openAIFault(err, keeper.header)
		}
		reply := Reply{PromptTokens: response.Usage.PromptTokens, OutputTokens: response.Usage.CompletionTokens}
		if len(response.Choices) == 0 { // a router may put its upstream's error in a 200
			return reply, faultf(Broken, "the server sent no answer")
		}
		choice := response.Choices[0]
		if reply.Content = choice.Message.Content; choice.Message.Refusal != "" {
			return reply, stopFault("refusal")
		}
		return reply, stopFault(string(choice.FinishReason))
	}
}

func openAIRequest(address string, request Request) openai.ChatCompletionRequest {
	chat := openai.ChatCompletionRequest{Model: request.Model, MaxTokens: request.MaxTokens, Messages: []openai.ChatCompletionMessage{
		{Role: openai.ChatMessageRoleSystem, Content: request.System}, {Role: openai.ChatMessageRoleUser, Content: request.Prompt},
	}}
	// OpenAI's own models want the newer field, which Ollama and some other servers ignore.
	if strings.HasPrefix(address, "https://api.openai.com") || openai.NewReasoningValidator().Validate(chat) != nil {
		chat.MaxTokens, chat.MaxCompletionTokens = 0, request.MaxTokens //nolint:staticcheck // the older field is cleared
	}
	if request.Schema != nil {
		chat.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: request.Schema},
		}
	}
	return chat
}

func openAIFault(err error, header http.Header) *Fault {
	if failure, ok := errors.AsType[*openai.RequestError](err); ok {
		return faultOf(failure.HTTPStatusCode, header, failure.HTTPStatus+" "+string(failure.Body))
	}
	if failure, ok := errors.AsType[*openai.APIError](err); ok {
		return faultOf(failure.HTTPStatusCode, header, fmt.Sprintf("%s (%s): %s", failure.HTTPStatus, failure.Type, failure.Message))
	}
	return &Fault{Kind: Unavailable, Err: err}
}
