// Package casting decides which model plays which part in a run.
//
// A [Pool] is the models that can be had now, local and remote, as players that are ready to be
// asked. Its methods cast an assembly, a protocol on demand or an evaluation from plain values,
// and return what the report should say of that. Nothing here asks a model, takes the lease on
// the models or writes to a run: the caller does those.
package casting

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
	"dissonance/selector/hardware"
	"dissonance/telemetry/blackboard"
)

const (
	// Below this size, the report says that votes are weak evidence.
	slightParameters = 3e9
	unloadTimeout    = 10 * time.Second
)

// A Request says what a pool is for.
type Request struct {
	Settings configs.Settings
	// Project is the root folder of the project that the models are asked about.
	Project string
	// The seat is kept foreign to the Team's models, and to Insiders, which take part in the run.
	Team     []selector.Use
	Insiders []selector.Insider
	// Named are models that a person asked for. An earlier audition does not count against them.
	Named []string
	// Note, if set, is given the remarks that come up while the players are asked.
	Note func(...string)
}

// A Pool is the models that a run can draw on while it holds their lease.
type Pool struct {
	plan     seating.Plan
	board    *blackboard.Board
	settings configs.Settings
	// project is its root folder.
	project string
	ollama  *llm.Ollama
	// server is set where the pool made the connection, and so must close it.
	server *seating.Server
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

// Open finds Ollama, or starts a private server, and surveys the models. Having no server is no
// error. Unless the pool is nil it must be closed, even after an error.
func Open(ctx context.Context, board *blackboard.Board, request Request) (*Pool, error) {
	server, err := seating.Connect(ctx, request.Settings)
	if err != nil && !errors.Is(err, seating.ErrNoServer) {
		return nil, err
	}
	p, err := Borrow(ctx, board, request, server, err)
	if p.absent == nil {
		p.server = server
	}
	if _, isInput := errors.AsType[*configs.InputError](err); err != nil && !isInput {
		err = fmt.Errorf("%w: %w", run.ErrSeatUnfilled, err)
	}
	if _, _, remote := p.settings.ProviderOf(p.settings.Members.Model); remote && err == nil {
		var members protocol.Player
		members, err = p.named(p.settings.Members.Model)
		p.remoteMembers = &members
	}
	return p, err
}

// Borrow surveys the models of a server that stays the caller's, or takes why there is none as absent.
func Borrow(ctx context.Context, board *blackboard.Board, request Request, server *seating.Server, absent error) (p *Pool, err error) {
	p = &Pool{board: board, settings: request.Settings, project: request.Project, note: request.Note, absent: absent, prompts: map[string]string{}}
	if p.note == nil {
		p.note = func(...string) {}
	}
	if absent == nil {
		p.host, p.ollama, p.nearby = server.URL, llm.NewOllama(server.URL), seating.IsLocal(server.URL)
	}
	p.plan, err = seating.Survey(ctx, board, p.settings, p.host, request.Team, request.Insiders, request.Named...)
	return p, err
}

// Close frees the models that were loaded through the pool, and stops a private server. A nil pool has nothing to close.
func (p *Pool) Close(ctx context.Context) {
	if p == nil {
		return
	}
	p.unload(ctx)
	if p.server != nil {
		_ = p.server.Close()
	}
}

// Obstacle names what is in the way and may pass, given how the survey went.
func (p *Pool) Obstacle(ctx context.Context, survey error) string {
	if survey != nil || p.absent != nil {
		return "Ollama did not answer"
	}
	if _, stated := p.settings.Machine.VRAM.Bytes(); stated || !p.nearby {
		return ""
	}
	// A desktop holds a little of any card, so it counts as taken only when most of it is.
	if m := hardware.Probe(ctx).Machine(); !m.Unified && m.VRAM.Free < m.VRAM.Total/2 {
		return fmt.Sprintf("the GPU was taken, with %s of %s free", selector.Bytes(m.VRAM.Free), selector.Bytes(m.VRAM.Total))
	}
	return ""
}

// why says what keeps the pool from filling a role, and what to do about it.
func (p *Pool) why() string {
	switch {
	case p.absent != nil:
		return p.absent.Error()
	case len(p.plan.Viable) > 0 && len(p.plan.Seats) == 0:
		return fmt.Sprintf("no installed model reaches seat.minimum_tier (%s). %s", p.settings.Seat.MinimumTier, p.plan.Hint)
	}
	return strings.TrimSpace("no installed model is viable; `dissonance models` says why. " + p.plan.Hint)
}

func (p *Pool) local(o seating.Occupant) protocol.Player {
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
func (p *Pool) learnSpeed(ctx context.Context, o seating.Occupant, request llm.Request, reply llm.Reply) {
	text := request.System + request.Prompt
	fresh := reply.PromptTokens * (len(text) - llm.SharedPrefix(p.prompts[o.Model], text)) / max(1, len(text))
	p.prompts[o.Model] = text
	if reply.Write > 0 { // a speed that is not kept is only estimated again
		_ = seating.RecordSpeed(ctx, p.board, seating.SpeedKey(p.host, o.Digest), fresh, reply.Read, reply.OutputTokens, reply.Write)
	}
}

// unload frees the models that the run loaded. Ollama would do so itself in time, so a failure does not matter.
func (p *Pool) unload(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unloadTimeout)
	defer cancel()
	for model := range p.prompts {
		if !slices.Contains(p.plan.Loaded, model) {
			_ = p.ollama.Unload(ctx, model)
		}
	}
}
