package detect

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/project"
)

// ciChains finds CI that is debugged by pushing one small change after another.
func ciChains() Detector { return errands(ciChainKind, 4, 1.5*costOfCommit, findCIChains) }

// ciPush takes a small commit to CI for a case if it follows another to the same file within a day.
func ciPush(h *history.History, k *history.Commit) (Case, bool) {
	files := ciFiles(h, k)
	if len(files) == 0 || k.Words.Says("upgrade") && !k.Fix {
		return Case{}, false
	}
	last := h.Log.Before(k, history.Day, func(other *history.Commit) bool { return other.Shares(files) && !other.ByBot() })
	if last == nil {
		return Case{}, false
	}
	return repairCase("", k, k.Title(), last), true
}

// ciFiles gives the workflows and their scripts, of a commit that is about little else.
func ciFiles(h *history.History, k *history.Commit) []string {
	const small = 6
	if k.Size > small {
		return nil
	}
	files, others := h.FilesOf(k, history.CI), 0
	if !k.Words.Says("ci") { // or else the tests are those of its scripts
		others = len(h.FilesOf(k, history.Test))
	}
	for _, file := range h.FilesOf(k, history.Source) {
		if isScript(file) && (len(files) > 0 || k.Words.Says("ci") || calledByCI(h, k, file)) {
			files = append(files, file)
		} else {
			others++
		}
	}
	if others > 0 && (others >= len(files) || !k.Words.Says("ci")) {
		return nil
	}
	return files
}

func isScript(file string) bool {
	return path.Ext(file) == ".sh" || slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return folder == "scripts" || folder == "script" || folder == "ci"
	})
}

// calledByCI reports whether a script was lately changed along with a workflow, and little else.
func calledByCI(h *history.History, k *history.Commit, script string) bool {
	return h.Log.Before(k, history.Lately, func(other *history.Commit) bool {
		return other.Size <= 4 && slices.Contains(other.Files, script) && len(h.FilesOf(other, history.CI)) > 0
	}) != nil
}

func findCIChains(s *Survey) []Finding {
	cases, pushes := s.Now[""], map[string]int{}
	for _, c := range cases {
		for _, file := range ciFiles(s.History, c.Commit) {
			pushes[file]++
		}
	}
	files := slices.DeleteFunc(count.Commonest(pushes, 4), func(file string) bool { return pushes[file] < 2 })
	if !s.noticeable(cases, 50) || len(files) == 0 {
		return nil
	}
	f := s.finding("", "commits that adjust CI again within a day")
	f.Summary = fmt.Sprintf("CI was debugged by pushing: %s each adjusted a workflow or its script within a day of the last change to it%s, %d of them %s.",
		count.Of(f.Count, "commit"), s.before(f.Earlier), pushes[files[0]], files[0])
	f.Question = "Does this commit try to fix or debug CI, a workflow or a release job?"
	f.Examples, f.Cures = commitExamples(cases), tryItLocally(s, cases, slices.DeleteFunc(s.existing(files), func(file string) bool { return !showable(file) }))
	return []Finding{f}
}

// tryItLocally names, for the workflows behind the files, the steps that can be tried without a push.
func tryItLocally(s *Survey, cases []Case, files []string) []Cure {
	var sentences, workflows, commands []string
	var checks []check.Check
	for _, workflow := range workflowsOf(s, files) {
		steps := localSteps(s, workflow, files, cases)
		if len(steps) == 0 || len(workflows) == 2 || slices.Contains(commands, steps[0]) {
			continue
		}
		changed := []string{workflow}
		for _, file := range files {
			if isScript(file) && strings.Contains(strings.Join(steps, " "), file) {
				changed = append(changed, file)
			}
		}
		rule := fmt.Sprintf("Before you push a change to %s, run %s here, from a clean checkout.", spans(changed, "or"), spans(steps, "and"))
		sentences, workflows, commands = append(sentences, rule), append(workflows, path.Base(workflow)), append(commands, steps...)
		checks = append(checks, check.Check{Kind: check.RunBefore, Commands: steps[:1], Before: check.BeforePush, Paths: literals(changed), Rule: rule})
	}
	if len(workflows) == 0 {
		return tryItOnABranch(s, workflowsOf(s, files))
	}
	sentences = append(sentences, "If CI still fails, read the whole log of the failed job, and mend all that it shows in one push.")
	return []Cure{{
		Name: "try-locally", Action: AddRule, Title: "Try the steps of " + spans(workflows, "and") + " locally before pushing", Text: strings.Join(sentences, " "), Checks: checks, Keep: 0.5,
		Weakness: Weakness{
			"unverified assumption", "Faults of permissions, secrets and the runner's own set-up do not show on a developer's machine.",
			"Read the commits, and count those that " + spans(commands[:1], "") + " would have made needless.",
		},
	}}
}

