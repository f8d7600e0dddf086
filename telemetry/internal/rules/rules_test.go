package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/project"
)

var monday = time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC)

// shop is a small project in Go and TypeScript, with the given instructions: a path, then its text.
func shop(since time.Time, instructions ...string) project.State {
	files := map[string]string{
		"Makefile":         "lint:\n\tgolangci-lint run\nfmt:\n\tgofmt -w .\ntest:\n\tgo test ./...\ngenerate:\n\tgo generate ./...\n",
		"web/package.json": `{"scripts": {"test": "vitest run"}}`,
		".gitignore":       "/reports/\nshop\n",
	}
	for pair := range slices.Chunk(instructions, 2) {
		files[pair[0]] = pair[1]
	}
	paths := append(slices.Collect(maps.Keys(files)), ".golangci.yaml", "CHANGELOG.md", "api/schema.json", "cmd/shop/main.go", "cmd/shop/cart/cart.go",
		"cmd/shop/smoke_test/run.go", "docs/guide.md", "gen/api.go", "scripts/check.sh", "web/src/app.ts")
	return project.State{Since: since, Files: files, Paths: slices.Compact(slices.Sorted(slices.Values(paths)))}
}

func readShop(instructions ...string) []Rule {
	states := project.States{shop(time.Time{}, instructions...)}
	return NewReader(states, nil, check.NewEvaluator(check.History{States: states})).Rules(monday)
}

// brief writes each check in a few words.
func brief(rules []Rule) string {
	var all []string
	for _, r := range rules {
		for _, c := range r.Checks {
			parts := slices.Concat([]string{string(c.Kind)}, c.Commands, []string{c.Before, c.Branch, c.Pattern}, c.Paths, c.With, []string{c.Only, c.Per})
			if c.ByHand {
				parts = append(parts, "by hand")
			}
			if c.Max > 0 {
				parts = append(parts, fmt.Sprint(c.Max))
			}
			all = append(all, oneLine(strings.Join(parts, " ")))
		}
	}
	return strings.Join(all, "; ")
}

