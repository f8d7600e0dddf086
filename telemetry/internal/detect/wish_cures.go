package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/layout"
)

// standingRule is the cure of writing down what people keep asking for.
func standingRule(title, rule string, checks ...check.Check) []Cure {
	for i := range checks {
		checks[i].Rule = rule
	}
	return []Cure{{
		Name: "standing-rule", Action: AddRule, Title: title, Text: rule, Checks: checks, Keep: 0.5,
		Weakness: Weakness{
			"unverified assumption", "The rule takes it that people want this every time. They may ask only where they do want it.",
			"Read the cases, and some conversations in which nobody asked.",
		},
	}}
}

// stopped is the share of a check's occasions that it would have stopped. It is 0 where it had none.
func (s *Survey) stopped(c check.Check) float64 {
	replay := s.Evaluator().Replay([]check.Check{c.WithID()}, s.Window.Since, s.Window.Until, nil)
	return float64(replay.Stops) / float64(max(1, replay.Occasions))
}

func (s *Survey) tracked() []string { return s.States.At(s.Window.Until).Paths }

// codeChanged gives the kinds of code, less tests, that was edited in the cases' conversations, and globs for it.
func (s *Survey) codeChanged(cases []Case) (kinds, globs []string) {
	code := slices.DeleteFunc(s.editedIn(cases), func(file string) bool { return layout.TestGlob(file) != "" })
	kinds = layout.Kinds(code)
	home := layout.Home(slices.DeleteFunc(code, func(file string) bool { return !slices.Contains(kinds, path.Ext(file)) }))
	if home != "" {
		home = strings.TrimPrefix(check.Literal(home), "/")
	}
	for _, kind := range kinds {
		globs = append(globs, home+"**/*"+kind)
	}
	return kinds, globs
}

func (s *Survey) testsWithChange(cases []Case, asked []message) []Cure {
	kinds, code := s.codeChanged(cases)
	tests, command := layout.TestsOf(kinds, slices.Concat(s.tracked(), s.editedIn(cases))), s.commandFor(tasks.Tests, asked)
	// Rust keeps most tests in the file that they test, where no path shows them.
	placed := len(tests.Globs) > 0 && !slices.Contains(kinds, ".rs")
	if len(code) == 0 || !placed && command == "" {
		return nil
	}
	rule := "When you change what " + spans(code, "or") + " does, add or update its tests in the same change, without being asked"
	var checks []check.Check
	if placed {
		rule += ": " + spans(tests.Globs, "or")
		if tests.Beside {
			rule += " in the same folder"
		}
		checks = append(checks, check.Check{Kind: check.ChangeTogether, Paths: code, Except: tests.Globs, With: tests.Globs, SameFolder: tests.Beside})
	}
	if command != "" {
		rule += ". Run them with `" + command + "`"
	}
	return standingRule("A change to "+spans(code, "or")+" comes with its test", rule+". If no test can show the change, say why.", checks...)
}

func isMainName(branch string) bool {
	return slices.Contains([]string{"main", "master", "trunk", "develop"}, branch)
}

// mainBranch is the default branch that the window's conversations were on or named, if any.
func (s *Survey) mainBranch() string {
	seen := poll{}
	for _, m := range messagesIn(s.History, s.Window) {
		for _, step := range m.answer() {
			if isMainName(step.Branch) {
				seen.add(step.Branch, m.in.ID)
			}
			for _, name := range [...]string{"main", "master"} {
				if strings.Contains(step.Text, "origin/"+name) || strings.Contains(step.Text, "origin "+name) {
					seen.add(name, m.in.ID)
				}
			}
		}
	}
	return cmp.Or(seen.agreed(1)...)
}

// workOnBranch has a check only where agents did commit on the default branch. Where people always spoke in time, there is nothing to stop.
// A team that lets far more conversations commit there than it asks for a branch in has no such rule.
func (s *Survey) workOnBranch(cases []Case) []Cure {
	main := s.mainBranch()
	if main == "" {
		return nil
	}
	title := "Work on a branch, not on `" + main + "`"
	rule := fmt.Sprintf("If you are on `%[1]s`, make a branch with `git switch -c NAME` before your first edit, without being asked. "+
		"Commit on `%[1]s` only when a person asks for just that.", main)
	never := check.Check{Kind: check.NeverRun, Commands: []string{"git commit"}, Branch: main, Instead: "git switch -c NAME"}
	onMain := map[string]bool{}
	for _, o := range s.Evaluator().Occasions(never.WithID()) {
		if o.Stopped && s.Window.Contains(o.Time) {
			onMain[o.Conversation] = true
		}
	}
	switch {
	case len(onMain) > 2*occurrences(cases):
		return nil
	case s.stopped(never) == 0:
		return standingRule(title, rule)
	}
	return standingRule(title, rule, never)
}

