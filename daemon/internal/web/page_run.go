package web

import (
	"errors"
	"net/http"
	"slices"

	"dissonance/assembly"
	"dissonance/assembly/run"
)

// liveCalls is how many of the latest calls a run under way shows.
const liveCalls = 10

// A runView is a run's page: a recommendation, a run under way, or another protocol's report.
type runView struct {
	frame
	citer
	Run      run.Run
	Packages []packageView
	// Blocks is the report of a protocol that has no layout of its own.
	Blocks []blockView
	Steps  []stepView
	Calls  []run.Call
	Form   decisionForm
	// Problem says why a form of this page was refused.
	Problem string
	// Elsewhere has the decisions that were made on its packages in other runs, by their numbers.
	Elsewhere map[int]run.Precedent
	// Delivering is set while on_ratify has the hand-off, and Undelivered says why it did not take it.
	Delivering  bool
	Undelivered string
	// Outcomes is what became of the run's own ratified packages.
	Outcomes outcomesView
}

func newRunView(r run.Run, title string) runView {
	v := runView{frame: frame{Title: title + r.Heading(), Section: "/history", Root: r.Root}, citer: citer{r.ID, r.Evidence}, Run: r}
	if r.Status == run.Pending || r.Status.Active() {
		v.Section = "/"
	}
	return v
}

func (s *Server) runPage(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err != nil {
		return err
	}
	v, refused := newRunView(found, ""), s.refused.shownBy(r)
	v.Problem = refused.problem
	switch {
	case found.Status.Active():
		if v.Calls, err = assembly.Calls(r.Context(), s.Board, found.ID); err != nil {
			return err
		}
		v.Follow, v.Steps = found.ID, stepsOf(found, v.Calls)
		slices.Reverse(v.Calls)
		v.Calls = v.Calls[:min(len(v.Calls), liveCalls)]
		return s.render(w, refused.status, "live", v)
	case found.Protocol != run.Assembly:
		v.Blocks = v.blocksOf(found.Report())
	default:
		for _, p := range found.Packages {
			v.Packages = append(v.Packages, v.packageView(p))
		}
		if err = s.addCases(r, &v); err != nil {
			return err
		}
	}
	if found.Status == run.Ratified {
		entries, err := s.entriesOf(r, found)
		if err != nil {
			return err
		}
		v.Outcomes = newOutcomesView(entries)
	}
	if err := errors.Join(s.addForm(r.Context(), &v, refused), s.addDelivery(r.Context(), &v)); err != nil {
		return err
	}
	return s.render(w, refused.status, "run", v)
}

// Doubtful reports whether the report marks any figure.
func (v runView) Doubtful() bool {
	return slices.ContainsFunc(v.Run.Report(), func(b run.Block) bool { return b.Label == run.UnsupportedMark })
}

type blockView struct {
	Kind, Class, Label string
	Text               []span
	Rows               [][]string
}

// blocksOf leaves out the title, which heads the page, and the commands, which its forms replace.
func (c citer) blocksOf(document run.Document) (blocks []blockView) {
	kinds := map[run.BlockKind]string{run.Heading: "heading", run.Line: "line", run.Item: "item", run.Verbatim: "verbatim", run.Table: "table"}
	for _, block := range document {
		view := blockView{kinds[block.Kind], toneClass(block.Tone), block.Label, c.Prose(block.Text, nil), block.Rows}
		if block.Kind == run.Verbatim {
			view.Text = c.Exact(block.Text, nil)
		}
		if view.Kind != "" {
			blocks = append(blocks, view)
		}
	}
	return blocks
}

type stepView struct {
	Name, Purpose string
	// State is done, current or ahead.
	State string
}

// stepsOf lists an assembly's steps in advance, and another protocol's as they begin.
func stepsOf(r run.Run, calls []run.Call) (steps []stepView) {
	if r.Protocol == run.Assembly {
		steps = []stepView{
			{Name: "evidence", Purpose: "The retrospective is frozen before any model is called."},
			{Name: "reflection", Purpose: "The busiest agents each read their own record."},
			{Name: "triad", Purpose: "Up to three packages are proposed."},
			{Name: "control vote", Purpose: "The members vote with no objection in sight."},
			{Name: "dissent", Purpose: "The seat objects to each package."},
			{Name: "answer", Purpose: "The strategist amends, defers, drops or rebuts."},
			{Name: "vote", Purpose: "Each member votes again, alone."},
			{Name: "recommendation", Purpose: "It then waits for you."},
		}
	}
	if r.Seat.Tier != "" && r.Members.Model == "" { // the playbook stands in for the members
		steps = slices.DeleteFunc(steps, func(s stepView) bool {
			return slices.Contains([]string{"reflection", "control vote", "answer", "vote"}, s.Name)
		})
	}
	current := 0
	for _, call := range append(slices.Clip(calls), run.Call{Step: r.Progress.Step}) {
		if at := slices.IndexFunc(steps, func(s stepView) bool { return s.Name == call.Step }); at >= 0 {
			current = at
		} else if call.Step != "" {
			steps, current = append(steps, stepView{Name: call.Step}), len(steps)
		}
	}
	for i := range steps {
		steps[i].State = []string{"done", "current", "ahead"}[1+max(-1, min(1, i-current))]
	}
	return steps
}

func (s *Server) transcriptPage(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err != nil {
		return err
	}
	v := newRunView(found, "Transcript · ")
	if v.Calls, err = assembly.Calls(r.Context(), s.Board, found.ID); err != nil {
		return err
	}
	return s.render(w, http.StatusOK, "transcript", v)
}
