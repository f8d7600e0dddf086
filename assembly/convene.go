package assembly

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"dissonance/assembly/internal/ledger"
	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/ingest"
)

func (s *Sitting) assemble(ctx context.Context) (ending, error) {
	frozen, err := protocol.Step(ctx, s.clerk, protocol.StepEvidence, func() (weekly.Frozen, error) {
		if err := s.board.Pin(ctx, s.project, s.spec.Window); err != nil {
			return weekly.Frozen{}, err
		}
		return s.freeze(ctx)
	})
	if err != nil {
		return ending{}, err
	}
	s.clerk.Result.Evidence = &frozen.Evidence
	if err := s.clerk.Save(ctx); err != nil {
		return ending{}, err
	}
	retrospective := frozen.Evidence.Retrospective
	s.clerk.Tell("frozen as %.12s; signals: %d", frozen.Evidence.Hash, len(retrospective.Signals))
	if len(frozen.Agenda) == 0 {
		return ending{run.Quiet, whyQuiet(retrospective)}, nil
	}
	if why, err := s.nothingNew(ctx); err != nil || why != "" {
		return ending{run.Quiet, why}, err
	}
	cast, err := s.castAssembly(ctx, retrospective)
	if err != nil {
		return ending{}, err
	}
	return ending{status: run.Pending}, weekly.Assemble(ctx, s.clerk, frozen, cast)
}

func whyQuiet(retrospective telemetry.Retrospective) string {
	why := "its findings have no particular cure, have passed, or have been decided on before"
	switch {
	case retrospective.Empty():
		why = "nothing happened in this window"
	case len(retrospective.Signals) == 0:
		why = "no trouble was found in this window"
	}
	return why + ", so no model was called. `dissonance convene --force` holds an assembly anyway."
}

// retrospective imports what is new and computes the run's window.
func (s *Sitting) retrospective(ctx context.Context) (telemetry.Retrospective, error) {
	report, err := ingest.SyncWindow(ctx, s.board, s.project, s.settings, s.spec.Window)
	for _, warning := range report.Warnings {
		s.clerk.Tell("warning: %s", warning)
	}
	if err != nil {
		return telemetry.Retrospective{}, err
	}
	return s.board.Retrospective(ctx, s.project, s.spec.Window, s.settings)
}

// freeze gathers all that the assembly will know.
func (s *Sitting) freeze(ctx context.Context) (frozen weekly.Frozen, err error) {
	evidence := &frozen.Evidence
	if evidence.Retrospective, err = s.retrospective(ctx); err != nil {
		return frozen, err
	}
	evidence.Hash = evidence.Retrospective.Hash()
	if evidence.Rules, err = readRules(ingest.WorkFolder(ctx, s.project)); err != nil {
		s.clerk.Tell("warning: %s", err)
	}
	if evidence.Checks, err = s.heldChecks(ctx); err != nil {
		s.clerk.Tell("warning: %s", err)
	}
	written, err := s.board.WrittenRules(ctx, s.project, s.spec.Window, s.settings)
	if err != nil {
		return frozen, err
	}
	evidence.Written = playbook.Beyond(written, evidence.Rules)
	decided, err := store.List(ctx, s.board, store.Filter{Project: s.project.ID, Decided: true})
	if err != nil {
		return frozen, err
	}
	outcomes, err := ledger.Follow(ctx, s.board, s.project, s.settings, s.spec.Window.Until)
	if err != nil {
		return frozen, err
	}
	evidence.Precedents, evidence.FollowUp = precedents(decided, outcomes, s.spec.Window.Until), ledger.News(outcomes, s.spec.Window.Until)
	if err := eraseForgotten(ctx, s.board, evidence); err != nil {
		return frozen, err
	}
	frozen.Agenda = playbook.Agenda(*evidence, settledConditions(decided), time.Duration(s.settings.Assembly.ReviewPeriod), s.spec.Force)
	if len(frozen.Agenda) > 0 && !s.spec.NoModel {
		frozen.Unworded = playbook.Unworded(*evidence, frozen.Agenda, time.Duration(s.settings.Assembly.ReviewPeriod))
		frozen.Unexplained = evidence.Retrospective.Unexplained
	}
	return frozen, err
}

func readRules(root string) (rules []run.Rule, err error) {
	files, err := ledger.RulesFiles(root)
	for _, file := range files {
		rules = playbook.AppendRules(rules, file.Name, file.Text)
	}
	return rules, err
}

func precedents(decided []run.Run, outcomes []run.Entry, now time.Time) (list []run.Precedent) {
	for _, r := range decided {
		for _, p := range r.Packages {
			precedent := run.Precedent{
				ID: fmt.Sprintf("P%d", len(list)+1), Run: r.ID, Package: p.Number, Time: r.Decision.Time, Title: p.Title,
				Remedy: p.Remedy, Action: p.Action, Domain: p.Domain, Fate: r.Decision.FateOf(p.Number), Reason: r.Decision.Reason,
				Deferred: p.Disposition == run.Defer || p.Disposition == run.Contested || p.Disposition == run.Drop && r.Members.Slight,
			}
			if precedent.Fate == run.FateDeclined { // a ratification's note is about what was ratified
				precedent.Reason = ""
			}
			for _, entry := range outcomes {
				switch {
				case entry.Run != r.ID || entry.Package != p.Number:
				case entry.Result != run.Waiting:
					precedent.Outcome = entry.Result
				default: // a change that nobody applies has one review period
					precedent.OnTrial = now.Before(cmp.Or(entry.Due, entry.Proposed.AddDate(0, 0, entry.Metric.ReviewDays)))
				}
			}
			if r.Protocol == run.Assembly {
				list = append(list, precedent)
			}
		}
	}
	return list
}

// settledConditions are the standing conditions that a decided assembly held. They are context from then on.
func settledConditions(decided []run.Run) (kinds []telemetry.SignalKind) {
	for _, r := range decided {
		if r.Protocol != run.Assembly || r.Evidence == nil {
			continue
		}
		for _, signal := range r.Evidence.Retrospective.Signals {
			if signal.Kind.Standing() {
				kinds = append(kinds, signal.Kind)
			}
		}
	}
	return kinds
}
