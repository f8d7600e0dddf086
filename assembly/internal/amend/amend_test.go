package amend

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

const (
	rule    = "Run `make lint` first."
	section = "## Working rules\n\n- " + rule + "\n"
)

// tree is files by name. A text that starts with an arrow is a link.
type tree map[string]string

func (files tree) plant(t *testing.T) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	root := filepath.Join(home, "shop")
	err = errors.Join(err, os.Mkdir(root, 0o700))
	for name, text := range files {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, ok := strings.CutPrefix(text, "->"); !ok {
			err = errors.Join(err, os.WriteFile(path, []byte(text), 0o600))
		} else if err := os.Symlink(target, path); err != nil {
			t.Skip("links cannot be made here")
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func survey(t *testing.T, root string) tree {
	t.Helper()
	files := tree{}
	err := filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path)
		if target, notLink := os.Readlink(path); notLink == nil {
			files[filepath.ToSlash(name)] = "->" + target
		} else if text, unread := os.ReadFile(path); unread == nil && !entry.IsDir() {
			files[filepath.ToSlash(name)] = string(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func do(t *testing.T, root string, work run.Work, team ...string) run.Work {
	t.Helper()
	d := New(root, team)
	back, err := d.Do(work)
	if err == nil {
		err = d.Write()
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func TestWorkIsDoneOnceAndUndoneToTheByte(t *testing.T) {
	add, long := run.Work{Add: rule}, strings.Repeat("Be brief. ", 40)+"\n"
	edits := run.Work{Edits: []telemetry.Edit{{File: "CLAUDE.md", Line: 1, Old: "- See `lib/`"}, {File: "CLAUDE.md", Line: 3, Old: "- Use a.yml", New: "- Use a.yaml"}}}
	small := telemetry.Check{ID: "small", Kind: "max-files", Max: 9}
	const table = "[[check]]\nid = 'small'\nkind = 'max-files'\nmax = 9\n"
	for name, c := range map[string]struct {
		before, changed tree
		work            run.Work
		team            []string
	}{
		"no file":           {tree{}, tree{"AGENTS.md": section}, add, nil},
		"none, for Claude":  {tree{}, tree{"CLAUDE.md": section}, add, []string{"git", "claude-code"}},
		"a BOM and CRLF":    {tree{"CLAUDE.md": "\ufeff# A\r\n"}, tree{"CLAUDE.md": "\ufeff# A\r\n\r\n" + strings.ReplaceAll(section, "\n", "\r\n")}, add, nil},
		"no last line end":  {tree{"AGENTS.md": "# A"}, tree{"AGENTS.md": "# A\n\n" + strings.TrimSpace(section)}, add, nil},
		"a last blank line": {tree{"AGENTS.md": "# A\n\n"}, tree{"AGENTS.md": "# A\n\n\n" + section}, add, nil},
		"its section":       {tree{"AGENTS.md": "## Working rules\n\n- One.\n\n## End\n"}, tree{"AGENTS.md": "## Working rules\n\n- One.\n- " + rule + "\n\n## End\n"}, add, nil},
		"a link":            {tree{"AGENTS.md": "A\n", "CLAUDE.md": "->AGENTS.md"}, tree{"AGENTS.md": "A\n\n" + section}, add, nil},
		"an import":         {tree{"AGENTS.md": "A\n", ".claude/CLAUDE.md": long + "@../AGENTS.md\n"}, tree{"AGENTS.md": "A\n\n" + section}, add, []string{"claude-code"}},
		"a signpost":        {tree{"AGENTS.md": "Read CLAUDE.md.\n", "CLAUDE.md": "A\n"}, tree{"CLAUDE.md": "A\n\n" + section}, add, nil},
		"an import in code": {tree{"AGENTS.md": "A\n", "CLAUDE.md": long + "`@AGENTS.md`\n"}, tree{"CLAUDE.md": long + "`@AGENTS.md`\n\n" + section}, add, []string{"claude-code"}},
		"two teams":         {tree{"AGENTS.md": "A\n", "CLAUDE.md": "B\n", "GEMINI.md": "C\n"}, tree{"AGENTS.md": "A\n\n" + section, "CLAUDE.md": "B\n\n" + section}, add, []string{"codex", "claude-code"}},
		"Claude and Cursor": {tree{"AGENTS.md": "A\n", "CLAUDE.md": "B\n", "GEMINI.md": "C\n"}, tree{"AGENTS.md": "A\n\n" + section, "CLAUDE.md": "B\n\n" + section}, add, []string{"cursor", "claude-code"}},
		"lines that moved":  {tree{"CLAUDE.md": "# A\r\n- See `lib/`\r\n\r\n- Use a.yml\r\n"}, tree{"CLAUDE.md": "# A\r\n\r\n- Use a.yaml\r\n"}, edits, nil},
		"one of two alike":  {tree{"CLAUDE.md": "- Use a.yml\n\n- Use a.yml\n"}, tree{"CLAUDE.md": "- Use a.yml\n\n- Use a.yaml\n"}, run.Work{Edits: edits.Edits[1:]}, nil},
		"a wrapped rule":    {tree{"CLAUDE.md": "A\n\n1. Run **make lint**\n   first.\n\nB\n"}, tree{"CLAUDE.md": "A\n\nB\n"}, run.Work{Remove: rule}, nil},
		"only a check":      {tree{"CLAUDE.md": "A\n"}, tree{".dissonance.toml": table}, run.Work{Checks: []telemetry.Check{small}}, nil},
		"a check that is there": {
			tree{"CLAUDE.md": "A\n", ".dissonance.toml": strings.Replace(table, "small", "theirs", 1)}, tree{"CLAUDE.md": "A\n\n" + section},
			run.Work{Add: rule, Checks: []telemetry.Check{small}}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			root, want := c.before.plant(t), tree{}
			for _, files := range []tree{c.before, c.changed} {
				for name, text := range files {
					want[name] = text
				}
			}
			back := do(t, root, c.work, c.team...)
			if again := do(t, root, c.work, c.team...); !again.Empty() {
				t.Errorf("a second time did %+v", again.Reverse())
			}
			if diff := cmp.Diff(want, survey(t, root)); diff != "" {
				t.Error("done:", diff)
			}
			do(t, root, back, c.team...)
			if diff := cmp.Diff(c.before, survey(t, root)); diff != "" {
				t.Error("undone:", diff)
			}
		})
	}
}

func TestWhatIsRefused(t *testing.T) {
	add := run.Work{Add: rule}
	edit := func(file string) run.Work {
		return run.Work{Edits: []telemetry.Edit{{File: file, Line: 1, Old: "A", New: "B"}}}
	}
	for _, c := range []struct {
		want   string
		before tree
		work   run.Work
	}{
		{"leads out", tree{"../theirs.md": "A\n", "CLAUDE.md": "->../theirs.md"}, add},
		{"leads out", tree{"../CLAUDE.md": "A\n", ".claude": "->.."}, add},
		{"escapes", tree{"docs": "->.."}, run.Work{Add: rule, In: []string{"docs/new.md"}}},
		{"leads out", tree{"../theirs.md": "A\n"}, edit("../theirs.md")},
		{"leads out", tree{".git/notes.md": "A\n", "AGENTS.md": "->.git/notes.md"}, add},
		{"leads nowhere", tree{"AGENTS.md": "->../absent.md"}, add},
		{"not a Markdown", tree{"Makefile": "A\n", "AGENTS.md": "->Makefile"}, add},
		{"not UTF-8", tree{"AGENTS.md": "\xff\xfeA\x00"}, add},
		{"no longer has the line", tree{"AGENTS.md": "C\n"}, edit("AGENTS.md")},
		{"says more than the rule", tree{"AGENTS.md": rule + " Then push.\n"}, run.Work{Remove: rule}},
		{"is a link", tree{"a.toml": "", ".dissonance.toml": "->a.toml"}, run.Work{Checks: []telemetry.Check{{Kind: "max-files", Max: 9}}}},
	} {
		if _, err := New(c.before.plant(t), nil).Do(c.work); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v gave %v, want %q", c.before, err, c.want)
		}
	}
}

func TestAFileThatChangedLeavesAllAsItWas(t *testing.T) {
	root := tree{"AGENTS.md": "A\n"}.plant(t)
	d := New(root, nil)
	_, err := d.Do(run.Work{Add: rule, Checks: []telemetry.Check{{Kind: "max-files", Max: 9}}})
	if err = errors.Join(err, os.WriteFile(filepath.Join(root, ".dissonance.toml"), []byte("# Mine\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := d.Write(); !errors.Is(err, ErrChanged) {
		t.Errorf("writing gave %v", err)
	}
	if diff := cmp.Diff(tree{"AGENTS.md": "A\n", ".dissonance.toml": "# Mine\n"}, survey(t, root)); diff != "" {
		t.Error(diff)
	}
}

func TestUndoingInAnotherOrderLeavesNothing(t *testing.T) {
	root := tree{}.plant(t)
	first := do(t, root, run.Work{Add: rule, Checks: []telemetry.Check{{Kind: "max-files", Max: 9}}})
	second := do(t, root, run.Work{Add: "Be brief.\n\nVery brief.", Checks: []telemetry.Check{{Kind: "max-files", Max: 8}}})
	do(t, root, first)
	do(t, root, second)
	if left := survey(t, root); len(left) > 0 {
		t.Errorf("%q is left", left)
	}
}
