package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/project"
)

// A Call is what an agent is about to do: run a line of shell, or make edits.
type Call struct {
	Line     string
	Commands []shell.Command
	// Edits need no lines. Those are asked for by path.
	Edits []project.Change
	// Worktrees are other names for the project's root, by which the conversation's steps may go there.
	Worktrees []string
	Facts     Facts
}

// Facts is what lies around a call. Each is asked for only where a check needs it, so an ordinary call reads nothing.
type Facts interface {
	Branch() string
	// Lines gives an edited file's lines before and after the call.
	Lines(path string) (before, after []string)
	// Steps are the conversation's, up to the call.
	Steps() ([]conversation.Step, error)
	State() (project.State, error)
	// Changes are those that a commit would take in.
	Changes(project.Staging) ([]project.Change, error)
}

// A Verdict is a check's stop of a call, or the doubt that kept it from judging.
type Verdict struct {
	Check Check
	Occasion
	Doubt error
}

// Identity is the same for the stops of a check that have the same cause.
func (v Verdict) Identity() string {
	if v.Check.Kind == RunBefore {
		return fmt.Sprint(v.Check.ID, v.Missing, v.edit)
	}
	return v.Check.ID + v.Why
}

// Judge holds a call to valid checks as a replay would, and gives the verdicts of those that do not let it pass.
func Judge(checks []Check, call Call, now time.Time) (verdicts []Verdict) {
	step := &conversation.Step{ID: "call", Time: now, Kind: conversation.Command, Text: call.Line, Outcome: pending}
	if len(call.Commands) > 0 && slices.ContainsFunc(checks, func(c Check) bool { return c.Branch != "" }) {
		step.Branch = call.Facts.Branch()
	}
	j := judgement{Call: call, line: new(site).lineOf(step, call.Commands)}
	for _, c := range checks {
		found, doubt := j.occasions(c)
		if i := slices.IndexFunc(found, func(o Occasion) bool { return o.Stopped }); i >= 0 {
			verdicts = append(verdicts, Verdict{Check: c, Occasion: found[i]})
		} else if doubt != nil {
			verdicts = append(verdicts, Verdict{Check: c, Doubt: doubt})
		}
	}
	return verdicts
}

// JudgeChanges holds changes to a valid check that git alone can judge. It says what is wrong, if anything is.
func (c Check) JudgeChanges(changes []project.Change) (why string) { return c.judge()(changes).why }

// A judgement is of one call. It keeps what its checks share.
type judgement struct {
	Call
	line      []act
	evaluator *Evaluator
	past      []act
	unread    error
}

func (j *judgement) occasions(c Check) ([]Occasion, error) {
	switch c.Kind {
	case RunBefore:
		return j.runBefore(c)
	case NeverRun:
		if len(j.line) == 0 {
			return nil, nil
		}
		return neverRun(c)(j.line), nil
	}
	found := j.edits(c)
	if c.ByHand {
		return found, nil
	}
	committed, doubt := j.commits(c)
	return append(found, committed...), doubt
}

func stopFor(why string, o Occasion) Occasion {
	o.Stopped, o.Why = why != "", why
	return o
}

func (j *judgement) edits(c Check) []Occasion {
	if c.Kind != NeverEdit && c.Kind != NeverWrite {
		return nil
	}
	changes := slices.DeleteFunc(slices.Clone(j.Edits), func(change project.Change) bool { return !c.Covers(change.Path) })
	for i, change := range changes {
		if c.Kind == NeverWrite {
			changes[i].Removed, changes[i].Added = j.Facts.Lines(change.Path)
		}
	}
	for _, a := range j.line {
		// Whether a command makes a file or changes one shows only at the commit.
		if c.Kind == NeverEdit && c.Only == "" && (!c.ByHand || a.byHand()) {
			for _, file := range a.Writes {
				changes = append(changes, project.Change{Path: file})
			}
		}
	}
	return []Occasion{stopFor(c.JudgeChanges(changes), Occasion{})}
}

// commits judges what each commit of the line would take in.
func (j *judgement) commits(c Check) (found []Occasion, doubt error) {
	for i, a := range j.line {
		if !a.does(BeforeCommit) {
			continue
		}
		changes, err := j.changes(i, c.Per == PerBranch)
		doubt = cmp.Or(doubt, err)
		found = append(found, stopFor(c.JudgeChanges(changes), a.occasion()))
	}
	return found, doubt
}

func (j *judgement) changes(commit int, branch bool) ([]project.Change, error) {
	staging, err := stagingOf(j.line[:commit+1])
	if err != nil {
		return nil, err
	}
	staging.Branch = branch
	return j.Facts.Changes(staging)
}

func (j *judgement) runBefore(c Check) ([]Occasion, error) {
	at := slices.IndexFunc(j.line, func(a act) bool { return a.does(cmp.Or(c.Before, BeforeCommit)) })
	if at < 0 {
		return nil, nil
	}
	j.recall()
	acts := slices.Concat(j.past, j.line)
	found := slices.DeleteFunc(j.evaluator.runBefore(c)(acts), func(o Occasion) bool { return o.Step != j.line[at].step.ID })
	if j.unread == nil && len(found) > 0 {
		return found, nil
	}
	return nil, j.doubt(c, acts[:len(j.past)+at], at)
}

// doubt is for a commit or push that follows no known edit. There may have been one all the same,
// unless the commit takes in none of the check's files, or the commands have passed since the last.
func (j *judgement) doubt(c Check, since []act, at int) error {
	for i, a := range slices.Backward(since) {
		if a.end == passed && a.does(BeforeCommit) && c.Before != BeforePush {
			since = since[i+1:]
			break
		}
	}
	missing := j.evaluator.missing(c, parseAll(c.Commands), since, j.line[at])
	switch {
	case missing == nil:
		return nil
	case j.unread != nil || c.Before == BeforePush:
		return j.unread
	}
	if changes, _ := j.changes(at, false); c.concerned(changes) != nil {
		return fmt.Errorf("the conversation shows no edit to %s, and no pass of %s", some(c.concerned(changes)), list(missing, "and"))
	}
	return nil
}

// recall reads the conversation and the project's tasks, once.
func (j *judgement) recall() {
	if j.evaluator != nil {
		return
	}
	steps, unread := j.Facts.Steps()
	state, unlisted := j.Facts.State()
	j.past, j.unread = (&site{worktrees: j.Worktrees}).actsOf(steps), cmp.Or(unread, unlisted)
	j.evaluator = NewEvaluator(History{States: project.States{state}})
}
