package checks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/check"
)

// identicalStops is how often a check blocks one conversation for one cause, before it gives way.
const identicalStops = 2

// A Call is what an agent is about to do in a folder: run a line of shell, or make edits.
type Call struct {
	Dir, Line string
	Edits     []Edit
	// Conversation and ID are the agent's own ids for its conversation and for this call.
	Conversation, ID, Transcript string
	// Witnessed says that what has passed is known from [Witness], and not from the transcript.
	Witnessed bool
}

// An Edit changes one file. A path that is not absolute is from the call's folder.
type Edit struct {
	Path    string
	Deletes bool
	// Whole says that the one replacement's New is all of the file.
	Whole        bool
	Replacements []Replacement
}

// A Replacement puts new text in the place of the first of some old text, or of all of it.
type Replacement struct {
	Old string `json:"old_string"`
	New string `json:"new_string"`
	All bool   `json:"replace_all"`
}

// An Answer is what one project's checks say to a call. Each item is a paragraph.
type Answer struct {
	// Root is the checkout that the checks are from.
	Root string
	// Blocks are why the call may not go ahead. If there are none, ToAgent and ToPerson are to be passed on.
	Blocks, ToAgent, ToPerson []string
	// Notes are for the blackboard.
	Notes []telemetry.Event
}

// Enforce holds a call to the checks of each checkout that it works in. It fails open, with a notice,
// and repeats nothing from a file that no person has trusted.
func Enforce(ctx context.Context, blackboard string, call Call) (answers []Answer) {
	for _, part := range call.parts() {
		f, err := read(part.root)
		if f.Text == nil && err == nil {
			continue
		}
		e := enforcement{Answer{Root: part.root}, StoreOf(blackboard, part.root), call.Conversation}
		switch {
		case err != nil:
			e.noticeOnce(err.Error(), "dissonance cannot read this project's "+FileName+", so its checks are not enforced. `dissonance doctor` says why.")
		case !e.store.Trusts(f.Text):
			e.noticeOnce(string(f.Text), "This version of the project's "+FileName+" has not been trusted, so its checks are not enforced. `dissonance trust` shows them, and asks.")
		default:
			part.diary = DiaryOf(blackboard)
			e.judge(ctx, f, part)
		}
		answers = append(answers, e.Answer)
	}
	return answers
}

type enforcement struct {
	Answer
	store        Store
	conversation string
}

func (e *enforcement) noticeOnce(about, notice string) {
	if before, _ := e.store.tell(e.conversation, about); before == 0 { // a notice too many does no harm
		e.ToPerson = append(e.ToPerson, notice)
	}
}

func (e *enforcement) judge(ctx context.Context, f File, p *part) {
	checks, err := check.ParseAgain(f.Text) // only a valid text can be trusted
	if err != nil {
		e.noticeOnce(err.Error(), "The project's checks are not enforced: "+err.Error())
		return
	}
	facts := newFacts(ctx, p, slices.ContainsFunc(checks, readsLines))
	verdicts := check.Judge(checks, check.Call{Line: p.call.Line, Commands: p.commands, Edits: facts.edits(), Worktrees: p.worktrees, Facts: facts}, time.Now())
	for _, v := range verdicts {
		if v.Stopped && v.Check.Mode == Block && !e.store.waived(v.Check.ID) && e.blocks(v) {
			e.block(v)
		}
	}
	if len(e.Blocks) == 0 {
		e.pass(verdicts)
	}
}

// pass is for a call that goes ahead, since no other may spend a waiver.
func (e *enforcement) pass(verdicts []check.Verdict) {
	doubted := map[string][]Check{}
	for _, v := range verdicts {
		switch {
		case v.Doubt != nil:
			doubted[v.Doubt.Error()] = append(doubted[v.Doubt.Error()], v.Check)
		case e.store.spend(v.Check.ID):
			e.ToPerson = append(e.ToPerson, fmt.Sprintf("Your waiver of the check %s has been used: %s.", v.Check.ID, v.Why))
			e.note(v, Waived)
		case v.Check.Mode == Block:
			e.ToPerson = append(e.ToPerson, fmt.Sprintf("The check %s gave way, so as not to trap the agent with the same stop again: %s.", v.Check.ID, v.Why))
			e.warn(v, GaveWay)
		default:
			e.warn(v, Warned)
		}
	}
	for _, doubt := range slices.Sorted(maps.Keys(doubted)) {
		e.doubt(doubt, doubted[doubt])
	}
}

func readsLines(c Check) bool { return c.Kind == check.NeverWrite }

// blocks counts a stop. One that cannot be counted could trap the agent, so it does not block.
func (e *enforcement) blocks(v check.Verdict) bool {
	before, err := e.store.tell(e.conversation, v.Identity())
	return err == nil && before < identicalStops
}

func (e *enforcement) block(v check.Verdict) {
	e.Blocks = append(e.Blocks, fmt.Sprintf("stopped by the project's check %s: %s\nIf the check is wrong here, tell the user, who can run `dissonance waive %[1]s`.", v.Check.ID, explain(v)))
	e.note(v, Stopped)
}

func (e *enforcement) warn(v check.Verdict, fate Fate) {
	e.ToAgent = append(e.ToAgent, fmt.Sprintf("This call was let through, but it breaks the project's check %s: %s", v.Check.ID, explain(v)))
	e.note(v, fate)
}

func (e *enforcement) doubt(cause string, checks []Check) {
	var ids, rules []string
	for _, c := range checks {
		ids, rules = append(ids, c.ID), append(rules, ruleOf(c))
	}
	notice := fmt.Sprintf("The call was let through, but could not be judged by the project's %s: %.300s.", english.PluralWord(len(ids), "check", "")+" "+english.WordSeries(ids, "and"), cause)
	e.ToAgent = append(e.ToAgent, notice+"\n"+strings.Join(rules, "\n"))
	e.noticeOnce(notice, notice)
}

func (e *enforcement) note(v check.Verdict, fate Fate) {
	e.Notes = append(e.Notes, noteOf(v.Check.ID, fate, v.Why))
}

// explain tells the agent what is wrong, the rule, and what to do.
func explain(v check.Verdict) string {
	text := v.Why + ".\n" + ruleOf(v.Check)
	if len(v.Missing) == 0 {
		return text
	}
	commands := slices.Clone(v.Missing)
	for i, command := range commands {
		if strings.ContainsAny(command, "&;|") && len(commands) > 1 {
			commands[i] = "(" + command + ")" // so that its cd ends with it
		}
	}
	return text + "\nRun this from the project's root, and mend what it finds: " + strings.Join(commands, " && ")
}

func ruleOf(c Check) string {
	return strings.TrimSpace("Rule: " + strings.TrimSpace(c.Rule+" "+c.String()))
}
