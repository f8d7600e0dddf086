package protocol

import (
	"slices"
	"strings"

	"dissonance/assembly/internal/llm"
	"dissonance/assembly/run"
)

// retryRoom is added for each try that has failed.
const retryRoom = 1024

// withRoom settles whether a model may think on this try, and in how many tokens.
// Room for thinking gives way to the run's budget, of which the call may take affordable tokens.
func withRoom(request llm.Request, player Player, retries, affordable int) llm.Request {
	more, thinking := retryRoom*retries*max(1, min(player.Context/16384, 4)), player.Thinking
	switch {
	case thinking.Must || thinking.Can && retries > 1:
		return request.Thinking(thinking.Level, more+min(llm.ThinkingRoom, affordable))
	case thinking.Can: // thinking takes minutes, so a hybrid is first asked again without
		request.MaxTokens += more
	case retries > 0: // it may think without the server knowing
		return request.Thinking("", more)
	}
	return request
}

// thinksAnyway reports whether the model has shown that its thinking cannot be turned off, which a server does not always know.
func (c *Clerk) thinksAnyway(player Player) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.calls, func(call run.Call) bool { return call.Model == player.Model && thoughtAnyway(call) })
}

func thoughtAnyway(call run.Call) bool {
	return call.Fault == string(llm.CutOff) && strings.Contains(call.Error, llm.ThoughtAnyway)
}
