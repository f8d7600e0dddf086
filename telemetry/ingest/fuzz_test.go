package ingest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"testing"
	"unicode/utf8"

	"dissonance/telemetry"
)

// fuzzReader requires that a reader survives any bytes, and gives only events that can be stored and placed in time.
func fuzzReader(f *testing.F, reader *format, seeds string) {
	for name, text := range filesUnder(f, "testdata") {
		if matched, _ := regexp.MatchString(seeds, name); matched {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		in := &input{Reader: bufio.NewReaderSize(bytes.NewReader(text), headSize), ctx: t.Context(), path: "absent/input", keepsText: true}
		if err := in.parse(reader); err != nil {
			return
		}
		for _, e := range in.events {
			e = e.Stored()
			if e.Time.Unix() < 0 || e.Kind == "" || e.ID == "" || e.InputTokens < 0 || !utf8.ValidString(e.Detail+e.Agent+e.Subject) {
				t.Errorf("got %+v", e)
			}
		}
	})
}

func FuzzClaude(f *testing.F)      { fuzzReader(f, new(claudeFormat()), "claude") }
func FuzzCodex(f *testing.F)       { fuzzReader(f, new(codexFormat()), "codex") }
func FuzzGemini(f *testing.F)      { fuzzReader(f, new(geminiFormat()), "gemini") }
func FuzzCopilot(f *testing.F)     { fuzzReader(f, new(copilotFormat()), "copilot") }
func FuzzVSCode(f *testing.F)      { fuzzReader(f, new(vscodeFormat()), "vscode") }
func FuzzCursorAgent(f *testing.F) { fuzzReader(f, new(cursorFormat()), "cursor") }
func FuzzOpenCode(f *testing.F)    { fuzzReader(f, new(openCodeFormat()), "opencode") }
func FuzzGitHub(f *testing.F)      { fuzzReader(f, new(githubFormat()), "reviews") }
func FuzzTraces(f *testing.F)      { fuzzReader(f, new(otelFormat()), "traces|jaeger") }
func FuzzNative(f *testing.F)      { fuzzReader(f, new(nativeFormat()), "events.jsonl") }
func FuzzCSV(f *testing.F)         { fuzzReader(f, new(csvFormat()), "events.csv") }
func FuzzExport(f *testing.F)      { fuzzReader(f, new(exportFormat()), "export") }
func FuzzRecognise(f *testing.F)   { fuzzReader(f, nil, ".") }

func FuzzProse(f *testing.F) {
	f.Add("## Verdict\n**APPROVE** with notes\n")
	f.Add("16/05/2026 2:30 PM +0200")
	f.Fuzz(func(t *testing.T, text string) {
		if outcome, _ := verdictIn(text, true); !slices.Contains([]telemetry.Outcome{"", "block", "pass", "unknown"}, outcome) {
			t.Errorf("the verdict is %q", outcome)
		}
		if at, err := telemetry.ParseTime(text); err == nil && at.Year() < 1970 {
			t.Errorf("the time is %v", at)
		}
	})
}

// FuzzCursor holds the cursor to the standard library: it takes all valid JSON, and finds the same values in it.
func FuzzCursor(f *testing.F) {
	f.Add([]byte(`{"a":"x\\\"y\\","b":[1e3,{"c":null}, true],"d":{}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var c cursor
		got := map[string]json.RawMessage{}
		err := c.walk(text, func(key []byte) { got[string(key)] = json.RawMessage(c.value()) })
		var want map[string]json.RawMessage
		if json.Unmarshal(text, &want) != nil || want == nil || errors.Is(err, errTooDeep) {
			return
		}
		for key, value := range want {
			if _, plain := got[key]; err != nil || plain && len(got) == len(want) && !bytes.Equal(got[key], value) {
				t.Errorf("%q is %s, %v; want %s", key, got[key], err, value)
			}
		}
	})
}
