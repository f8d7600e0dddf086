package remark

import (
	"slices"
	"strings"
	"testing"
)

// reads holds a reader to the names that it must find in each message, and to quoting exactly.
func reads(t *testing.T, read func(Message) []Remark, want map[string]string) {
	t.Helper()
	for text, names := range want {
		var got []string
		for _, r := range read(Read(text)) {
			got = append(got, r.Name)
			if r.Quote == "" || !strings.Contains(text, r.Quote) {
				t.Errorf("%q is not a part of %q", r.Quote, text)
			}
		}
		if strings.Join(got, " ") != names {
			t.Errorf("%q gives %q, want %q", text, got, names)
		}
	}
}

func TestEveryPatternCompiles(t *testing.T) {
	for _, w := range slices.Concat(failures(), outputs(), claims(), wishes(), manners()) {
		if pattern := w.fits().String(); strings.ContainsAny(pattern, "<>") && !strings.Contains(pattern, "(?:> )") {
			t.Errorf("%s uses a name that no row gives: %s", w.name, pattern)
		}
		if w.unless != nil && strings.Contains(w.unless().String(), "<") {
			t.Errorf("%s is ruled out by a name that no row gives", w.name)
		}
	}
}

func TestFailuresThatPeopleReport(t *testing.T) {
	reads(t, Message.Failures, map[string]string{
		"The linter is still unhappy":                       "lint",
		"please fix the clippy warnings":                    "lint",
		"Thanks. Lint and tests are both red now":           "lint tests",
		"`make test` doesn’t pass":                          "tests",
		"could you fix the tests?":                          "tests",
		"mypy complains about the cart":                     "types",
		"there are type errors in the cart":                 "types",
		"it does not compile":                               "build",
		"test:ci is failing":                                "tests",
		"CI is red":                                         "ci",
		"the e2e tests failed":                              "e2e",
		"look:\n```\nFAILED tests/test_cart.py::total\n```": "tests",
		"src/a.ts(3,1): error TS2304: no name":              "types",
		"los tests están fallando":                          "tests",
		"テストが落ちています":                                        "tests",
		"构建失败了":                                             "build",
		"тесты падают":                                      "tests",

		"write a failing test for the total":                  "",
		"The import should fail on an empty file":             "",
		"if the tests fail, stop":                             "",
		"make sure the build is not broken":                   "",
		"fix the test data loader so it reads CSV":            "",
		"the total fails silently when the cart is empty":     "",
		"this will cause build failures on Windows":           "",
		"a screen like this:\n│ > why are the tests failing":  "",
		"```\nprompt: the tests are failing\n```":             "",
		"如果测试失败就停下":                                           "",
		strings.Repeat("A long plan. ", 30) + "Lint failing.": "",
	})
}

func TestClaimsOfAPass(t *testing.T) {
	reads(t, Message.Claims, map[string]string{
		"Done. All 42 tests pass, and lint is clean.":         "tests lint",
		"- **Build**: succeeded":                              "build",
		"All checks passed.":                                  "ci",
		"所有测试都通过了":                                            "tests",
		"The tests should pass now.":                          "",
		"Next: make the tests pass.":                          "",
		"The new tests pass. 2 older ones are still failing.": "",
	})
}

func TestCommonWishes(t *testing.T) {
	reads(t, Message.Wishes, map[string]string{
		"Good. Could you write a regression test too?": "tests",
		"is this tested?":                                     "tests",
		"テストも追加してください":                                        "tests",
		"补充一下单元测试":                                            "tests",
		"agrega pruebas para esto":                            "tests",
		"put that on a separate branch":                       "branch",
		"why did you commit to main?":                         "branch",
		"ブランチを切ってください":                                        "branch",
		"pull the latest main first":                          "fresh-base",
		"you forgot the README":                               "docs",
		"add it to the changelog too":                         "changelog",
		"don't forget the translations":                       "translations",
		"we already have a helper for dates":                  "reuse",
		"did you run the linter?":                             "run-checks",
		"reply to each review comment":                        "answer-reviews",
		"make small commits":                                  "small-commits",
		"never push without asking":                           "ask-to-commit",
		"drop the Co-Authored-By line":                        "no-attribution",
		"don't use `any` here":                                "no-any",
		"请用中文回答":                                              "language:Chinese",
		"commit and push":                                     "",
		"no need to add tests":                                "",
		"add this note to tests/README.md":                    "",
		"add a flag to the test setup":                        "",
		"create a test account":                               "",
		"I added some tests, look at them":                    "",
		"don't create a new branch":                           "",
		"what happens when a user is on a feature branch?":    "",
		"update the changelog for the 2.1 release":            "",
		"deduplicate the rows by id":                          "",
		"the reviewer said:\n> please add tests for the cart": "",
	})
}

func TestAPreferredCommandIsWholeOrAbsent(t *testing.T) {
	long := "git clean -fdx --quiet -- web/.cache/bundler"
	for text, want := range map[string][2]string{
		"use pnpm":                               {"pnpm", ""},
		"We use uv here, not pip.":               {"uv", "pip"},
		"Run `make  check` instead of `go test`": {"make  check", "go test"},
		"don't use npm, use Bun":                 {"bun", "npm"},
		strings.Repeat("That takes an age. ", 12) + "Always use this instead: `" + long + "` and retry": {long, ""},
		"No, use this instead:\n```sh\njust fmt\n```":                                                   {"just fmt", ""},

		"No, always use this instead:\n```\nrm -rf dist\nnpx babel src\n```": {},
		"Always use this instead: `git clean -fdx --quiet -- web/…":          {},
		"always run `a` and then run `b`":                                    {},
		"never use `git stash`":                                              {},
		"run `make test`":                                                    {},
		"always run `cat list` not `cat list`":                               {},
		"always use npm ci":                                                  {},
		"continue":                                                           {},
	} {
		if p, found := Read(text).Preference(); found != (want[0] != "") || found && ([2]string{p.Use, p.Avoid} != want || !strings.Contains(text, p.Quote)) {
			t.Errorf("%q gives %+v, %v", text, p, found)
		}
	}
}

func TestPhrases(t *testing.T) {
	for text, want := range map[string]string{
		"Always log prices in cents":  "log pric!,cent pric!",
		"the price is logged":         "log pric",
		"ok, commit and push please":  "",
		"go ahead and open a PR":      "",
		"记得金额单位":                      "记得金额!,得金额单!,金额单位!",
		"ありがとうございます":                  "",
		"why use the tax table here?": "tabl tax",
	} {
		var got []string
		for _, p := range Read(text).Phrases() {
			got = append(got, p.Name+map[bool]string{true: "!"}[p.Insists])
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
}
