// Package labelled gathers real cases whose truth is known, for an evaluation to ask about: those of
// labelled clones, or those that a person marked. It calls no model, and counts the labels that fit no case.
package labelled

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/internal/eval"
	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// A Source says where the labelled cases are. With no clones, they are the project's own marks.
type Source struct {
	Clones string `json:"clones,omitempty"`
	Labels string `json:"labels,omitempty"`
	Teams  string `json:"teams,omitempty"`
}

// Checked returns the source as a run keeps it, or why it will not do.
func (s Source) Checked() (source Source, err error) {
	if s.Clones == "" {
		if s.Labels != "" || s.Teams != "" {
			err = configs.Invalidf("--labels and --teams need the folder that holds the clones; name it with --clones")
		}
		return source, err
	}
	source = Source{Labels: s.Labels, Teams: cmp.Or(strings.ToLower(s.Teams), eval.AllTeams)}
	if source.Clones, err = filepath.Abs(s.Clones); err != nil {
		return source, err
	}
	labels, err := eval.ReadLabels(source.Labels, source.Teams)
	if err == nil && !slices.ContainsFunc(labels, func(l eval.Label) bool { return source.cloneOf(l.Repository) != "" }) {
		err = configs.Invalidf("%s holds no clone of a labelled repository, such as %s; clone one there", s.Clones, labels[0].Repository)
	}
	return source, err
}

// cloneOf finds owner/name under that path, as owner+name, or by its name alone.
func (s Source) cloneOf(repository string) string {
	for _, name := range []string{repository, strings.Replace(repository, "/", "+", 1), filepath.Base(repository)} {
		if _, err := os.Stat(filepath.Join(s.Clones, name, ".git")); err == nil {
			return filepath.Join(s.Clones, name)
		}
	}
	return ""
}

// A Reader finds the cases on a blackboard, and imports the clones into it.
type Reader struct {
	Board    *blackboard.Board
	Project  blackboard.Project
	Settings configs.Settings
	// Tell reports progress.
	Tell func(format string, args ...any)
}

// Read gathers them afresh for each sitting. The journal knows a call by its words, so none is repeated.
func (r Reader) Read(ctx context.Context, source Source) (evidence eval.Evidence, err error) {
	if source.Clones == "" {
		evidence, err = r.markedCases(ctx)
	} else {
		evidence, err = r.clonedCases(ctx, source)
	}
	if err == nil && len(evidence.Findings) == 0 {
		err = configs.Invalidf("%s; mark some cases of an assembly right or wrong, or name full clones of the labelled repositories with --clones",
			strings.Join(append([]string{"there is no labelled case to ask about"}, evidence.Why...), "; "))
	}
	return evidence, err
}

func (r Reader) clonedCases(ctx context.Context, source Source) (eval.Evidence, error) {
	evidence := eval.Evidence{From: source.Teams + " teams"}
	labels, err := eval.ReadLabels(source.Labels, source.Teams)
	if err != nil {
		return evidence, err
	}
	for _, team := range stretches(labels, func(l eval.Label) string { return l.Repository }) {
		repository, lacking := team[0].Repository, 0
		clone := source.cloneOf(repository)
		if clone == "" {
			evidence.Lack(len(team), "there is no clone of "+repository)
			continue
		}
		for _, week := range stretches(team, func(l eval.Label) time.Time { return l.Until }) {
			r.Tell("reading %s to %s", repository, week[0].Until.Format(time.DateOnly))
			findings, left, err := r.casesOfWeek(ctx, clone, week)
			if err != nil {
				return evidence, err
			}
			evidence.Findings, lacking = append(evidence.Findings, findings...), lacking+left
		}
		evidence.Lack(lacking, "the clone of "+repository+" lacks them, or today's detectors and settings do not find them")
	}
	return evidence, nil
}

// stretches cuts a list wherever its key changes.
func stretches[T any, K comparable](list []T, key func(T) K) (parts [][]T) {
	for i, item := range list {
		if i == 0 || key(item) != key(list[i-1]) {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], item)
	}
	return parts
}

