package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// eightWriters has eight processes at a time each record so many batches, and counts those acknowledged.
func (w *world) eightWriters(batches, size int) (acknowledged *atomic.Int32, all *sync.WaitGroup) {
	acknowledged, all = new(atomic.Int32), new(sync.WaitGroup)
	for writer := range 8 {
		all.Go(func() {
			for n := range batches {
				cmd := w.Command("record")
				cmd.Stdin = strings.NewReader(loadBatch(fmt.Sprint("load-", writer, "-", n), size))
				if out, err := cmd.CombinedOutput(); err != nil {
					w.t.Errorf("writer %d: %v: %s", writer, err, out)
				}
				acknowledged.Add(1)
			}
		})
	}
	return acknowledged, all
}

func TestEightWritersSeeNoLockError(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "") // so that they also create the file at once
	_, writers := w.eightWriters(3, 300)
	w.Run(0, "convene", "--no-model", "--force")
	writers.Wait()
	equal(t, "events", w.countRows("events"), 8*3*300)
	w.Exits(0, "check")
}

func TestABackupMadeUnderLoadRestores(t *testing.T) {
	t.Parallel()
	const batches, size = 4, 200
	w := troubled(t, twoModels)
	w.Exits(0, "ratify", w.Convene(0).ID, "--yes")
	show, _ := w.Exits(0, "show", "--transcript", "--json")
	retro, _ := w.Exits(0, "retro", troubledUntil, "--json")

	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	if runtime.GOOS == "windows" {
		path = strings.ReplaceAll(path, "?", "")
	}
	acknowledged, writers := w.eightWriters(batches, size)
	w.await(func() string { return "the first batch" }, func() bool { return acknowledged.Load() > 0 })
	before := int(acknowledged.Load())
	w.Exits(0, "backup", path)
	writers.Wait()
	saved := contents(t, path)
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the backup is %v, %v", info, err)
	}
	for _, taken := range []string{path, w.DB, w.Home} {
		_, errs := w.Exits(2, "backup", taken)
		mustContain(t, errs, "exists", "name a new file")
	}
	w.Exits(2, "backup", filepath.Join(w.Home, "absent", "copy.db"))
	w.Exits(2, "check", "--db", filepath.Join(w.Home, "absent.db"))
	equal(t, "the backup's folder", snapshot(t, filepath.Dir(path)), filepath.Dir(path)+"=\n"+path+"="+string(saved)+"\n")

	for _, suffix := range []string{"", "-wal", "-shm"} {
		_ = os.Remove(w.DB + suffix) // the last two may be absent
	}
	writeFile(t, w.DB, saved)
	w.Exits(0, "check")
	restored, _ := w.Exits(0, "show", "--transcript", "--json")
	equal(t, "the restored run", restored, show)
	restored, _ = w.Exits(0, "retro", troubledUntil, "--json")
	equal(t, "the restored retrospective", restored, retro)
	const loaded = "(SELECT 1 FROM events WHERE task LIKE 'load-%' GROUP BY task HAVING count(*) "
	equal(t, "batches held in part", w.countRows(loaded+"!= ?)", size), 0)
	if whole := w.countRows(loaded+"= ?)", size); whole < before {
		t.Errorf("%d batches were acknowledged before the backup, and it holds %d", before, whole)
	}
	w.Exits(0, "settle", "latest", "--package=1", "win")
	equal(t, "restored files in WAL mode", w.countRows("pragma_journal_mode WHERE journal_mode = 'wal'"), 1)
}
