package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dissonance/configs"
	"dissonance/telemetry"
)

// listing is the events behind a figure, one a line, with the fields that readers decide.
func (b bench) listing(figure string) string {
	x, err := b.board.Explain(b.Context(), b.project, always(), b.settings, figure, 0)
	check(b, err)
	var lines []string
	for _, e := range x.Events {
		line := fmt.Sprint(e.Kind, " ", e.Agent, " ", e.Model, " ", e.Subject, " ", e.Outcome, " ", e.Detail)
		if e.Kind == telemetry.Turn {
			line += fmt.Sprint(" ", e.InputTokens, "/", e.OutputTokens)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

func TestReaders(t *testing.T) {
	shared := newBench(t)
	for _, c := range []struct{ path, figure, want string }{
		{"claude", "operations", `
operation claude-code claude-opus-4-6 Bash rejected use pnpm
operation claude-code claude-opus-4-6 Edit rejected use pnpm
operation claude-code claude-opus-4-6 Bash error Error: no lockfile ` + "\uFFFD" + `
operation claude-code claude-opus-4-6 Task ok
operation claude-code claude-opus-4-6 Task ok
operation reviewer claude-opus-4-6 Read
operation claude-code claude-opus-4-6 Edit ok
operation claude-code claude-opus-4-6 Agent ok
operation claude-code claude-opus-4-6 Skill
operation reviewer claude-opus-4-6 Grep ok
operation Explore claude-haiku-4-5 Glob`},
		{"claude", "converged", `
verdict reviewer pass Verdict: APPROVE
verdict reviewer block The total ignores the discount.
verdict reviewer pass Review Result: PASS`},
		{"claude", "deliberations", "operation claude-code claude-opus-4-6 Skill"},
		{"claude", "skipped", "skipped s1.jsonl:12 it is not valid JSON"},
		{"codex", "events", `
operation codex gpt-5.4 shell error no such table
turn codex gpt-5.4 100/10
operation codex gpt-5.5 shell ok
operation codex gpt-5.5 shell error tests failed
operation codex gpt-5.5 shell rejected keep the old API
operation codex gpt-5.5 shell
operation codex gpt-5.5 shell error bad syntax
operation codex gpt-5.5 web_search ok
turn codex gpt-5.5 100/10
verdict review gpt-5.5 block [P1] Rounds twice
operation codex gpt-5.4 shell ok`},
		{"gemini.jsonl", "events", `
operation gemini-cli gemini-2.5-pro shell rejected ask first
operation gemini-cli gemini-2.5-pro ls error Path must be absolute
turn gemini-cli gemini-2.5-pro 50/7`},
		{"reviews.json", "verdicts", "verdict lint-bot block Needs a test\nverdict lint-bot pass Needs a test"},
		{"traces.jsonl", "events", "turn clerk gpt-4.1 70/0\noperation clerk gpt-4.1 pay error card declined\nverdict accuracy block"},
		{"jaeger.json", "events", "operation scout lookup error"},
		{"events.jsonl", "events", "verdict pass\ncommit builder fix: totals\nturn qwen3:8b 1200/0"},
		{"events.csv", "events", "operation builder error\nturn builder 1200/0"},
	} {
		b := shared.in(c.path)
		b.load(filepath.Join("testdata", c.path))
		if diff := cmp.Diff(strings.TrimSpace(c.want), b.listing(c.figure)); diff != "" {
			t.Errorf("%s, %s:\n%s", c.path, c.figure, diff)
		}
	}
}

func filesUnder(t testing.TB, dir string) map[string][]byte {
	files := map[string][]byte{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	return files
}

func write(t testing.TB, path string, text []byte) string {
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

// TestAnyWayOfImportingGivesTheSameRetrospective imports files in a random order as they grow by random
// numbers of bytes, then whole, then cut short again.
func TestAnyWayOfImportingGivesTheSameRetrospective(t *testing.T) {
	t.Run("fixtures", func(t *testing.T) { importInPieces(t, "testdata", 12) })
	for _, dir := range []string{"claude-code", "codex", "gemini-cli"} {
		t.Run(dir, func(t *testing.T) { importInPieces(t, sample(t, dir), 1) })
	}
}

func importInPieces(t *testing.T, source string, rounds uint64) {
	clean := newBench(t)
	clean.load(source)
	want, wantEvents, files := clean.retro(always()), clean.listing("events"), filesUnder(t, source)
	for seed := range rounds {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		b := clean.in(dir)
		var steps []string
		for _, name := range slices.Sorted(maps.Keys(files)) {
			write(t, filepath.Join(dir, name), files[name])
			if !strings.HasSuffix(name, sidecarSuffix) {
				steps = append(steps, name, name, name, name)
			}
		}
		random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		grown, visits := map[string]int{}, map[string]int{}
		for _, name := range steps {
			text := files[name]
			visits[name]++
			switch visits[name] {
			case 3:
				grown[name] = len(text)
			case 4:
				grown[name] = random.IntN(len(text))
			default:
				grown[name] += random.IntN(len(text) - grown[name])
			}
			text = text[:grown[name]]
			if strings.HasSuffix(name, ".csv") && visits[name] == 4 { // half a row stands until it grows
				text = text[:bytes.LastIndexByte(text, '\n')+1]
			}
			// The start of a file may be in no format yet, which is bad input and no more.
			_, err := Import(t.Context(), b.board, b.project, b.settings, []string{write(t, filepath.Join(dir, name), text)})
			if _, bad := errors.AsType[*configs.InputError](err); !bad || visits[name] == 3 {
				check(t, err)
			}
		}
		if diff := cmp.Diff(wantEvents, b.listing("events")) + cmp.Diff(want, b.retro(always())); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
	}
}

func TestATableImportedAtEveryByteGivesEachRowOnce(t *testing.T) {
	// The third row passes through the text of the first, the fourth through a shorter id, and the last has no line end.
	const table = "kind,time,id,detail\nnote,2026-05-12,,a\r\nturn,2026-05-12 09:30\nnote,2026-05-12,,ab\nnote,2026-05-13,n12,\"é,\"\"c\"\nnote,2026-05-14"
	b, path := newBench(t), filepath.Join(t.TempDir(), "events.csv")
	for n := len("kind,time,id,detail\n"); n <= len(table); n++ {
		_, err := Import(t.Context(), b.board, b.project, b.settings, []string{write(t, path, []byte(table[:n]))})
		if _, bad := errors.AsType[*configs.InputError](err); !bad {
			check(t, err)
		}
	}
	// Another table under the same name takes nothing away.
	b.load(write(t, path, []byte("kind,time\n\n\n\n\nnote,2026-05-15 10:00")))
	got := strings.Split(b.listing("events"), "\n")
	slices.Sort(got)
	if diff := cmp.Diff([]string{"note", "note", "note a", "note ab", `note é,"c`, "turn 0/0"}, got); diff != "" || b.listing("skipped") != "" {
		t.Errorf("%sskipped: %s", diff, b.listing("skipped"))
	}
}

func TestResultInAnotherFileCompletesItsCall(t *testing.T) {
	call := `{"parentUuid":null,"type":"assistant","timestamp":"2026-05-12T09:00:00Z","message":{"content":[{"type":"tool_use","id":"t1","name":"Bash"}]}}`
	result := `{"parentUuid":null,"type":"user","timestamp":"2026-05-13T09:00:00Z","message":{"content":[{"type":"tool_result","tool_use_id":"t1","is_error":true,"content":"boom"}]}}`
	for _, order := range [][]string{{call, result}, {result, call}} {
		b := newBench(t)
		for _, line := range order {
			b.load(write(t, filepath.Join(t.TempDir(), "s.jsonl"), []byte(line)))
		}
		if got := b.listing("events"); got != "operation claude-code Bash error boom" {
			t.Errorf("got %q", got)
		}
	}
}

func TestVerdictsInProse(t *testing.T) {
	for text, want := range map[string]telemetry.Outcome{
		"**Verdict: REQUEST CHANGES**": "block", "Verdict: APPROVE WITH SUGGESTIONS": "pass", "Review Result: PASS": "pass", "**APPROVED**": "pass",
		"## Final Verdict\n\n✅ **Approve** - ready": "pass", "- **Verdict**: REQUEST_CHANGES (2 issues)": "block", "Verdict: NOT APPROVED": "block",
		"**Status:** Failed": "block", "Verdict: it depends": "unknown", "Verdict: APPROVE / REQUEST CHANGES": "unknown",
		"Verdict: APPROVE\nVerdict: BLOCK": "unknown", "Verdict: passable at best": "unknown",
		"All tests pass, and I approve of the style.": "", "**Summary**": "", "The verdict parser is in verdict.go": "",
	} {
		if got, _ := verdictIn(text, true); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
	if got, _ := verdictIn("Result: PASS\n**DONE**", false); got != "" {
		t.Errorf("a test run by an agent that does not review gave %q", got)
	}
}

// endless is a line that never ends.
type endless struct{ served int }

func (e *endless) Read(p []byte) (int, error) {
	e.served += copy(p, bytes.Repeat([]byte("a"), len(p)))
	return len(p), nil
}

func TestLimits(t *testing.T) {
	for _, f := range []format{nativeFormat(), csvFormat()} {
		source := &endless{}
		in := &input{Reader: bufio.NewReaderSize(io.MultiReader(strings.NewReader("time,kind\n"), source), 1<<20), ctx: t.Context()}
		if err := f.read(in); !errors.Is(err, errTooLong) || source.served > maxLine+4<<20 {
			t.Errorf("got %v after %d bytes", err, source.served)
		}
	}
	deep := `{"time":"2026-05-12","kind":"note","x":` + strings.Repeat("[", 1e6) + "\n" + `{"time":"2026-05-12","kind":"note"}`
	report := newBench(t).load(write(t, filepath.Join(t.TempDir(), "deep.jsonl"), []byte(deep)))
	if report.Added != 1 || !strings.Contains(report.Warnings[0], "deep.jsonl:1: skipped: it is nested deeper than the limit of 200") {
		t.Errorf("got %+v", report)
	}
}
