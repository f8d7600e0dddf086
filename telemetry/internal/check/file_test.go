package check

import (
	"reflect"
	"strings"
	"testing"
)

const handWritten = "\ufeff# Ours.\r\n[[check]] # the first\r\nid = 'lint'\r\nkind = 'run-before'\r\ncommands = [\r\n  'make lint', # fast\r\n]\r\n" +
	"rule = '''\r\n[[check]]\r\n'''\r\n\r\n# Why we pin it.\r\n[[check]]\r\nid = 'pin'\r\nkind = 'never-edit'\r\npaths = ['go.sum']\r\n"

func everyKind() map[string]Check {
	return map[string]Check{
		"`a`, `b` and `c` must have passed since the last edit to `*.go`, before `git push`.": {Kind: RunBefore, Commands: []string{"a", "b", "c"}, Paths: []string{"*.go"}, Before: BeforePush},
		"Never run `git commit` on `main`; use `git switch -c`.":                              {Kind: NeverRun, Commands: []string{"git commit"}, Branch: "main", Instead: "git switch -c", Mode: Block},
		"Never change existing files in `db/`.":                                               {Kind: NeverEdit, Paths: []string{"db/"}, Only: OnlyExisting, Rule: "Say \"no\".\nIt's final."},
		"Never add a line that fits `` `x` `` to any file (but not `*.md`).":                  {Kind: NeverWrite, Pattern: "`x`", Except: []string{"*.md"}},
		"A change to `*.go` comes with a change to `*_test.go` in its folder.":                {Kind: ChangeTogether, Paths: []string{"*.go"}, With: []string{"*_test.go"}, SameFolder: true},
		"A commit changes at most 40 files, not counting `*.lock`.":                           {Kind: MaxFiles, Max: 40, Except: []string{"*.lock"}},
		"A branch changes at most 1 file.":                                                    {Kind: MaxFiles, Max: 1, Per: PerBranch},
	}
}

func TestAddAndRemoveLeaveTheRestAsItWas(t *testing.T) {
	for sentence, c := range everyKind() {
		if c.String() != sentence {
			t.Errorf("it says %s, want %s", c, sentence)
		}
		added, err := Add([]byte(handWritten), c, c)
		held, _ := Parse(added)
		if err != nil || len(held) != 3 || !reflect.DeepEqual(held[2], c.WithID()) {
			t.Fatalf("%v, %+v in\n%s", err, held, added)
		}
		if left, err := Remove(added, c.WithID().ID); string(left) != handWritten {
			t.Errorf("%v: %q is left", err, left)
		}
	}
	left, err := Remove([]byte(handWritten), "lint")
	if want := "\ufeff# Ours.\r\n" + "\r\n# Why we pin it.\r\n[[check]]\r\nid = 'pin'\r\nkind = 'never-edit'\r\npaths = ['go.sum']\r\n"; string(left) != want {
		t.Errorf("%v: %q is left", err, left)
	}
	if _, err := Remove([]byte("check = [{id = 'a', kind = 'max-files', max = 1}]"), "a"); err == nil {
		t.Error("an inline table was said to be removed")
	}
}

func TestAnIDFollowsFromWhatIsHeld(t *testing.T) {
	a := Check{Kind: RunBefore, Commands: []string{"a", "b"}}
	b := Check{Kind: RunBefore, Commands: []string{"b", "a"}, Before: BeforeCommit, Mode: Block, Rule: "Run both."}
	if c := (Check{Kind: RunBefore, Commands: a.Commands, Before: BeforePush}); a.WithID().ID != b.WithID().ID || a.Fingerprint() == c.Fingerprint() {
		t.Error(a.Fingerprint(), b.Fingerprint(), c.Fingerprint())
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for fields, want := range map[string]string{
		"kind = 'run-after'":                                          "choose from run-before",
		"kind = 'run-before'\ncommand = 'x'":                          `line 3: "check.command" is unknown`,
		"kind = 'run-before'\ncommands = 'x'":                         "line 3: give a list",
		"kind = 'run-before'\nmax = 3":                                "run-before needs commands. Also, run-before has no use for max",
		"kind = 'run-before'\ncommands = ['make \"']":                 "is not shell",
		"kind = 'run-before'\ncommands = ['cd x']":                    "runs nothing",
		"kind = 'run-before'\ncommands = ['make $X']":                 "write it out",
		"kind = 'never-run'\ncommands = ['a | b']":                    "one by one",
		"kind = 'never-edit'\npaths = ['[a']":                         "is no glob",
		"kind = 'never-edit'\npaths = ['../a']":                       "leaves the project",
		"kind = 'never-write'\npattern = '(?<!a)b'":                   "under unless",
		"kind = 'max-files'\nmax = -1":                                "1 or more",
		"kind = 'max-files'\nmax = 1\nmode = 'deny'":                  `choose "warn" or "block"`,
		"kind = 'max-files'\nmax = 1\nid = '../x'":                    "letters, digits",
		"kind = 'max-files'\nmax = 1\nrule = \"\\u001b[2J\"":          "cannot be shown",
		"kind='max-files'\nmax=1\n[[check]]\nkind='max-files'\nmax=1": "checks 1 and 2 are both",
		strings.Repeat("#\n", LongestFile):                            "over 256 KiB",
	} {
		if _, err := Parse([]byte("[[check]]\n" + fields)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\ngives %v, want %s", fields, err, want)
		}
	}
}

func TestGlobsAreReadAsInGitignore(t *testing.T) {
	for glob, files := range map[string][2]string{
		"*.go": {"a/b.go", "/tmp/b.go"}, "/*.go": {"b.go", "a/b.go"}, "gen/": {"a/gen/b", "agen/b"}, "./a/b": {"a/b/c", "x/a/b"},
		"a/**/*.{js,ts}": {"a/b.ts", "b/a/b.ts"}, Literal("[id].ts"): {"[id].ts", "a/[id].ts"},
	} {
		if c := (Check{Paths: []string{glob}}); !c.Covers(files[0]) || c.Covers(files[1]) {
			t.Errorf("%s should fit %s and not %s", glob, files[0], files[1])
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(handWritten)
	f.Add("[[check]]\nkind='never-write'\npattern='a{2}'\n[[ \"check\" ]]\nkind='never-run'\ncommands=['npx']")
	f.Fuzz(func(t *testing.T, text string) {
		held, _ := Parse([]byte(text))
		for _, c := range held {
			NewEvaluator(sampleHistory()).Occasions(c)
			written, err := Add(nil, c)
			if again, _ := Parse(written); err != nil || len(again) != 1 || again[0].Fingerprint() != c.Fingerprint() {
				t.Errorf("%+v is written as %s, %v", c, written, err)
			}
			if left, err := Remove([]byte(text), c.ID); err == nil && len(left) >= len(text) {
				t.Errorf("%q is left", left)
			}
		}
	})
}
