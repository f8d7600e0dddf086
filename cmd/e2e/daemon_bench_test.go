//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sync/errgroup"
)

// BenchmarkDaemonIdle watches a daemon for a minute, once it has held an assembly and answered a request.
func BenchmarkDaemonIdle(b *testing.B) {
	w := troubled(b, twoModels).thisWeek()
	w.Settings(noDesktop)
	d := w.startDaemon("--schedule", yearly())
	watched, err := process.NewProcess(int32(d.cmd.Process.Pid))
	if err != nil {
		b.Fatal(err)
	}
	read := func() (mebibytes, cpuSeconds float64) {
		memory, err := watched.MemoryInfo()
		times, other := watched.Times()
		if err != nil || other != nil {
			b.Fatal(err, other)
		}
		return float64(memory.RSS) / (1 << 20), times.User + times.System
	}
	time.Sleep(3 * time.Second)
	fresh, _ := read()
	d.Slot(hoursAgo(1))
	equal(b, "runs", statusesOf(d.AwaitEndings(1)), "pending")
	w.status()
	busy, _ := read()
	time.Sleep(3 * time.Second)

	_, before := read()
	for b.Loop() {
		time.Sleep(time.Minute)
	}
	used, after := read()
	b.ReportMetric(fresh, "MiB-idle")
	b.ReportMetric(busy, "MiB-as-a-run-ends")
	b.ReportMetric(used, "MiB-idle-after-it")
	b.ReportMetric(100*(after-before)/b.Elapsed().Seconds(), "%-of-a-core")
}

// loadBatch is a batch of tool calls, one in twenty of them failed. Each has the batch's name as its task.
func loadBatch(name string, size int) string {
	var lines strings.Builder
	now := time.Now().UTC().Format(time.RFC3339Nano)
	for i := range size {
		outcome := `"ok"`
		if i%20 == 0 {
			outcome = `"error","detail":"go test ./...: exit status 1"`
		}
		fmt.Fprintf(&lines, `{"id":"%s-%d","time":%q,"kind":"operation","agent":"agent-%d","model":"claude-opus-4-6","task":%[1]q,"subject":"Bash","outcome":%[5]s}`+"\n",
			name, i, now, i%6, outcome)
	}
	return lines.String()
}

// BenchmarkDaemonPosting has two clients post 200,000 events in batches of 1,000. The daemon
// is killed the moment that the last is acknowledged, and every event must be there.
func BenchmarkDaemonPosting(b *testing.B) {
	const clients, size = 2, 1000
	batches := make([]string, 200)
	for i := range batches {
		batches[i] = loadBatch(fmt.Sprint("load-", i), size)
	}
	var cpu time.Duration
	for b.Loop() {
		b.StopTimer()
		w := newWorld(b, twoModels)
		d := w.startDaemon("--schedule", yearly())
		b.StartTimer()
		var posting errgroup.Group
		var taken atomic.Int32
		for range clients {
			posting.Go(func() (err error) {
				for n := int(taken.Add(1)); n <= len(batches) && err == nil; n = int(taken.Add(1)) {
					err = d.Post("/v1/events", batches[n-1])
				}
				return err
			})
		}
		if err := posting.Wait(); err != nil {
			b.Fatal(err)
		}
		b.StopTimer()
		d.Kill()
		cpu += d.cmd.ProcessState.UserTime() + d.cmd.ProcessState.SystemTime()
		equal(b, "events stored", w.countRows("events"), len(batches)*size)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.N*len(batches)*size)/b.Elapsed().Seconds(), "events/s")
	b.ReportMetric(float64(b.N*len(batches)*size)/cpu.Seconds(), "events/cpu-s")
}

// BenchmarkDaemonKills fails if any of 50 kills loses or doubles something.
func BenchmarkDaemonKills(b *testing.B) {
	var s *siege
	for b.Loop() {
		s = besiege(b, 50)
	}
	b.ReportMetric(float64(len(s.batches)*siegeBatch), "events")
	b.ReportMetric(float64(len(s.decisions)), "decisions")
	b.ReportMetric(float64(s.countRows("runs")), "runs")
	b.ReportMetric(float64(s.midRun), "kills-mid-run")
}
