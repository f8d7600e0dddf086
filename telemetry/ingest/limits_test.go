package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestWhatIsHeldUntilAFileEndsIsLimited(t *testing.T) {
	files := filesUnder(t, "testdata")
	const step = `{"id":"a","time":"2026-05-01T00:00:00Z","kind":"typed"}`
	files["export.jsonl"] = []byte(`{"dissonance_export":1,"conversation":"c","source":"codex","steps":[` + step + "," + step + "]}\n")
	for _, name := range []string{"claude/s1.jsonl", "codex/rollout-1.jsonl", "gemini.jsonl", "copilot.jsonl", "vscode.jsonl", "opencode.json",
		"cursor/" + cursorID + ".jsonl", "traces.jsonl", "export.jsonl"} {
		for room, want := range map[int]error{1: errTooMany, 1000: nil} {
			in := &input{Reader: bufio.NewReaderSize(bytes.NewReader(files[name]), headSize), ctx: t.Context(), path: name, keepsText: true, mostHeld: room}
			if err := in.parse(nil); !errors.Is(err, want) {
				t.Errorf("%s, with room for %d: %v", name, room, err)
			}
		}
	}
}

func TestABatchHasALimitOnItsEvents(t *testing.T) {
	batch := strings.Repeat(`{"time":"2026-05-01T00:00:00Z","kind":"note"}`+"\n", maxReceived+1)
	if _, err := DecodeEvents(t.Context(), []byte(batch)); !errors.Is(err, errTooMany) {
		t.Errorf("got %v", err)
	}
}

func TestEachRecordOfADocumentHasItsOwnLimitOnItems(t *testing.T) {
	var c cursor
	half := `{"a":[` + strings.Repeat("0,", maxItems/2) + "0]}"
	if values := c.split([]byte("[" + half + "," + half + "]")); len(values) != 2 || c.err != nil {
		t.Errorf("two records gave %d values and %v", len(values), c.err)
	}
	c.split([]byte(`{"b":[` + half + "," + half + "]}"))
	if !errors.Is(c.err, errTooWide) {
		t.Errorf("one record gave %v", c.err)
	}
}

// A boundless reader gives whatever its caller's buffer holds.
type boundless struct{}

func (boundless) Read(p []byte) (int, error) { return len(p), nil }

func TestUnpackingStopsAtAMultipleOfTheFile(t *testing.T) {
	for size, want := range map[int64]int64{100: 256 << 20, 2 << 20: 400 << 20} {
		if n, err := io.Copy(io.Discard, newUnpacking(boundless{}, size)); n != want || !errors.Is(err, errTooPacked) {
			t.Errorf("%d bytes gave %d and %v", size, n, err)
		}
	}
}
