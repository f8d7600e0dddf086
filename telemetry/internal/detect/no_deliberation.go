package detect

import (
	"fmt"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/redact"
)

// noDeliberation finds work that went on with no council or critique. Its cases are the deliberations, so its finding has none.
func noDeliberation() Detector {
	return Detector{
		Kind: "no-deliberation", MinCases: 20, Cost: 0.12, Reads: Deliberations, Work: history.Watched, Standing: true,
		Cases: deliberations, Find: findNoDeliberation,
	}
}

func deliberations(h *history.History, w history.Window) (cases []Case) {
	for _, e := range h.Deliberations {
		if w.Contains(e.Time) {
			cases = append(cases, eventCase("", e, e.Title()))
		}
	}
	return cases
}

func findNoDeliberation(s *Survey) []Finding {
	watched := s.Total(s.Window, history.Watched)
	if len(s.Now) > 0 || watched < s.Min {
		return nil
	}
	var work []string
	for _, figure := range []struct {
		n    int
		noun string
	}{{s.ActiveTasks, "task"}, {s.Total(s.Window, history.Operations), "operation"}, {s.verdicts(history.Block), "blocking verdict"}} {
		if figure.n > 0 {
			work = append(work, count.Of(figure.n, figure.noun))
		}
	}
	if len(work) == 0 {
		work = append(work, count.Of(watched, "event"))
	}
	f := s.finding("", "deliberations")
	f.Summary, f.Rises = "No council, critique or dissent was recorded in "+count.Series(work)+".", true
	f.Behind = func(e history.Event) bool { return e.Kind == history.Operation || e.Kind == history.Verdict }
	calls := s.By(s.Window, history.Operations, agentOf)
	for _, agent := range count.Commonest(calls, 3) {
		f.Examples = append(f.Examples, Example{Ref: agent, Agent: agent, Text: redact.Clip(agent+": "+count.Of(calls[agent], "operation")+", no deliberation", longestExample)})
	}
	tasks := s.TasksIn(s.Window)
	if healthy := len(ofClass(tasks, history.Converged)); healthy > 0 {
		f.Against = []Example{{Ref: "repeated", Text: fmt.Sprintf("%d of %s reviewed more than once converged without it", healthy, count.Of(len(tasks), "task"))}}
	}
	if s.blockedOften() {
		f.Cures = []Cure{deliberationTrigger()}
	}
	return []Finding{f}
}

func deliberationTrigger() Cure {
	return Cure{
		Name: "trigger", Action: Record, Title: "Give deliberation a trigger that can be met",
		Text: "Hold a deliberation whenever a task is blocked twice, or before a choice that is hard to undo: write the options down and have a separate agent " +
			"argue against the favourite. Then log it: `dissonance record --kind deliberation --task <task> --subject council --detail \"<what was decided>\"`.",
		Weakness: Weakness{
			"faulty instrument", "The team may deliberate in ways that are not recorded. Logging would then raise the figure and change nothing.",
			"Look at the last hard decision, and see whether anyone argued against it.",
		},
	}
}
