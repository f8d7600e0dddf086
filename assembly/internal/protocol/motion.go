package protocol

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
)

// A Definition is a protocol that runs on demand. A new one is a file, its prompts, and an entry in [Definitions].
type Definition struct {
	Name run.Protocol
	// Roles returns the parts to cast for a motion, or why the motion will not do. With no parts, no model is sought.
	Roles func(Motion) ([]Role, error)
	// Run fills in the hearing's review. A protocol that also leaves packages awaits a decision.
	Run func(context.Context, *Hearing) error
}

// Definitions returns the protocols that run on demand.
func Definitions() []Definition {
	return []Definition{coldCritic(), cascade(), disagreement(), council()}
}

// A Motion is what a protocol is asked to consider. Each protocol reads the fields that concern it.
type Motion struct {
	Text  string
	Focus string
	// Context is what a reviewer knows of the project, and Prior what it has already found.
	Context, Prior string
	Evidence       []string
	Without        []string
	Seats          int
	Domain         string
	Profile        map[string]float64
	FromSignals    bool
	// Week is the project's retrospective.
	Week telemetry.Retrospective
}

// Part says which models suit a role.
type Part int

// The parts.
const (
	Inside  Part = iota // the members' model
	Foreign             // the seat: another lineage than the team's
	Spread              // one of as many lineages as there are
)

// A Role is one voice in a protocol.
type Role struct {
	Name string
	Part Part
	// Authors marks an inside role whose work the foreign one attacks.
	Authors bool
}

// A Hearing is one run of a protocol on demand.
type Hearing struct {
	*Session
	Motion
	// Cast holds each role's model. That of a foreign role is followed by those that take over if it fails.
	Cast map[string][]Player
	// Believability weighs a role's vote in a domain.
	Believability func(member, domain string) float64
	Review        run.Review
}

// Hold runs a protocol, and puts its review in the session's result.
func (h *Hearing) Hold(ctx context.Context, protocol Definition, roles []Role) error {
	if err := protocol.Run(ctx, h); err != nil {
		return err
	}
	h.Review.Findings, h.Review.Roles = append([]run.Finding{}, h.Review.Findings...), []run.Role{}
	for _, role := range roles {
		h.Review.Roles = append(h.Review.Roles, h.playersOf(role)...)
		if role.Part != Foreign && h.player(role.Name).Slight {
			h.Note("Models under 3B made the rulings here, and they judge poorly. Read the points raised, and weigh them yourself.")
		}
	}
	h.Result.Review = &h.Review
	return nil
}

// playersOf reads from the journal who really played a role: a resumed run may have had more than one.
func (h *Hearing) playersOf(role Role) (played []run.Role) {
	for _, call := range h.calls {
		known := slices.ContainsFunc(played, func(r run.Role) bool { return r.Model == call.Model })
		if call.Role == role.Name && call.Error == "" && !known {
			played = append(played, run.Role{Name: role.Name, Model: call.Model, Lineages: append([]string{}, call.Lineages...)})
		}
	}
	return played
}

// player returns the model that has a role. Once the seat is filled, a foreign role stays with its occupant.
func (h *Hearing) player(role string) Player {
	players := h.Cast[role]
	return players[max(0, slices.IndexFunc(players, func(p Player) bool { return p.Model == h.Result.Seat.Model }))]
}

// seated is a step that a foreign role does, handing over to the next candidate if it fails.
func seated[T any](ctx context.Context, h *Hearing, step, role string, work func(Player) (T, error)) (T, error) {
	type record struct {
		Seat  run.Seat `json:"seat"`
		Value T        `json:"value"`
	}
	done, err := Step(ctx, h.Session, step, func() (record, error) {
		value, err := fillSeat(ctx, h.Session, h.Cast[role], work)
		return record{h.Result.Seat, value}, err
	})
	if err == nil {
		h.Result.Seat = done.Seat
	}
	return done.Value, err
}

// A sheet is what the on-demand prompt templates can name. Each uses a part of it.
type sheet struct {
	Document, Focus, Context, Sources string
	// Point is the one thing that is asked about, and Record what has been said so far.
	Point, Record string
	Role, Duty    string
	Roomy, Own    bool
	// Open is set for a question that yes or no cannot answer.
	Open bool
}

// A prompt is a question of a hearing. Key need only be unique within the step.
type prompt struct {
	role, key, system, name string
	sheet                   sheet
	tokens                  int
	choices                 []choice
}

// journalKey holds the model, so that a seat that takes over does all of the seat's work itself.
func (h *Hearing) journalKey(player Player, p prompt) string {
	key := strings.Join([]string{h.step, p.role, p.key}, "/")
	if len(h.Cast[p.role]) > 1 {
		key += "/" + player.Model
	}
	return key
}

// put asks one question of a hearing.
func put[T any](ctx context.Context, h *Hearing, player Player, p prompt, check func(T) error) (T, error) {
	q, err := questionOf[T](player, p)
	if err != nil {
		var none T
		return none, err
	}
	q.key, q.check = h.journalKey(player, p), check
	q.source = strings.Join(append([]string{"1 2 3", h.Text, h.Context, h.Focus, p.sheet.Sources}, h.Evidence...), "\n")
	return ask(ctx, h.Session, player, q)
}

// questionOf renders a prompt. Nothing in it is ever shortened: what does not fit is refused, with both sizes.
func questionOf[T any](player Player, p prompt) (question[T], error) {
	p.sheet.Roomy = player.Roomy
	system, text, err := render(p.system, p.name, p.sheet)
	if need := estimateTokens(system+text) + player.room(p.tokens); err == nil && need > player.Context {
		err = configs.Invalidf("the %s's prompt and reply need about %d tokens, and the context of %s holds %d; "+
			"shorten the input, or raise assembly.context (or the provider's context) in settings", p.role, need, player.Model, player.Context)
	}
	return question[T]{
		role: p.role, about: strings.TrimSuffix(p.role+", "+p.key, ", "), tokens: p.tokens, choices: p.choices,
		text: func(int) (string, string, error) { return system, text, nil },
	}, err
}

func findingID(prefix string, i int) string { return fmt.Sprintf("%s%d", prefix, i+1) }
