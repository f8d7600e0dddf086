package llm

import (
	"errors"
	"strings"
	"time"

	"github.com/ollama/ollama/api"
)

const (
	// runOfTabs ends a reply with a schema. A model may follow its JSON with tabs until it reaches its limit, and no reply is nested this deep.
	runOfTabs = "\t\t\t\t\t\t"
	// A reply that has begun must gain leastPace tokens in each usualPatience. A model starved by other work still writes several times that.
	leastPace     = 10
	usualPatience = 2 * time.Minute
	// afterThinking multiplies the patience: an older Ollama reads the prompt anew between the thinking and the answer.
	afterThinking = 5
	// longestToken is in bytes, and generous.
	longestToken = 256
)

var (
	errStopped  = errors.New("the reply reached a stop")
	errTrickles = errors.New("the reply came too slowly to finish; see what else is using Ollama's machine")
)

// A stream gathers the chunks of one reply, and holds the server to the request's limits.
type stream struct {
	request  Request
	progress func(tokens int)
	patience time.Duration
	// giveUp ends the call, when the watch runs out.
	giveUp func()
	watch  *time.Timer

	content       strings.Builder
	last          api.ChatResponse
	chunks, bytes int
	thought       bool
	tokens        []api.Logprob
}

func (s *stream) hear(chunk api.ChatResponse) error {
	s.last, s.bytes = chunk, s.bytes+len(chunk.Message.Content)+len(chunk.Message.Thinking)
	s.thought = s.thought || strings.TrimSpace(chunk.Message.Thinking) != ""
	s.content.WriteString(chunk.Message.Content)
	if len(s.tokens) == 0 {
		s.tokens = chunk.Logprobs
	}
	// An older Ollama gives the thinking and the answer the whole limit each.
	if most := 2*s.request.MaxTokens + 64; s.chunks > most || s.bytes > most*longestToken {
		return errEndless
	}
	if chunk.Done {
		return nil
	}
	if s.chunks%leastPace == 0 {
		s.rewind()
	}
	s.chunks++
	if s.progress != nil {
		s.progress(s.chunks)
	}
	if s.request.Schema != nil && strings.Contains(chunk.Message.Content, "\t") && strings.Contains(s.content.String(), runOfTabs) {
		return errStopped // the MLX runner ignores stops
	}
	return nil
}

func (s *stream) rewind() {
	s.close()
	patience := s.patience
	if s.thought {
		patience *= afterThinking
	}
	s.watch = time.AfterFunc(patience, s.giveUp)
}

func (s *stream) close() {
	if s.watch != nil {
		s.watch.Stop()
	}
}

func (s *stream) reply() Reply {
	content, last := s.content.String(), s.last
	if s.request.Schema != nil {
		content, _, _ = strings.Cut(content, runOfTabs)
	}
	if s.thought && last.EvalCount > 0 && s.chunks > last.EvalCount { // an older Ollama asked twice, and timed only the answer
		last.EvalDuration, last.PromptEvalDuration = last.EvalDuration*time.Duration(s.chunks)/time.Duration(last.EvalCount), 0
	}
	return Reply{
		Content: content, PromptTokens: last.PromptEvalCount, OutputTokens: max(last.EvalCount, s.chunks),
		Load: last.LoadDuration, Read: last.PromptEvalDuration, Write: last.EvalDuration, Yes: chanceOfYes(s.tokens),
	}
}
