package assembly

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/internal/llm"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/seating"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

const (
	// Below this size, the report says that votes are weak evidence.
	slightParameters = 3e9
	unloadTimeout    = 10 * time.Second
)

// A pool is the models that a run can draw on while it holds their lease.
type pool struct {
	plan     seating.Plan
	board    *blackboard.Board
	settings configs.Settings
	// project is its root folder.
	project string
	ollama  *llm.Ollama
	// nearby is set where Ollama runs on this machine.
	nearby bool
	// absent is why there is no Ollama.
	absent error
	// host is Ollama's address.
	host *url.URL
	// remoteMembers is set where settings give the members to a provider.
	remoteMembers *protocol.Player
	note          func(...string)
	// prompts holds the last text that each local model was sent.
	prompts map[string]string
}

// openPool takes the lease on the models and surveys them for the team of a retrospective.
func (s *Sitting) openPool(ctx context.Context, retrospective telemetry.Retrospective, insiders []selector.Insider) (*pool, error) {
	if err := s.takeModels(ctx); err != nil {
		return nil, err
	}
	return s.survey(ctx, retrospective, insiders)
}

func (s *Sitting) survey(ctx context.Context, retrospective telemetry.Retrospective, insiders []selector.Insider) (*pool, error) {
	p := &pool{note: s.clerk.Note, board: s.board, settings: s.settings, project: s.project.Root, prompts: map[string]string{}}
	server, err := seating.Connect(ctx, s.settings)
	switch {
	case errors.Is(err, seating.ErrNoServer):
		p.absent = err
	case err != nil:
		return nil, err
	default:
		p.host, p.ollama, p.nearby = server.URL, llm.NewOllama(server.URL), seating.IsLocal(server.URL)
		s.cleanup = append(s.cleanup, func() { _ = server.Close() }, func() { p.unload(ctx) })
	}
	p.plan, err = seating.Survey(ctx, s.board, p.settings, p.host, retrospective.Team(), insiders, s.spec.Evaluation.named()...)
	if _, isInput := errors.AsType[*configs.InputError](err); err != nil && !isInput {
		err = fmt.Errorf("%w: %w", run.ErrSeatUnfilled, err)
	}
	if _, _, remote := s.settings.ProviderOf(s.settings.Members.Model); remote && err == nil {
		var members protocol.Player
		members, err = p.named(s.settings.Members.Model)
		p.remoteMembers = &members
	}
	return p, err
}

// why says what keeps the pool from filling a role, and what to do about it.
func (p *pool) why() string {
	switch {
	case p.absent != nil:
		return p.absent.Error()
	case len(p.plan.Viable) > 0 && len(p.plan.Seats) == 0:
		return fmt.Sprintf("no installed model reaches seat.minimum_tier (%s). %s", p.settings.Seat.MinimumTier, p.plan.Hint)
	}
	return strings.TrimSpace("no installed model is viable; `dissonance models` says why. " + p.plan.Hint)
}

func (p *pool) local(o seating.Occupant) protocol.Player {
	remote := ""
	if !p.nearby {
		remote = "Ollama at " + p.host.Host
	}
	return protocol.Player{
		Remote: remote, Withheld: remote != "" && !p.settings.Members.SendText, Model: o.Model, Digest: o.Digest, Lineages: o.Lineages, Based: o.Based, Parameters: o.Parameters, Tier: o.Tier, Client: p.ollama, Context: o.Context,
		Roomy: o.Roomy, Thinking: o.Thinking, ReadSpeed: o.ReadSpeed, WriteSpeed: o.WriteSpeed,
		Slight: o.Parameters < slightParameters, OneToken: true, AtChance: o.AtChance,
		Heard: func(ctx context.Context, request llm.Request, reply llm.Reply) { p.learnSpeed(ctx, o, request, reply) },
	}
}

// learnSpeed keeps a call's timings. Ollama counts a reused prefix among the tokens that it read,
// so that share is taken off.
func (p *pool) learnSpeed(ctx context.Context, o seating.Occupant, request llm.Request, reply llm.Reply) {
	text := request.System + request.Prompt
	fresh := reply.PromptTokens * (len(text) - llm.SharedPrefix(p.prompts[o.Model], text)) / max(1, len(text))
	p.prompts[o.Model] = text
	if reply.Write > 0 { // a speed that is not kept is only estimated again
		_ = seating.RecordSpeed(ctx, p.board, seating.SpeedKey(p.host, o.Digest), fresh, reply.Read, reply.OutputTokens, reply.Write)
	}
}

// unload frees the models that the run loaded. Ollama would do so itself in time, so a failure does not matter.
func (p *pool) unload(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unloadTimeout)
	defer cancel()
	for model := range p.prompts {
		if !slices.Contains(p.plan.Loaded, model) {
			_ = p.ollama.Unload(ctx, model)
		}
	}
}