func TestClearWordingGivesChecks(t *testing.T) {
	const lint, test = "run-before make lint **/*.go", "run-before make test **/*.go"
	for text, want := range map[string]string{
		"Always run `make lint` before committing.":                                                                 lint,
		"- **Before you push**, run the tests (`make test`).":                                                       "run-before make test push **/*.go",
		"Before each commit: `make lint && make test`":                                                              lint + "; " + test,
		"`make lint` must pass before every commit so that CI stays green.":                                         lint,
		"Before every commit:\n\n```sh\nmake lint  # quick\ngit add .\nmake test\n```":                              lint + "; " + test,
		"## Before committing\n\nCI fails if you skip this:\n```\n$ make lint\n```\nIf it fails:\n- run `make fmt`": lint,
		"## Pre-commit checklist\n1. Lint: `make lint`\n2. Run `make test`\n3. Run `make fmt` if needed":            lint + "; " + test,
		"```bash\nmake fmt\n\n# Before committing\nmake lint\n\nmake test\n```":                                     lint,
		"## Workflow\n1. Edit\n2. Run `make test`\n3. Commit\n4. Run `make lint`":                                   test,
		"Before committing:\n```sh\ncd web\nnpm install\nnpm test\n```":                                             "run-before cd web && npm test web/**/*.ts",
		"コミット前に `make lint` を実行すること。":                                                                               lint,
		"<important>\nRun `make lint` before committing.\n</important>":                                             lint,
		"\ufeff# Rules\r\n\r\n* Run `make lint`\r\n  before committing\r\n":                                         lint,
		"Run `make generate` after changing `api/schema.json`.":                                                     "run-before make generate api/schema.json",
		"- Schema: `api/schema.json`\n- Run `make generate` after schema changes":                                   "run-before make generate api/schema.json",
		"Run `make test` when changing smoke test code.":                                                            "run-before make test cmd/shop/smoke_test",
		"Use `gofumpt` for all Go files.":                                                                           "run-before gofumpt **/*.go",

		"Never run `git reset --hard` or `git clean -fd`.": "never-run git reset --hard git clean -fd",
		"Use pnpm, not npm.": "never-run npm",
		"Stage files by name, and never push directly to `main`.":       "never-run git push {main,master}",
		"Do not commit to master - open a pull request.":                "never-run git commit {main,master}",
		"Never use `--no-verify`.":                                      "never-run git commit --no-verify git push --no-verify",
		"## Forbidden commands\nThey lose work:\n- `git stash` - hides": "never-run git stash",
		"**Never:**\n- Force-push\n- Merge PRs":                         "never-run git push --force; never-run gh pr merge",

		"Do not modify files in `gen/`.":                    "never-edit /gen",
		"`gen/api.go` is generated; never edit it by hand.": "never-edit gen/api.go by hand",
		"Never commit `.env` or secrets.":                   "never-edit .env new",

		"Never call `os.Exit()` in `cmd/shop/cart/`.":                    `never-write \bos\.Exit\( cmd/shop/cart`,
		"In the `shop` package: use `log.Info` instead of `fmt.Print*`.": `never-write \bfmt\.Print cmd/shop/*.go`,
		"Return errors, don't panic.":                                    `never-write (?:^|[\s{;])panic\( **/*.go`,
		"No `console.log` in TypeScript files.":                          `never-write \bconsole\.log\b **/*.ts`,
		"Do not use gitlib for `reset`.\n\nIts `tree.Reset()` loses files.\n```go\n// WRONG\ntree.Reset(hard)\n// CORRECT\nrun(\"git\", \"reset\")\n```": `never-write \btree\.Reset\( **/*.go **/*.ts`,

		"When you change `api/schema.json`, update `CHANGELOG.md`.": "change-together api/schema.json /CHANGELOG.md",
		"Keep commits under 10 files.":                              "max-files 9",
		"A pull request changes at most 30 files.":                  "max-files branch 30",
	} {
		if got := brief(readShop("AGENTS.md", text)); got != want {
			t.Errorf("%q\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestNothingIsGuessed(t *testing.T) {
	for _, text := range []string{
		"Do not use the library's `reset --hard`; run `git reset --hard` in a shell instead.",
		"Do NOT use gitlib for `checkout` or `reset --hard` operations.",
		"Prefer `pnpm` to `npm`.",
		"Try to run `make lint` before committing.",
		"Run `make lint` or `make test` before committing.",
		"Run `make test` before committing risky changes.",
		"If the cart is touched, run `make test` before committing.",
		"You do not need to run `make test` before committing.",
		"The hook runs `make lint` before each commit.",
		"Run `make deploy` before committing.",
		"Run `go test <package>` before committing.",
		"Before pushing:\n```\n./scripts/check.sh --only go\n./scripts/check.sh --only web\n```",
		"Never run `git push --force` unless you are asked to.",
		"Never run `git stash` on a shared checkout.",
		"Never run bare `make`.",
		"Use `python` instead of `python3`.",
		"Don't use `fmt.Println` for diagnostics.",
		"Never use `os.Exit`.\n\nException: main.",
		"The server never calls `os.Exit`.",
		"## When releasing\n- Never run `git pull`.",
		"## Example\n- Never run `git pull`.",
		"```markdown\nNever run `git pull`.\n```",
		"<!-- Never run `git pull`. -->\n\n~~Never run `git pull`.~~",
		"## Release process\n1. Run `make test`\n2. Commit",
	} {
		if got := brief(readShop("AGENTS.md", text)); got != "" {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestRulesKeepTheirFileLineAndFolder(t *testing.T) {
	var got []string
	for _, r := range readShop(
		"CLAUDE.md", "# Shop\n\nThe shop sells hats.\n\n@docs/style.md and [more](docs/guide.md#top), `@docs/other.md`\n\n## Before every commit\n\n```sh\nmake fmt\nmake lint\n```\n",
		"docs/style.md", "Keep functions short.",
		"docs/guide.md", "Open the cart.\n\nUse the menu.\n\nNever force push.",
		"docs/other.md", "Never amend commits.",
		"web/AGENTS.md", "Run `npm test` before committing.\n\nNever run `npm publish`.",
		".cursor/rules/ts.mdc", "---\nglobs: *.{ts,tsx},web/**\n---\nNo `console.log`.",
		".claude/rules/cart.md", "---\npaths:\n  - \"cmd/**/*.go\"\n---\nNo `os.Exit`.",
		".github/instructions/go.instructions.md", "---\napplyTo: '**'\n---\n| Rule | Why |\n|-|-|\n| Never amend commits | history |",
	) {
		got = append(got, strings.TrimSpace(fmt.Sprint(r.Place(), " ", r.Block, " ", brief([]Rule{r}))))
	}
	want := []string{
		"CLAUDE.md:10 7 run-before make fmt **/*.go", "CLAUDE.md:11 7 run-before make lint **/*.go", "docs/style.md:1 1",
		"web/AGENTS.md:1 1 run-before cd web && npm test web/**/*.ts", "web/AGENTS.md:3 3",
		`.claude/rules/cart.md:5 5 never-write \bos\.Exit\b cmd/**/*.go`, `.cursor/rules/ts.mdc:4 4 never-write \bconsole\.log\b *.{ts,tsx} web/**`,
		".github/instructions/go.instructions.md:6 6 never-run git commit --amend", "docs/guide.md:5 5 never-run git push --force",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStale(t *testing.T) {
	for text, want := range map[string]string{
		"Reference `.golangci.yml` for the linters.": ".golangci.yml>.golangci.yaml",
		"- `shop/cart/orders`: the orders":           "shop/cart/orders>",
		"The cart is in `cmd/shop/cart.go`.":         "cmd/shop/cart.go>cmd/shop/cart/cart.go",
		"See [the design](docs/design.md).":          "docs/design.md>",
		"Run `make tests`.":                          "make tests>make test",
		"```sh\n./scripts/deploy.sh prod\n```":       "./scripts/deploy.sh>",
		"Run `npm run e2e`.":                         "npm run e2e>",

		"- `cart/cart.go`: the cart":                          "",
		"See `cmd/shop/<name>.go` and `cmd/shop/my_thing.go`": "",
		"See `reports/latest.md` and `web/dist/app.js`.":      "",
		"Create `docs/plan.md` first.":                        "",
		"See `src/lib.rs` in the upstream repository.":        "",
		"See `../other/README.md` and `~/.config/shop.toml`.": "",
		"It speaks `application/json`, over `net/http`.":      "",
		"Run `pnpm vitest`, `just lint` and `npm test`.":      "",
	} {
		var got []string
		for _, r := range readShop("AGENTS.md", text) {
			for _, m := range r.Stale {
				got = append(got, m.Name+">"+m.Near)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEveryWordingCompiles(t *testing.T) {
	for name := range wordings() {
		if strings.Contains(pattern(name).String(), "(?:)") {
			t.Errorf("%s names a pattern that is not above it", name)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("---\nglobs: *.go\n---\n# Before every commit\n```sh\ncd web\nmake lint # § x\n```\n- **Never:**\n  - run `a` or `` ` ``\n\n|a|b|\n|-|-|\n|Use `x.y()`, not `z.w`||\n")
	f.Add("> 1. **.env**: never commit this\n\n@AGENTS.md [a](%zz) Don't use npm (see `./x/y.go`). Keep commits under 0 files.\n#\n")
	f.Add("- a\n  # Never\n- `git pull`")
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(text, "\n")
		for _, r := range readShop("AGENTS.md", text) {
			if r.Line < 1 || r.End < r.Line || r.End > len(lines) {
				t.Fatalf("a rule is at lines %d to %d of %d", r.Line, r.End, len(lines))
			}
			for _, c := range r.Checks {
				if err := c.Validate(); err != nil {
					t.Error(err)
				}
			}
		}
		NewDemand(text, nil)
	})
}
