package assembly

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	"dissonance/assembly/internal/seating"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/selector/hardware"
	"dissonance/telemetry/blackboard"
)

// Models lists, fetches and tries the local models.
type Models struct {
	board    *blackboard.Board
	settings configs.Settings
	server   *seating.Server
	absent   error
	project  string
}

// OpenModels finds Ollama, or starts a private server that Close stops.
// Having no server is no error: there are then no models, and [Models.Host] says why.
func OpenModels(ctx context.Context, board *blackboard.Board, settings configs.Settings) (*Models, error) {
	if err := CheckSettings(settings); err != nil {
		return nil, err
	}
	server, err := seating.Connect(ctx, settings)
	if err != nil && !errors.Is(err, seating.ErrNoServer) {
		return nil, err
	}
	return &Models{board: board, settings: settings, server: server, absent: err}, nil
}

// In names the root of the project that the models are asked about. Its settings for an agent's client can forbid a call.
func (m *Models) In(project string) *Models {
	m.project = project
	return m
}

// Close stops a private server.
func (m *Models) Close() error { return m.server.Close() }

// ModelHost is the Ollama server in use.
type ModelHost struct {
	URL     string `json:"url"`
	Version string `json:"version"`
	// Local is set where it runs on this machine, and Private where it was started for this command.
	Local   bool `json:"local"`
	Private bool `json:"private"`
}

func (h ModelHost) String() string {
	if h.Private {
		return h.Version + ", started for this command"
	}
	return h.Version + " at " + h.URL
}

// Host describes the server, or says why there is none.
func (m *Models) Host() (*ModelHost, error) {
	if m.absent != nil {
		return nil, m.absent
	}
	return &ModelHost{m.server.URL.Redacted(), m.server.Version, seating.IsLocal(m.server.URL), m.server.Private()}, nil
}

func (m *Models) url() *url.URL {
	if m.absent != nil {
		return nil
	}
	return m.server.URL
}

// Roster is who would sit where in a run that began now, and why.
type Roster struct {
	Hardware hardware.Reading `json:"hardware"`
	Ollama   *ModelHost       `json:"ollama"`
	// HostNamedBy is the variable or setting that gives Ollama's address. With one, no private server is started.
	HostNamedBy string      `json:"host_named_by,omitempty"`
	Context     int         `json:"context"`
	Avoid       []string    `json:"avoid"`
	Seat        RosterPlace `json:"seat"`
	Members     RosterPlace `json:"members"`
	// Candidates are all the installed models, with the most parameters first.
	Candidates []selector.Candidate `json:"candidates"`
	// Suggestion is the largest catalogue model that would take the seat if it were pulled.
	Suggestion *selector.Candidate `json:"suggestion"`
	// Obstacle is what keeps the seat from a model where no download is called for: Ollama is down, or memory is short.
	Obstacle string   `json:"obstacle,omitempty"`
	Notes    []string `json:"notes"`

	scene seating.Scene
}

// RosterPlace is the seat or the members. It has no model where built-in rules stand in.
type RosterPlace struct {
	Model    string        `json:"model"`
	Tier     selector.Tier `json:"tier,omitempty"`
	Lineages []string      `json:"lineages,omitempty"`
	// Remote is set for a model that a provider other than Ollama serves.
	Remote bool `json:"remote,omitempty"`
	// AtChance is set for a seat that failed its audition.
	AtChance bool `json:"at_chance,omitempty"`
}

// Avoid adds lineages to those that settings keep out of the seat.
func (m *Models) Avoid(lineages []string) error {
	for _, lineage := range lineages {
		if err := seating.CheckLineage(lineage, m.settings.Lineages); err != nil {
			return configs.Invalidf("--avoid: %w", err)
		}
	}
	m.settings.Seat.Avoid = slices.Concat(m.settings.Seat.Avoid, lineages)
	return nil
}

// Roster weighs the installed models for a team, as a run does.
func (m *Models) Roster(ctx context.Context, team []selector.Use) (Roster, error) {
	scene, err := seating.Observe(ctx, m.board, m.settings, m.url(), team)
	if err != nil {
		return Roster{}, err
	}
	choice := selector.Choose(scene.Situation)
	roster := Roster{
		Hardware: scene.Hardware, Context: scene.Load.Context, Avoid: choice.Avoid, Candidates: choice.Candidates,
		Suggestion: selector.Suggest(scene.Situation), Notes: append([]string{}, slices.Concat(choice.Notes, scene.Notes)...),
		HostNamedBy: seating.NamedBy(m.settings), Obstacle: seating.Shortage(scene.Situation), scene: scene,
	}
	if len(choice.Seats) > 0 {
		seat := choice.Seats[0]
		roster.Seat = RosterPlace{Model: seat.Model, Tier: seat.Tier, Lineages: seat.Lineages, AtChance: seat.AtChance()}
	} else if selector.RulesOnly.AtLeast(scene.MinimumTier) {
		roster.Seat.Tier = selector.RulesOnly
	}
	if choice.Members != nil {
		roster.Members = RosterPlace{Model: choice.Members.Model, Lineages: choice.Members.Lineages}
	} else if scene.RemoteMember != "" {
		lineages := selector.Resolve(scene.RemoteMember, scene.Named).Lineages
		roster.Members = RosterPlace{Model: m.settings.Members.Model, Lineages: lineages, Remote: true}
		if len(choice.Seats) == 0 && selector.InLineage.AtLeast(scene.MinimumTier) {
			roster.Seat = RosterPlace{Model: m.settings.Members.Model, Tier: selector.InLineage, Lineages: lineages, Remote: true}
		}
	}
	if roster.Ollama, err = m.Host(); err == nil {
		err = roster.CheckMember()
	}
	if err != nil {
		roster.Notes = append(roster.Notes, "A run could call no model: "+err.Error())
	}
	if m.absent != nil {
		roster.Obstacle = roster.Notes[len(roster.Notes)-1]
	}
	return roster, nil
}

// CheckSettings returns an input error for a slip that only the table of lineages can show.
func CheckSettings(settings configs.Settings) error { return seating.CheckSettings(settings) }

// CheckMember returns an input error if the model that settings name for the members cannot play them.
func (r Roster) CheckMember() error { return r.scene.CheckMember() }

// Hint says how to get a model that could take the seat.
func (r Roster) Hint() string { return cmp.Or(r.Obstacle, seating.Hint(r.scene.Situation)) }

// Propose returns the models to pull, within disk bytes, for the places that have none.
func (r Roster) Propose(disk int64) (seat, members *selector.Candidate) {
	return selector.Propose(r.scene.Situation, disk)
}

// Trace places each name, with the evidence of the installed models.
func (m *Models) Trace(ctx context.Context, names []string) ([]selector.Ancestry, error) {
	var installed []selector.Model
	if m.absent == nil {
		var err error
		if installed, err = seating.Inventory(ctx, m.board, m.server.URL); err != nil {
			return nil, err
		}
	}
	ancestries := make([]selector.Ancestry, len(names))
	for i, name := range names {
		ancestries[i] = selector.Trace(name, installed, m.settings.Lineages)
	}
	return ancestries, nil
}
