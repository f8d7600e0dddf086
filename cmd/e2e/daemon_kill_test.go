//go:build unix

package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

const siegeBatch = 100

// A siege kills a daemon again and again while it takes events, holds assemblies and records decisions.
type siege struct {
	*world
	db *sql.DB
	// batches and decisions are those that were acknowledged: the tasks' names, and each run's verdict.
	batches   []string
	decisions map[string]string
	midRun    int
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	besiege(t, 3)
}

func besiege(t testing.TB, kills int) *siege {
	w := troubled(t, twoModels).thisWeek()
	w.Settings(noDesktop)
	w.Ollama.Script(func(c chat) string {
		time.Sleep(10 * time.Millisecond)
		return c.Reply()
	})
	s, random := &siege{world: w, db: w.SQL(), decisions: map[string]string{}}, rand.New(rand.NewPCG(9, 50))
	w.Repo = filepath.Dir(w.Write("load/README.md", ""))
	for round := range kills {
		s.addTroubledProject(fmt.Sprint("shop-", round))
		d := w.startDaemon("--schedule=@every 1s", "--no-register")
		ctx, stop := context.WithCancel(context.Background())
		var load sync.WaitGroup
		load.Go(func() { s.post(ctx, d, round) })
		load.Go(func() { s.decide(ctx, d) })
		time.Sleep(time.Duration(random.Int64N(int64(2 * time.Second))))
		d.Kill()
		stop()
		load.Wait()
		s.midRun += min(1, w.countRows("runs WHERE status IN ('queued', 'running')"))
		w.execSQL("DELETE FROM schedules WHERE project_id IN (SELECT project_id FROM runs WHERE status = 'quiet')")
	}
	d := w.startDaemon("--schedule=@every 1s", "--no-register")
	for n := 1; n <= kills; n++ {
		w.await(func() string { return fmt.Sprintf("the recommendation of project %d:\n%s", n, d.AwaitLog("")) }, func() bool {
			return w.countRows("projects WHERE id IN (SELECT project_id FROM runs WHERE status IN ('pending', 'ratified', 'rejected'))") >= n
		})
	}
	d.Stop()
	s.audit(kills)
	return s
}

// addTroubledProject schedules a copy of the shop. Nothing more happens in it, so it is owed one assembly.
func (s *siege) addTroubledProject(name string) {
	root := filepath.Dir(s.Write(name+"/README.md", ""))
	s.Exits(0, "projects", "add", root)
	other := *s.world
	other.Repo = root
	other.troubledWeek("claude-opus-4-6").thisWeek()
}

func (s *siege) post(ctx context.Context, d *runningDaemon, round int) {
	for n := 0; ctx.Err() == nil; n++ {
		name := fmt.Sprintf("load-%d-%d", round, n)
		if err := d.Post("/v1/events?project="+s.Repo, loadBatch(name, siegeBatch)); err == nil {
			s.batches = append(s.batches, name)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (s *siege) decide(ctx context.Context, d *runningDaemon) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		var id string
		if err := s.db.QueryRow("SELECT id FROM runs WHERE status = 'pending'").Scan(&id); err != nil {
			continue
		}
		action, body, verdict := "/ratify", `{"packages": [1]}`, "ratified"
		if len(s.decisions)%2 == 1 {
			action, body, verdict = "/reject", `{"reason": "not now"}`, "rejected"
		}
		if err := d.Post("/v1/runs/"+id+action, body); err == nil {
			s.decisions[id] = verdict
		}
	}
}

func (s *siege) audit(projects int) {
	for _, name := range s.batches {
		var stored int
		err := s.db.QueryRow("SELECT count(*) FROM events WHERE project = (SELECT id FROM projects WHERE root = ?) AND task = ? AND task != '' AND (kind = 'commit' OR kind = 'operation' AND outcome != 'rejected')",
			s.Repo, name).Scan(&stored)
		if err != nil || stored != siegeBatch {
			s.t.Errorf("the acknowledged batch %s has %d events (%v)", name, stored, err)
		}
	}
	for id, verdict := range s.decisions {
		equal(s.t, "the decision on "+id, string(s.Run(0, "show", id).Decision.Verdict), verdict)
	}
	equal(s.t, "batches stored in part", s.countRows("(SELECT 1 FROM events WHERE task LIKE 'load-%' GROUP BY task HAVING count(*) != ?)", siegeBatch), 0)
	equal(s.t, "runs that seated a model", s.countRows("runs WHERE seated"), projects)
	equal(s.t, "slots with two runs", s.countRows("(SELECT 1 FROM runs GROUP BY project_id, due HAVING count(*) > 1)"), 0)
	equal(s.t, "runs that failed", s.countRows("runs WHERE status IN ('failed', 'seat-unfilled')"), 0)
	equal(s.t, "faults in the file", s.countRows("pragma_integrity_check WHERE integrity_check != 'ok'"), 0)
}

func (w *world) countRows(from string, args ...any) (n int) {
	w.t.Helper()
	db := w.SQL()
	defer db.Close()
	if err := db.QueryRow("SELECT count(*) FROM "+from, args...).Scan(&n); err != nil {
		w.t.Fatal(err)
	}
	return n
}