func (s *Survey) startFromLatest() []Cure {
	main := s.mainBranch()
	if main == "" {
		return nil
	}
	return standingRule("Start new work from the latest `"+main+"`", fmt.Sprintf(
		"Start a new piece of work with `git fetch origin && git switch --no-track -c NAME origin/%s`, unless it builds on a branch that is still open.", main))
}

// updateAlongside names the files that people named, or agents then changed, in two conversations at least.
// Most changes need no new docs, so it has a check only where the team keeps to it as a habit.
func (s *Survey) updateAlongside(wish string, cases []Case, asked []message) []Cure {
	edited := poll{}
	for _, m := range asked {
		for _, file := range slices.Concat(editedBy(m.answer()), s.namedIn(m)) {
			edited.add(companion(wish, file), m.in.ID)
		}
	}
	// Two conversations about one feature share its page, which no other change concerns.
	files := count.First(slices.DeleteFunc(edited.agreed(2), func(file string) bool {
		return wish == "docs" && len(edited[file]) < 3 && !strings.HasPrefix(strings.ToLower(path.Base(file)), "readme")
	}), 4)
	if len(files) == 0 {
		return nil
	}
	rule := map[string]string{
		"docs":         "Before you call a change done, and before a release, read what %s say of it, and update each that it has made wrong or incomplete.",
		"changelog":    "When a change is one that users would notice, add its entry to %s in the same change, without being asked.",
		"translations": "When you add or change text that users see, update every language in %s in the same change, without being asked.",
	}[wish]
	if len(files) == 1 {
		rule = strings.NewReplacer("%s say of", "%s says of", "each that it has made", "what it has made").Replace(rule)
	}
	title, rule := "Keep "+spans(files, "and")+" up to date with each change", fmt.Sprintf(rule, spans(files, "and"))
	together := check.Check{Kind: check.ChangeTogether}
	for _, file := range files {
		together.With = append(together.With, check.Literal(file))
	}
	if _, together.Paths = s.codeChanged(cases); len(together.Paths) > 0 {
		if share := s.stopped(together); share > 0 && share <= 0.5 {
			return standingRule(title, rule, together)
		}
	}
	return standingRule(title, rule)
}

// namedIn gives the project's files that a message names.
func (s *Survey) namedIn(m message) (files []string) {
	for word := range strings.FieldsSeq(m.Text) {
		word = strings.TrimLeft(strings.TrimRight(word, ".,:;?!)`"), "@(`./")
		if _, known := slices.BinarySearch(s.tracked(), word); known && showable(word) {
			files = append(files, word)
		}
	}
	return files
}

// companion is the file or folder that an edited file stands for under a wish, or nothing.
func companion(wish, file string) string {
	lower := strings.ToLower(file)
	name, changelog := path.Base(lower), strings.HasPrefix(path.Base(lower), "changelog")
	for i, folder := range strings.Split(path.Dir(lower), "/") {
		if wish == "translations" && slices.Contains([]string{"locale", "locales", "_locales", "i18n", "lang", "messages", "translations"}, folder) ||
			wish == "changelog" && (folder == ".changeset" || folder == "changelog.d") {
			return strings.Join(strings.Split(file, "/")[:i+1], "/") + "/"
		}
	}
	prose := slices.Contains([]string{".md", ".mdx", ".rst", ".adoc"}, path.Ext(name))
	instructions := slices.Contains([]string{"claude.md", "agents.md", "gemini.md"}, name) || strings.HasPrefix(file, ".")
	if wish == "changelog" && changelog || wish == "docs" && prose && !changelog && !instructions {
		return file
	}
	return ""
}

// lookForCopies names the project's own task that finds copied code. With none, there is only advice that fits any project.
func (s *Survey) lookForCopies(cases []Case) []Cure {
	finds := func(text string) bool {
		return slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' }), func(word string) bool {
			return slices.Contains([]string{"dup", "dupl", "dupes", "duplicates", "duplication", "jscpd", "cpd", "flay"}, word)
		})
	}
	_, code := s.codeChanged(cases)
	for _, task := range s.TasksAt(s.Window.Until).All() {
		if finds(task.Name) && task.Invocation != "" && len(code) > 0 {
			return standingRule("Look for code to reuse, and run `"+task.Invocation+"` before you finish", fmt.Sprintf(
				"Before you write a helper in %s, search for one that does the job. Before you call the work done, run `%s`, and share any code that your change repeats.",
				spans(code, "or"), task.Invocation))
		}
	}
	return nil
}

func (s *Survey) realTypes() []Cure {
	never := check.Check{Kind: check.NeverWrite, Paths: []string{"*.ts", "*.tsx"}, Pattern: `\bas any\b|: any\b|<any>`, Unless: `^\s*(//|\*)`}
	if s.stopped(never) == 0 {
		return nil
	}
	return standingRule("No new `any` in TypeScript", "Do not write `as any` or `: any` in `*.ts` or `*.tsx`. Give the real type, or use `unknown` and narrow it.", never)
}
