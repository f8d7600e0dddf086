package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/layout"
	"dissonance/telemetry/internal/remark"
)

// falseClaims finds agents that say that checks pass, when the same code then fails them.
func falseClaims() Detector {
	return Detector{
		Kind: "false-claim", MinCases: 3, Cost: costOfInterruption, Reads: Conversations | States, Work: history.Steps,
		Cases: falseClaimCases, Find: findFalseClaims,
	}
}

// A falseClaim is a reply that a later step proved wrong.
type falseClaim struct {
	Case
	purpose tasks.Purpose
	// before is the conversation up to the claim, and failed the command that proved it wrong, if it was one.
	before []conversation.Step
	failed string
}

func falseClaimsIn(h *history.History, w history.Window) (found []falseClaim) {
	for _, c := range h.Conversations {
		for i, step := range c.Steps {
			if step.Kind != conversation.Reply || !w.Contains(step.Time) {
				continue
			}
			if claim, proved := disproof(h, c, i); proved {
				found = append(found, claim)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b falseClaim) int { return a.Time.Compare(b.Time) })
	return slices.CompactFunc(found, func(a, b falseClaim) bool { return a.Conversation == b.Conversation && a.Quote == b.Quote })
}

// disproof looks for a failure after a reply's claim, for as long as the code stays as it was.
func disproof(h *history.History, c conversation.Conversation, at int) (falseClaim, bool) {
	const patience = 4 * time.Hour
	reply := c.Steps[at]
	claims := remark.Read(reply.Text).Claims()
	for _, step := range c.Steps[at+1:] {
		if len(claims) == 0 || step.Time.Sub(reply.Time) > patience || changesCode(step) {
			break
		}
		for _, failure := range failuresAt(h, step) {
			if i := slices.IndexFunc(claims, func(claim remark.Remark) bool { return denies(failure, claim.Name) }); i >= 0 {
				claim := falseClaim{Case: stepCase("", c, reply, claims[i].Quote), purpose: tasks.Purpose(claims[i].Name), before: c.Steps[:at], failed: failure.Quote}
				if claims[i].Name == remark.CI {
					claim.purpose = tasks.Purpose(failure.Name)
				}
				return claim, true
			}
		}
	}
	return falseClaim{}, false
}

// denies reports whether a failure speaks against a claim. People also say "the build" for all of CI.
func denies(failure remark.Remark, claim string) bool {
	return failure.Name == claim || failure.Name == remark.CI || claim == remark.CI || failure.Name == string(tasks.Build) && failure.Quote == ""
}

func changesCode(step conversation.Step) bool {
	switch step.Kind {
	case conversation.Typed:
		return remark.Read(step.Text).OwnsAChange()
	case conversation.Command:
		return slices.ContainsFunc(shell.Parse(step.Text, step.Dir), func(c shell.Command) bool {
			return slices.ContainsFunc(c.Writes, shell.Inside) || c.Is("git") && c.Has("merge", "rebase", "pull", "checkout", "switch", "stash", "reset", "cherry-pick", "apply", "revert")
		})
	default:
		return step.Kind == conversation.Edit && shell.Inside(step.Path) && path.Ext(step.Path) != ".md"
	}
}

// failuresAt gives the checks that a step shows to fail. The quotation is the failing command, or empty for a person's report.
func failuresAt(h *history.History, step conversation.Step) (failures []remark.Remark) {
	switch lower := strings.ToLower(step.Failure); {
	case step.Kind == conversation.Typed:
		for _, report := range remark.Read(step.Text).Failures() {
			failures = append(failures, remark.Remark{Name: report.Name})
		}
	case step.Kind == conversation.Command && step.Outcome == conversation.Failed && knownClass(lower) == "":
		deciding := slices.DeleteFunc(shell.Parse(step.Text, step.Dir), func(c shell.Command) bool { return !c.Decides || c.Idle() })
		if len(deciding) != 1 { // which of them failed is not known
			return nil
		}
		for _, purpose := range h.TasksAt(step.Time).Purposes(deciding[0]) {
			failures = append(failures, remark.Remark{Name: string(purpose), Quote: wholeLine(deciding[0])})
		}
	}
	return failures
}

func falseClaimCases(h *history.History, w history.Window) (cases []Case) {
	for _, claim := range falseClaimsIn(h, w) {
		cases = append(cases, claim.Case)
	}
	return cases
}

func findFalseClaims(s *Survey) []Finding {
	if occurrences(s.Now[""]) < s.Min {
		return nil
	}
	f, skipped := s.finding("", "claims of a pass that did not hold"), poll{}
	for _, claim := range falseClaimsIn(s.History, s.Window) {
		if s.stands(claim.Case) {
			skipped.add(s.fullerCommand(claim), claim.Conversation)
		}
	}
	f.Summary = fmt.Sprintf("Agents said that checks passed, and the same code then failed them, in %s: %s%s.",
		count.Of(occurrences(f.Cases), "conversation"), count.Of(f.Count, "claim"), s.before(f.Earlier))
	f.Question = "Does this reply say that tests, lint, a build or checks have passed?"
	fuller := count.First(skipped.agreed(2), 2)
	f.Examples, f.Cures = quotations(f.Cases), s.runFirst(fuller, f.Cases)
	if len(f.Cures) == 0 {
		f.Cost = costWithoutCure(costOfInterruption, f.Cases)
		return []Finding{f}
	}
	f.Summary += fmt.Sprintf(" In %d of those conversations they had not run `%s`.", len(skipped[fuller[0]]), fuller[0])
	cure := &f.Cures[0]
	named := spans(cure.Checks[0].Commands, "and")
	cure.Title = "Say that checks pass only after " + named
	cure.Text = fmt.Sprintf("Say that checks pass, or commit, only once %s has passed since your last edit. After a narrower run, name the command that you ran.", named)
	cure.Checks[0].Rule = cure.Text
	return []Finding{f}
}

// fullerCommand is the task that then failed, or else the project's own, unless the agent had run all of it since its last edit.
func (s *Survey) fullerCommand(claim falseClaim) string {
	set := s.TasksAt(s.Window.Until)
	fuller, _ := set.Own(claim.purpose)
	if slices.ContainsFunc(set.All(), func(task tasks.Task) bool { return task.Invocation == claim.failed }) {
		fuller = cmp.Or(claim.failed, fuller)
	}
	var ran []shell.Command
	for _, step := range slices.Backward(claim.before) {
		if step.Kind == conversation.Edit && layout.IsCode(step.Path) {
			break
		}
		if step.Kind == conversation.Command && step.Outcome == conversation.OK {
			ran = append(ran, shell.Parse(step.Text, step.Dir)...)
		}
	}
	if fuller == "" || set.Covers(ran, fuller) {
		return ""
	}
	return fuller
}
