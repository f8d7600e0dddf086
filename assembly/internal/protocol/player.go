package protocol

import (
	"context"
	"slices"
	"time"

	"dissonance/assembly/internal/llm"
	"dissonance/configs"
	"dissonance/selector"
)

// A Player is a model that is ready to be asked.
type Player struct {
	Model, Digest string
	Lineages      []string
	// Based is set where its lineages include whose weights it has, and not only who tuned them.
	Based bool
	// Parameters is zero for a remote model.
	Parameters int64
	// Tier is what the run's tier would be with this model in the seat.
	Tier    selector.Tier
	Client  llm.Client
	Context int
	// Roomy marks a large model. It sees more evidence and may write more.
	Roomy bool
	// Slight marks a model too small for its votes to be trusted.
	Slight bool
	// AtChance marks a model that failed its audition, so that its answers about cases count for nothing.
	AtChance bool
	// OneToken is set where its server can answer in one token, and may give that token's probability.
	OneToken bool
	// Thinking says whether it thinks before it answers, and so needs room for that.
	Thinking selector.Thinking
	// ReadSpeed and WriteSpeed are the expected tokens a second, or zero if they are unknown.
	ReadSpeed, WriteSpeed float64
	// Remote names where its prompts go. It is empty for a model on this machine.
	Remote string
	// Withheld is set where it may not be sent the text of conversations.
	Withheld bool
	// InputPrice and OutputPrice are dollars for a million tokens.
	InputPrice, OutputPrice float64
	// Parallel is how many calls it can serve at once.
	Parallel int
	// Heard, if set, is told of each call, however it ended.
	Heard func(ctx context.Context, request llm.Request, reply llm.Reply)
}

// RelatedTo reports whether two players are one model, or share a lineage.
func (p Player) RelatedTo(other Player) bool {
	return p.Model == other.Model || slices.ContainsFunc(p.Lineages, func(lineage string) bool { return slices.Contains(other.Lineages, lineage) })
}

// Room is the most that the player may write where a small model may write so many tokens.
func (p Player) Room(tokens int) int {
	if p.Roomy {
		return min(tokens*roomyFactor, max(tokens, p.Context/3))
	}
	return tokens
}

// CheckFit refuses, with both sizes, a role's text that leaves the player's context no room for a reply of so many tokens.
func (p Player) CheckFit(role, text string, tokens int) error {
	if need := EstimateTokens(text) + p.Room(tokens); need > p.Context {
		return configs.Invalidf("the %s's prompt and reply need about %d tokens, and the context of %s holds %d; "+
			"shorten the input, or raise assembly.context (or the provider's context) in settings", role, need, p.Model, p.Context)
	}
	return nil
}

// Expect estimates the time to read and write so many tokens.
func (p Player) Expect(read, write int) time.Duration {
	if p.ReadSpeed <= 0 || p.WriteSpeed <= 0 {
		return 0
	}
	return time.Duration((float64(read)/p.ReadSpeed + float64(write)/p.WriteSpeed) * float64(time.Second))
}