// casesOfWeek computes a clone's week as an assembly does. It also counts the labels that fit no case.
func (r Reader) casesOfWeek(ctx context.Context, clone string, labels []eval.Label) (findings []eval.Finding, left int, err error) {
	project, err := ingest.Locate(ctx, r.Board, clone)
	if err != nil {
		return nil, 0, err
	}
	window := telemetry.Window{Since: labels[0].Until.AddDate(0, 0, -7), Until: labels[0].Until}
	if _, err := ingest.SyncWindow(ctx, r.Board, project, r.Settings, window); err != nil {
		return nil, 0, err
	}
	week, err := r.Board.Retrospective(ctx, project, window, r.Settings)
	truths := map[telemetry.CaseKey]bool{}
	for _, l := range labels {
		truths[telemetry.CaseKey{Kind: l.Kind, Subject: l.Subject, ID: l.ID}] = l.True
	}
	for _, signal := range week.Signals {
		for _, exhibit := range playbook.ExhibitsOf(signal) {
			if f := eval.NewFinding(labels[0].Repository, window.Until, signal, exhibit, truths); len(f.Items) > 0 {
				findings = append(findings, f)
			}
		}
	}
	return findings, len(truths), err
}

// markedCases takes each marked case from the latest run that had it, with the question and the decoys of that run.
func (r Reader) markedCases(ctx context.Context) (eval.Evidence, error) {
	evidence, truths := eval.Evidence{From: "your marks"}, map[telemetry.CaseKey]bool{}
	marks, err := r.Board.CaseMarks(ctx, r.Project)
	if err != nil {
		return evidence, err
	}
	for _, mark := range marks {
		truths[mark.CaseKey] = mark.Called == telemetry.Right
	}
	runs, err := store.List(ctx, r.Board, store.Filter{Project: r.Project.ID, Recommended: true})
	for i := 0; i < len(runs) && len(truths) > 0 && err == nil; i++ {
		var frozen weekly.Frozen
		frozen, err = r.frozenIn(ctx, runs[i].ID)
		evidence.Findings = append(evidence.Findings, markedIn(r.Project.Name, frozen, truths)...)
	}
	evidence.Lack(len(truths), "their findings have no question for the seat, or their text is no longer kept")
	return evidence, err
}

// frozenIn is empty for a run that is no assembly.
func (r Reader) frozenIn(ctx context.Context, id string) (frozen weekly.Frozen, err error) {
	err = r.Board.Read(ctx, func(tx *sql.Tx) error {
		dossier, err := store.DossierIn(ctx, tx, id)
		if i := slices.IndexFunc(dossier.Steps, func(step store.Step) bool { return step.Name == protocol.StepEvidence }); i >= 0 && dossier.Protocol == run.Assembly {
			return json.Unmarshal(dossier.Steps[i].Value, &frozen)
		}
		return err
	})
	return frozen, err
}

func markedIn(project string, frozen weekly.Frozen, truths map[telemetry.CaseKey]bool) (findings []eval.Finding) {
	week := frozen.Evidence.Retrospective
	var drafts []playbook.Draft
	for _, item := range slices.Concat(frozen.Agenda, frozen.Unworded) {
		drafts = append(drafts, item.Drafts...)
	}
	for _, signal := range week.Signals {
		for _, draft := range drafts {
			i := slices.IndexFunc(draft.Exhibits, func(x playbook.Exhibit) bool { return x.Finding == signal.ID })
			if i < 0 {
				continue
			}
			signal.Cases = slices.DeleteFunc(slices.Clone(draft.Cases), func(c telemetry.Case) bool { return c.Finding != signal.ID || c.Quote == "" })
			if f := eval.NewFinding(project, week.Window.Until, signal, draft.Exhibits[i], truths); len(f.Items) > 0 {
				findings = append(findings, f)
			}
		}
	}
	return findings
}
