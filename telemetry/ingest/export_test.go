package ingest

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dissonance/telemetry"
)

func (b bench) export() []byte {
	var lines bytes.Buffer
	_, err := Export(b.Context(), b.board, b.project, &lines)
	check(b, err)
	_, err = ExportText(b.Context(), b.board, b.project, &lines)
	check(b, err)
	return lines.Bytes()
}

func TestAnExportImportsToTheSameRetrospective(t *testing.T) {
	t.Run("fixtures", func(t *testing.T) { roundTrip(t, "testdata") })
	t.Run("samples", func(t *testing.T) {
		roundTrip(t, sample(t, "claude-code"), sample(t, "codex"), sample(t, "gemini-cli"), sample(t, "github-reviews"), sample(t, "otel"))
	})
}

func roundTrip(t *testing.T, sources ...string) {
	first, second := newBench(t), newBench(t)
	first.load(sources...)
	// The second redaction of this text would see more than the first.
	_, err := first.board.Record(t.Context(), first.project, []telemetry.Event{{Time: always().Since, Kind: telemetry.Note, Detail: "cookie: a=b\nand more"}})
	check(t, err)
	want, lines := first.retro(always()), first.export()
	path := write(t, filepath.Join(t.TempDir(), "export.jsonl"), lines)

	if report := second.load(path); report.Skipped > 0 || report.Added < want.Events {
		t.Errorf("importing %d events gave %+v", want.Events, report)
	}
	if diff := cmp.Diff(want, second.retro(always())) + cmp.Diff(string(lines), string(second.export())); diff != "" || len(want.Signals) == 0 {
		t.Errorf("with %d signals:\n%s", len(want.Signals), diff)
	}
	again, err := Stream(t.Context(), first.board, first.project, "standard input", bytes.NewReader(lines))
	check(t, err)
	if added := again.Added + first.load(path).Added + second.load(sources...).Added; added > 0 || !bytes.Equal(lines, first.export()) || !bytes.Equal(lines, second.export()) {
		t.Errorf("importing it beside its sources added %d events, or changed some", added)
	}
}

func TestAnExportIsCheckedAndRedactedLikeAnyFile(t *testing.T) {
	const good = `{"dissonance_export":1,"id":"a","time":"2026-05-12T09:00:00Z","kind":"note","source":"git","detail":"password=hunter2"}` + "\n"
	b := newBench(t)
	for _, c := range [][3]string{
		{`:1,`, `:2,`, "install a newer dissonance"}, {`"dissonance_export":1,`, ``, "not a line of an export"}, {`note`, `review`, `the kind "review"`},
		{`"time"`, `"when"`, "no time"}, {`"detail"`, `"input_tokens":-1,"detail"`, "out of range"},
	} {
		report := b.load(write(t, filepath.Join(t.TempDir(), "export.jsonl"), []byte(good+strings.Replace(good, c[0], c[1], 1))))
		if report.Skipped != 1 || !strings.Contains(report.Warnings[0], c[2]) {
			t.Errorf("%s for %s gave %+v", c[1], c[0], report)
		}
	}
	if got := b.listing("events"); got != "note password=[redacted]" {
		t.Errorf("got %q", got)
	}
}
