package ingest

import (
	"os"
	"testing"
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
