package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/sashabaranov/go-openai"
)

func openAITransport(address, key string) transport {
	connections := direct()
	return func(ctx context.Context, request Request) (Reply, error) {
		client, kept := forOneReply(connections)
		config := openai.DefaultConfig(key)
		config.BaseURL, config.HTTPClient = strings.TrimRight(address, "/"), client
		response, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, openAIRequest(address, request))
		if kept.flooded() {
			return Reply{}, &Fault{Kind: Broken, Err: errEndless}
		} else if err != nil {
			return Reply{}, openAIFault(err, kept.header)
		}
		reply := Reply{PromptTokens: response.Usage.PromptTokens, OutputTokens: response.Usage.CompletionTokens}
		if fault := upstreamFault(kept); fault != nil {
			return reply, fault
		} else if len(response.Choices) == 0 {
			return reply, faultf(Broken, "the server sent no answer")
		}
		choice := response.Choices[0]
		reply.Content = choice.Message.Content
		if choice.Message.Refusal != "" {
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
		_, strict := closed(request.Schema)
		chat.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "reply", Schema: request.Schema, Strict: strict},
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

// upstreamFault reads the error that a router puts in a 200, beside the choices or inside one.
func upstreamFault(response *kept) *Fault {
	type failure struct {
		Code     json.RawMessage
		Message  string
		Metadata struct{ Raw string }
	}
	var body struct {
		Error   failure
		Choices []struct{ Error failure }
	}
	_ = json.NewDecoder(bytes.NewReader(response.body.Bytes())).Decode(&body) // a field of another shape is left empty
	found := body.Error
	if found.Message == "" && len(body.Choices) > 0 {
		found = body.Choices[0].Error
	}
	code := strings.TrimSuffix(strings.Trim(string(found.Code), `"`), "null")
	if found.Message == "" && (code == "" || code == "0") {
		return nil
	}
	status, err := strconv.Atoi(code)
	if err != nil { // some name their errors
		found.Message = code + " " + found.Message
	}
	return faultOf(status, response.header, cmp.Or(strings.TrimSpace(found.Message+" "+found.Metadata.Raw), "error "+code))
}
