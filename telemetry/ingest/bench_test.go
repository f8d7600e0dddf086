package ingest

import (
	"bytes"
	"os"
	"testing"

	"github.com/tidwall/gjson"
)

// BenchmarkImport reads the folder of transcripts named by BENCH_TRANSCRIPTS: first into an
// empty blackboard, then again when nothing is new.
func BenchmarkImport(b *testing.B) {
	dir := os.Getenv("BENCH_TRANSCRIPTS")
	if dir == "" {
		b.Skip("set BENCH_TRANSCRIPTS to a folder of transcripts")
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			b.ReportMetric(float64(newBench(b).load(dir).Added), "events")
		}
	})
	b.Run("again", func(b *testing.B) {
		bench := newBench(b)
		bench.load(dir)
		for b.Loop() {
			if added := bench.load(dir).Added; added != 0 {
				b.Fatalf("added %d events", added)
			}
		}
	})
}

// BenchmarkScan takes the same fields from each line of the Claude Code samples with the cursor, and with gjson.
// A reader must know a bad line from a good one, which gjson does in a pass of its own.
func BenchmarkScan(b *testing.B) {
	var lines [][]byte
	size := 0
	for _, text := range filesUnder(b, sample(b, "claude-code")) {
		lines, size = append(lines, bytes.Split(text, []byte("\n"))...), size+len(text)
	}
	var c cursor
	var parsed claudeLine
	for name, scan := range map[string]func([]byte) bool{
		"cursor":          func(line []byte) bool { return parsed.parse(&c, line) == nil },
		"gjson":           func(line []byte) bool { return gjson.ValidBytes(line) && visit(gjson.ParseBytes(line)) },
		"gjson-unchecked": func(line []byte) bool { return visit(gjson.ParseBytes(line)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				for _, line := range lines {
					scan(line)
				}
			}
		})
	}
}

// visit goes once through each object and list that [claudeLine.parse] enters.
func visit(value gjson.Result) bool {
	value.ForEach(func(key, member gjson.Result) bool {
		entered := value.IsArray() || key.Str == "message" || key.Str == "usage" || key.Str == "content"
		return !entered || member.Type != gjson.JSON || visit(member)
	})
	return true
}
