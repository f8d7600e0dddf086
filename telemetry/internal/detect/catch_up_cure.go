package detect

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/project"
)

// checksFirst has the quick checks run before a commit, and the tests, which are slow, before a push.
// They are those for the first of the paths, which was mended most.
func checksFirst(s *Survey, purposes []tasks.Purpose, paths []string) []Cure {
	leading := count.First(paths, 1)
	var quick []string
	for _, purpose := range []tasks.Purpose{tasks.Format, tasks.Lint, tasks.Types, tasks.Build} {
		if slices.Contains(purposes, purpose) {
			quick = append(quick, s.toolFor(purpose, leading...))
		}
	}
	var cure Cure
	quick = s.fewestOf(quick)
	if len(quick) > 0 {
		cure = runBeforeCommit(quick, s.readBy(quick, paths))
	}
	if tests := s.toolFor(tasks.Tests, leading...); tests != "" && slices.Contains(purposes, tasks.Tests) {
		rule := fmt.Sprintf("Run `%s` before you push, and put the tests that your change breaks right in that same change.", tests)
		if len(quick) == 0 {
			cure = Cure{Name: "test-first", Action: AddRule, Title: "Run `" + tests + "` before each push", Keep: 0.5, Weakness: Weakness{
				"side effect", "This runs `" + tests + "` before every push, and most pushes would have been fine.", "Time the command, and set that against a failed run of CI.",
			}}
		} else {
			cure.Title += ", and `" + tests + "` before a push"
		}
		cure.Text = strings.TrimSpace(cure.Text + " " + rule)
		cure.Checks = append(cure.Checks, check.Check{Kind: check.RunBefore, Commands: []string{tests}, Before: check.BeforePush, Paths: s.readBy([]string{tests}, paths), Rule: rule})
	}
	if cure.Text == "" {
		return nil
	}
	return []Cure{cure}
}

// refreshFirst has files that follow the code refreshed in the commit that changes it.
func refreshFirst(s *Survey, role history.Role, files []string, cases []Case) []Cure {
	stale, sources, commands := briefly(files), kindsOfFile(s.History, repairsOf(cases), history.Source), generators(s, role, cases)
	if len(sources) == 0 {
		sources = kindsOfFile(s.History, repairsOf(cases), history.Docs)
	}
	if role == history.Lock {
		command, manifest := lockedBy(files[0])
		stale, sources, commands = files[:1], []string{manifest}, []string{command}
	}
	if len(sources) == 0 || sources[0] == "" {
		return nil
	}
	cure := Cure{Name: "refresh-first", Action: AddRule, Keep: 0.25, Title: "Refresh " + spans(stale[:1], "") + " in the commit that makes it stale"}
	cure.Text = fmt.Sprintf("When a change to %s alters %s, update it in that same commit, not in one of its own.", spans(sources, "or"), spans(stale, "or"))
	if len(commands) > 0 {
		cure.Title = "Run " + spans(commands, "and") + " before the commit, not after it"
		cure.Text = fmt.Sprintf("After your last edit to %s, run %s, and put what that changes in %s into the same commit.", spans(sources, "or"), spans(commands, "and"), spans(stale, "and"))
		cure.Checks = []check.Check{{Kind: check.RunBefore, Commands: commands, Paths: sources, Except: literals(stale), Rule: cure.Text}}
	}
	together := check.Check{Kind: check.ChangeTogether, Paths: sources, With: literals(stale), Rule: cure.Text}
	if goTogether(s, together, cases) {
		cure.Checks = append(cure.Checks, together)
	}
	cure.Weakness = Weakness{
		"side effect", "Many edits to " + spans(sources, "or") + " leave " + spans(stale, "and") + " as it was, and for those this is time lost.",
		"Count the commits to those files that needed no refresh.",
	}
	return []Cure{cure}
}

// goTogether reports whether two in three of the commits that a change-together check concerns had the companion, or were caught up with.
func goTogether(s *Survey, c check.Check, cases []Case) bool {
	late := repairsOf(slices.Concat(cases, s.casesBefore(cases[0].Subject)))
	occasions, needless := s.Evaluator().Occasions(c), 0
	for _, o := range occasions {
		if o.Stopped && !slices.ContainsFunc(late, func(k *history.Commit) bool { return k.Commit == o.Commit }) {
			needless++
		}
	}
	return len(occasions) > 0 && 3*needless <= len(occasions)
}

// generators gives the project's tasks that write files of a role, two at most: those that take strings out come before those that compile them.
func generators(s *Survey, role history.Role, cases []Case) (commands []string) {
	var named []string
	for _, c := range cases {
		named = append(named, themeWords(c.Commit.Words)...)
	}
	scores := map[string]int{}
	for _, t := range s.TasksAt(s.Window.Until).All() {
		name, whole := history.Read(strings.ReplaceAll(t.Name, ":", " ")), history.Read(strings.ReplaceAll(t.Name+" "+strings.Join(t.Body, " "), ":", " "))
		if t.Invocation == "" || name.Says("looking") || !whole.Says("writes-"+string(role)) || !whole.Says("writing") {
			continue
		}
		scores[t.Invocation] = 1
		if name.Says("writes-" + string(role)) {
			scores[t.Invocation] += 2
		}
		if slices.ContainsFunc(themeWords(name), func(word string) bool { return slices.Contains(named, word) }) {
			scores[t.Invocation]++
		}
	}
	best := count.Commonest(scores, 3)
	best = slices.DeleteFunc(slices.Clone(best), func(command string) bool { return scores[command] < max(3, scores[best[0]]) })
	if len(best) > 2 { // nothing tells which of them it is
		return nil
	}
	slices.SortStableFunc(best, func(a, b string) int { return strings.Count(a, "compile") - strings.Count(b, "compile") })
	return best
}

// gitFact is a commit's hash or a pull request's number, which a file cannot hold until after the commit.
var gitFact = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b[0-9a-f]*\d[a-f][0-9a-f]{5,}\b|\b(?:PR|MR) ?[#!]\d+`)
})

func statusWithTheWork(s *Survey, files []string, cases []Case) Cure {
	for i, file := range files {
		if strings.HasPrefix(path.Dir(file), ".change") || path.Base(path.Dir(file)) == "changelog.d" {
			files[i] = path.Dir(file) + "/"
		}
	}
	files = slices.Compact(files)
	rule := fmt.Sprintf("Update %s in the commit that does the work, and never in a commit of its own.", spans(files, "and"))
	copies := 0
	for _, c := range cases {
		if slices.ContainsFunc(c.Commit.Patch.Changes, func(change project.Change) bool { return slices.ContainsFunc(change.Added, gitFact().MatchString) }) {
			copies++
		}
	}
	if 3*copies >= len(cases) && !isChangelog(files[0]) {
		rule += " Leave commit hashes, pull request numbers and CI results out: git has them, and they are known only afterwards."
	}
	cure := Cure{
		Name: "with-the-work", Action: AddRule, Title: "Update " + spans(files[:1], "") + " with the work, not after it", Text: rule, Keep: 0.5,
		Weakness: Weakness{"side effect", "Branches that each change " + spans(files[:1], "") + " will conflict there.", "Count how many branches are open at once."},
	}
	if work := kindsOfFile(s.History, repairsOf(cases), history.Source, history.Test, history.CI, history.Manifest); len(work) > 0 {
		cure.Checks = []check.Check{{Kind: check.ChangeTogether, Paths: literals(files), With: work, Rule: rule}}
	}
	return cure
}