// tryItOnABranch is for faults that only a runner shows. It needs a workflow that can be started by hand, and that sends nothing out.
func tryItOnABranch(s *Survey, workflows []string) []Cure {
	for _, workflow := range workflows {
		text := s.States.At(s.Window.Until).Files[workflow]
		start, whole := shell.Join("gh", "workflow", "run", path.Base(workflow), "--ref", "BRANCH")
		if !whole || path.Base(workflow)[0] == '-' || !strings.HasPrefix(workflow, ".github/") || !strings.Contains(text, "workflow_dispatch") || history.Read(text).Says("ships") {
			continue
		}
		return []Cure{{
			Name: "try-on-a-branch", Action: AddRule, Title: "Try a change to `" + path.Base(workflow) + "` on its branch before merging", Keep: 0.5,
			Text: fmt.Sprintf("Try a change to `%s` before you merge it: push its branch, start it there with `%s`, and read the result with `gh run view --log-failed`. Merge once it passes, as one commit.", workflow, start),
			Weakness: Weakness{
				"faulty instrument", "Tries on a branch take as long as tries on the main line, and are no longer counted.", "Count the runs of " + path.Base(workflow) + " that fail, on any branch.",
			},
		}}
	}
	return nil
}

// workflowsOf gives the CI files that are among some files, or that call one of them.
func workflowsOf(s *Survey, files []string) (workflows []string) {
	texts := s.States.At(s.Window.Until).Files
	for _, file := range files {
		for _, name := range count.Keys(texts) {
			if s.Role(name) == history.CI && showable(name) && (name == file || isScript(file) && strings.Contains(texts[name], file)) && !slices.Contains(workflows, name) {
				workflows = append(workflows, name)
			}
		}
	}
	return workflows
}

// localSteps gives up to three of a workflow's commands that only build or check: those that run one of the files, or else those that the cases were about.
func localSteps(s *Survey, workflow string, files []string, cases []Case) []string {
	set := s.TasksAt(s.Window.Until)
	var scripts, others []string
	for _, step := range set.Steps(workflow) {
		switch {
		case step.Line == "" || slices.Contains(scripts, step.Line) || slices.Contains(others, step.Line) || !harmless(set, step.Command):
		case slices.ContainsFunc(files, func(file string) bool { return strings.Contains(step.Line, file) }):
			scripts = append(scripts, step.Line)
		case slices.ContainsFunc(cases, func(c Case) bool { return concerns(c.Commit, workflow, step.Command) }):
			others = append(others, step.Line)
		}
	}
	if len(scripts) > 0 {
		return count.First(scripts, 3)
	}
	return count.First(others, 3)
}

// concerns reports whether a commit changed a step of a workflow, or names it. One that only changed when the workflow runs, or with what rights, does neither.
func concerns(k *history.Commit, workflow string, step shell.Command) bool {
	named := slices.ContainsFunc(themeWords(history.Read(strings.Join(step.Words[1:], " "))), func(stem string) bool { return slices.Contains(themeWords(k.Words), stem) })
	return slices.ContainsFunc(k.Patch.Changes, func(c project.Change) bool {
		return c.Path == workflow && !c.Created && (named || slices.ContainsFunc(c.Added, func(line string) bool { return strings.Contains(line, step.Source) }))
	})
}

// harmless reports whether a command is known to build or check, and neither it nor its task speaks of publishing, deploying or the like.
func harmless(set *tasks.Set, c shell.Command) bool {
	task, isTask := set.Find(c)
	words := history.Read(strings.ReplaceAll(strings.Join(slices.Concat(slices.Concat(c.Via...), c.Words), " "), ":", " "))
	if words.Says("outward") || history.Read(strings.ReplaceAll(strings.Join(task.Body, " "), ":", " ")).Says("outward") {
		return false
	}
	return len(set.Purposes(c)) > 0 || (isTask || slices.ContainsFunc(count.First(c.Words, 2), isScript)) && words.Says("trying")
}
