package shell

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
)

// shown gives the commands that do work, each after its folder.
func shown(commands []Command) string {
	var all []string
	for _, c := range slices.DeleteFunc(commands, Command.Idle) {
		all = append(all, strings.TrimPrefix(c.Dir+": ", ": ")+c.String())
	}
	return strings.Join(all, "; ")
}

func TestParseGivesEachCommandOneSpellingAndItsFolder(t *testing.T) {
	for line, want := range map[string]string{
		"mise lint 2>&1 | tail -5":                                  "mise run lint",
		"npm test; npm t; npm run -s test; npm --silent run test":   "npm run test; npm run test; npm run test; npm run test",
		"pnpm --filter web test; pnpm install":                      "pnpm run test --filter=web; pnpm install",
		"CI=1 timeout 60 env A=b uv run --with x python3 -m pytest": "pytest",
		"npx -y prettier@3 --write .; ./node_modules/.bin/tsc":      "prettier --write .; tsc",
		"mise exec go@1 -- go vet":                                  "go vet",
		"cd web && (cd ../api; make) && make -C docs html":          "api: make; web/docs: make html",
		"git -C /tmp/x -c user.name=a commit -m 'a b'":              "/tmp/x: git commit -m a b",
		`bash -lc "cd web && yarn lint"; go test`:                   "web: yarn run lint; go test",
		"bash scripts/check.sh; ./scripts/check.sh":                 "scripts/check.sh; scripts/check.sh",
		`D=$(mktemp -d); cd "$D/x" && git init`:                     "mktemp -d; " + Unknown + ": git init",
		`cd web; cd "$(git rev-parse --show-toplevel)"; make`:       "web: git rev-parse --show-toplevel; make",
		"pushd web; make; popd; make":                               "web: make; make",
		"for d in a b; do go test ./$d; done":                       "go test ./…",
		`echo "git commit" # git push`:                              "",
		"git commit -m \"$(cat <<'EOF'\nrun make\nEOF\n)\"":         "git commit -m …",
		"make && git commit -m \"$(cat <<'EOF'\ncut sho":            "make; git commit -m …",
		`make && git commit -m "cut sho`:                            "make; git commit -m cut sho",
	} {
		if got := shown(Parse(line, "")); got != want {
			t.Errorf("%s\n gives %s\n want  %s", line, got, want)
		}
	}
}

func TestParseTellsWhatTheLastCommandWaitsFor(t *testing.T) {
	for line, want := range map[string]string{
		"a && b && c":         "[0 1] true",
		"a; b":                "[] false",
		"a || true; b":        "[] false",
		"a | tail && b":       "[0 1] false",
		"(a && b) && c":       "[0 1] true",
		"set -e\na\nb":        "[0 1] true",
		"if a; then b; fi":    "[0] false",
		"a || exit 1; b; c":   "[0] false",
		"! a && b":            "[] false",
		"sh -c 'a && b' && c": "[0 1] true",
	} {
		commands := Parse(line, "")
		if got := fmt.Sprint(commands[len(commands)-1].Gates, commands[0].Decides); got != want {
			t.Errorf("%s gives %s, want %s", line, got, want)
		}
	}
}

func TestParseSeesWrites(t *testing.T) {
	var got []string
	for _, c := range Parse("cd x; sed -i '' -e s/a/b/ -e s/c/d/ a.go; sed -n 1p b.go; cat > c.go <<E\nE\nmake 2>/dev/null | tee ../d; cp e f; git mv g h; > i", "") {
		got = append(got, c.Writes...)
	}
	if want := []string{"x/a.go", "x/c.go", "d", "x/f"}; !slices.Equal(got, want) {
		t.Errorf("it writes %q, want %q", got, want)
	}
}

func TestFits(t *testing.T) {
	for _, row := range []struct {
		line, pattern string
		want          bool
	}{
		{"git -C . push origin x -f", "git push --force", true},
		{"git push --force-with-lease", "git push --force", false},
		{"git commit -anm x", "git commit --no-verify", true},
		{"git commit -m --no-verify", "git commit --no-verify", false},
		{"git merge-base a b", "git merge", false},
		{"git log merge", "git merge", false},
		{"rm -fr x", "rm -r -f", true},
		{"go test -race", "go test -c", false},
		{"npx jest", "npx", true},
		{"npx jest", "jest", true},
		{"jest", "npx jest", false},
		{"python3 -m pip install x", "pip install", true},
		{"uv pip install x", "pip install", false},
		{"git commit", "HUSKY=0 git commit", false},
		{"env HUSKY=0 git commit -m x", "HUSKY=0 git commit", true},
		{"git commit", "git -c core.hooksPath=x commit", false},
		{"git -C a status", "git -C", true},
		{"make", "make -j", false},
		{"gh -R a/b pr merge", "gh pr merge", true},
		{"npm t -- x", "npm test", true},
	} {
		if got := Parse(row.line, "")[0].Fits(Parse(row.pattern, "")[0]); got != row.want {
			t.Errorf("%s fits %s: %v", row.line, row.pattern, got)
		}
	}
}

func TestJoinBuildsACommandWholeOrNotAtAll(t *testing.T) {
	if got, _ := Join("git", "grep", "-e", "--dry-run", "--", "it's $HOME.go"); got != `git grep -e --dry-run -- 'it'\''s $HOME.go'` {
		t.Error(got)
	}
	for _, word := range []string{"x`touch y`.go", "a\nb", "\x1b[2J", "\u202e", "\xff", Unknown, strings.Repeat("a", 400)} {
		if got, ok := Join("cat", word); ok || got != "" {
			t.Errorf("%q gives %q", word, got)
		}
	}
}

func FuzzJoin(f *testing.F) {
	f.Add("a=b", "it's ~ $(x) *")
	f.Fuzz(func(t *testing.T, program, argument string) {
		if line, ok := Join(program, argument); ok {
			if words, err := shell.Fields(line, nil); err != nil || !slices.Equal(words, []string{program, argument}) {
				t.Errorf("%s reads back as %q, %v", line, words, err)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, line := range []string{"cd a && A=1 sh -ec 'npm -s t | tee x' || exit 1", `x="$(pwd)"; git -C $x commit -m "a`, "sudo -- env; bash -o '' -c", "make -C; pnpm -r"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for i, c := range Parse(line, "") {
			if len(c.Words) == 0 || !c.Fits(c) || slices.ContainsFunc(c.Gates, func(gate int) bool { return gate >= i }) {
				t.Errorf("command %d is %+v", i, c)
			}
		}
	})
}
