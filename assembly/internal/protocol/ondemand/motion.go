package ondemand

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// A Definition is a protocol that runs on demand. A new one is a file, its prompts, and an entry in [Definitions].
type Definition struct {
	Name run.Protocol
	// Roles returns the parts to cast for a motion, or why the motion will not do. With no parts, no model is sought.
	Roles func(Motion) ([]Role, error)
	// Run fills in the deliberation's review. A protocol that also leaves packages awaits a decision.
	Run func(context.Context, *Deliberation) error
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

// A Deliberation is one run of a protocol on demand.
type Deliberation struct {
	*protocol.Clerk
	Motion
	// Cast holds each role's model. That of a foreign role is followed by those that take over if it fails.
	Cast map[string][]protocol.Player
	// Believability weighs a role's vote in a domain.
	Believability func(member, domain string) float64
	Review        run.Review
	// Quiet keeps its remarks out of the run's report.
	Quiet bool
}

// Note adds remarks to the report, unless the deliberation is quiet.
func (d *Deliberation) Note(notes ...string) {
	if !d.Quiet {
		d.Clerk.Note(notes...)
	}
}

// Hold runs a protocol, and puts its review in the clerk's result.
func (d *Deliberation) Hold(ctx context.Context, definition Definition, roles []Role) error {
	if err := definition.Run(ctx, d); err != nil {
		return err
	}
	d.Review.Findings, d.Review.Roles = append([]run.Finding{}, d.Review.Findings...), []run.Role{}
	for _, role := range roles {
		d.Review.Roles = append(d.Review.Roles, d.playersOf(role)...)
		if role.Part != Foreign && d.player(role.Name).Slight {
			d.Note("Models under 3B made the rulings here, and they judge poorly. Read the points raised, and weigh them yourself.")
		}
	}
	d.Result.Review = &d.Review
	return nil
}

// playersOf reads from the journal who really played a role: a resumed run may have had more than one.
func (d *Deliberation) playersOf(role Role) (played []run.Role) {
	for _, call := range d.Calls() {
		known := slices.ContainsFunc(played, func(r run.Role) bool { return r.Model == call.Model })
		if call.Role == role.Name && call.Error == "" && !known {
			played = append(played, run.Role{Name: role.Name, Model: call.Model, Lineages: append([]string{}, call.Lineages...)})
		}
	}
	return played
}

// player returns the model that has a role. Once the seat is filled, a foreign role stays with its occupant.
func (d *Deliberation) player(role string) protocol.Player {
	players := d.Cast[role]
	return players[max(0, slices.IndexFunc(players, func(p protocol.Player) bool { return p.Model == d.Result.Seat.Model }))]
}

// seated is a step that a foreign role does, handing over to the next candidate if it fails.
func seated[T any](ctx context.Context, d *Deliberation, step, role string, work func(protocol.Player) (T, error)) (T, error) {
	type record struct {
		Seat  run.Seat `json:"seat"`
		Value T        `json:"value"`
	}
	done, err := protocol.Step(ctx, d.Clerk, step, func() (record, error) {
		value, err := protocol.FillSeat(ctx, d.Clerk, d.Cast[role], work)
		return record{d.Result.Seat, value}, err
	})
	if err == nil {
		d.Result.Seat = done.Seat
	}
	return done.Value, err
}

// A sheet is what the on-demand prompt templates can name. Each uses a part of it.
type sheet struct {
	Document, Focus, Context, Sources string
	// Point is the one thing that is asked about, and Record what has been said so far.
	Point, Record string
	Role, Duty    string
	Roomy         bool
	// Open is set for a question that yes or no cannot answer.
	Open bool
}

// A prompt is a question of a deliberation. Key need only be unique within the step.
type prompt struct {
	role, key, system, name string
	sheet                   sheet
	tokens                  int
	choices                 []protocol.Choice
}

// journalKey holds the model, so that a seat that takes over does all of the seat's work itself.
func (d *Deliberation) journalKey(player protocol.Player, p prompt) string {
	key := strings.Join([]string{d.CurrentStep(), p.role, p.key}, "/")
	if len(d.Cast[p.role]) > 1 {
		key += "/" + player.Model
	}
	return key
}

// put asks one question of a deliberation. Nothing in it is ever shortened.
func put[T any](ctx context.Context, d *Deliberation, player protocol.Player, p prompt, check func(T) error) (T, error) {
	p.sheet.Roomy = player.Roomy
	system, text, err := prompts.Render(p.system, p.name, p.sheet)
	if err == nil {
		err = player.CheckFit(p.role, system+text, p.tokens)
	}
	if err != nil {
		var none T
		return none, err
	}
	q := protocol.Question[T]{
		Key: d.journalKey(player, p), Role: p.role, About: strings.TrimSuffix(p.role+", "+p.key, ", "),
		Text: protocol.Whole(system, text), Tokens: p.tokens, Choices: p.choices, Check: check,
		Source: strings.Join(append([]string{"1 2 3", d.Text, d.Context, d.Focus, p.sheet.Sources}, d.Evidence...), "\n"),
	}
	return protocol.Ask(ctx, d.Clerk, player, q)
}

func findingID(prefix string, i int) string { return fmt.Sprintf("%s%d", prefix, i+1) }
