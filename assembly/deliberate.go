package assembly

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"dissonance/assembly/internal/casting"
	"dissonance/assembly/internal/ledger"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/ondemand"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// LongestMotion is the most bytes that a motion's texts may hold together.
const LongestMotion = 4 << 20

// A Motion asks for a protocol on demand. Secrets in its texts are redacted before they are stored or sent.
type Motion struct {
	// Protocol is cold, cascade, disagreement or council.
	Protocol run.Protocol `json:"protocol"`
	// Text is the document, or the council's question. Name is what reports call a document; no model sees it.
	Text string `json:"text"`
	Name string `json:"name,omitempty"`
	Seed *int   `json:"seed,omitempty"`
	// Focus tells a critique what to look at above all.
	Focus string `json:"focus,omitempty"`
	// Context is what the cold critic's reviewer, or a council, should know.
	Context string `json:"context,omitempty"`
	// Prior is the reviewer's own findings. If one is serious, the cold critic is not called.
	Prior string `json:"prior,omitempty"`
	// Evidence is what the cascade checks claims against, and Without the stages that it leaves out.
	Evidence []string `json:"evidence,omitempty"`
	Without  []string `json:"without,omitempty"`
	// Seats is the size of a council, 3 or 5, and Domain what its seats' believability is kept under.
	Seats  int    `json:"seats,omitempty"`
	Domain string `json:"domain,omitempty"`
	// Profile casts a council against trait scores from 0 to 100, and FromSignals against the retrospective.
	Profile     map[string]float64 `json:"profile,omitempty"`
	FromSignals bool               `json:"from_signals,omitempty"`
}

// Deliberate queues a protocol on demand. [Sitting.Hold] carries it out.
func Deliberate(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, motion Motion) (*Sitting, error) {
	definition, err := definitionOf(motion.Protocol)
	if err == nil {
		err = motion.check()
	}
	if err != nil {
		return nil, err
	}
	withheld := motion.redact()
	roles, err := definition.Roles(motion.heard(telemetry.Retrospective{}))
	if err == nil {
		err = casting.CheckRoleNames(settings, roles)
	}
	if err != nil {
		return nil, err
	}
	return begin(ctx, board, project, settings, motion.Protocol, spec{Request: Request{Window: latestWindow(settings), Seed: motion.Seed}, Motion: &motion, Withheld: withheld})
}

func latestWindow(settings configs.Settings) telemetry.Window {
	return telemetry.WindowUpTo(time.Now(), settings.Retrospective.Window)
}

func definitionOf(name run.Protocol) (ondemand.Definition, error) {
	var names []string
	for _, definition := range ondemand.Definitions() {
		names = append(names, string(definition.Name))
		if definition.Name == name {
			return definition, nil
		}
	}
	return ondemand.Definition{}, configs.Invalidf("there is no protocol %q; choose from %s", name, strings.Join(names, ", "))
}

func (m *Motion) texts() []*string {
	texts := []*string{&m.Text, &m.Name, &m.Focus, &m.Context, &m.Prior}
	for i := range m.Evidence {
		texts = append(texts, &m.Evidence[i])
	}
	return texts
}

// check refuses what would otherwise be misread or silently ignored.
func (m Motion) check() error {
	size := 0
	for _, text := range m.texts() {
		size += len(*text)
		if !utf8.ValidString(*text) || strings.Contains(*text, "\x00") {
			return configs.Invalidf("the input is not plain text; save it as UTF-8")
		}
	}
	switch {
	case size > LongestMotion:
		return configs.Invalidf("the input is over the limit of %d MiB; review it in pieces", LongestMotion>>20)
	case strings.TrimSpace(m.Text) == "":
		return configs.Invalidf("the input is empty, so there is nothing to consider")
	case m.Profile != nil && m.FromSignals:
		return configs.Invalidf("a council is cast from a profile or from the signals, not both")
	}
	for trait, score := range m.Profile {
		if !(score >= 0 && score <= 100) || strings.TrimSpace(trait) == "" {
			return configs.Invalidf("the profile gives %q the score %g; each trait needs a name and a score from 0 to 100", trait, score)
		}
	}
	for _, option := range []struct {
		name  string
		given bool
		of    []run.Protocol
	}{
		{"focus", m.Focus != "", []run.Protocol{run.Cold, run.Cascade, run.Disagreement}},
		{"context", m.Context != "", []run.Protocol{run.Cold, run.Council}},
		{"prior", m.Prior != "", []run.Protocol{run.Cold}},
		{"evidence and without", len(m.Evidence)+len(m.Without) > 0, []run.Protocol{run.Cascade}},
		{"seats, domain and profile", m.Seats != 0 || m.Domain != "" || m.Profile != nil || m.FromSignals, []run.Protocol{run.Council}},
	} {
		if option.given && !slices.Contains(option.of, m.Protocol) {
			return configs.Invalidf("the %s protocol has no use for %s, which the %s protocol takes", m.Protocol, option.name, option.of[0])
		}
	}
	return nil
}

func (m Motion) heard(week telemetry.Retrospective) ondemand.Motion {
	return ondemand.Motion{
		Text: m.Text, Focus: m.Focus, Context: m.Context, Prior: m.Prior, Evidence: m.Evidence, Without: m.Without,
		Seats: m.Seats, Domain: strings.ToLower(cmp.Or(strings.TrimSpace(m.Domain), "general")), Profile: m.Profile, FromSignals: m.FromSignals, Week: week,
	}
}

func (m Motion) subject() string {
	return cmp.Or(m.Name, fmt.Sprintf("%.100s", strings.Join(strings.Fields(m.Text), " ")))
}

func (s *Sitting) deliberate(ctx context.Context) (ending, error) {
	motion := *s.spec.Motion
	definition, err := definitionOf(motion.Protocol)
	if err != nil {
		return ending{}, err
	}
	deliberation := &ondemand.Deliberation{Clerk: s.clerk, Review: run.Review{Subject: motion.subject(), Findings: []run.Finding{}, Roles: []run.Role{}}}
	s.clerk.Result.Review = new(deliberation.Review)
	s.clerk.Note(s.spec.Withheld)
	week, err := protocol.Step(ctx, s.clerk, protocol.StepEvidence, func() (telemetry.Retrospective, error) { return s.retrospective(ctx) })
	if err != nil {
		return ending{}, err
	}
	deliberation.Motion = motion.heard(week)
	roles, err := definition.Roles(deliberation.Motion)
	if err == nil && len(roles) > 0 {
		deliberation.Cast, err = s.castRoles(ctx, week, roles)
	}
	if err != nil {
		return ending{}, err
	}
	record, err := ledger.Read(ctx, s.board, 0, time.Now())
	deliberation.Believability = record.Believability
	if err == nil {
		err = deliberation.Hold(ctx, definition, roles)
	}
	if err == nil && len(roles) > 0 {
		err = s.recordDeliberation(ctx, motion)
	}
	if len(s.clerk.Result.Packages) > 0 {
		return ending{status: run.Pending}, err
	}
	return ending{status: run.Done}, err
}

// recordDeliberation names no model: the product's own runs never count towards the team's lineage.
func (s *Sitting) recordDeliberation(ctx context.Context, motion Motion) error {
	_, err := s.board.Record(ctx, s.project, []telemetry.Event{{
		ID: "run:" + s.ID(), Time: time.Now(), Kind: telemetry.Deliberation, Subject: string(motion.Protocol), Detail: motion.subject(),
	}})
	return err
}
