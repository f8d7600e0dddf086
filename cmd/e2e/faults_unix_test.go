//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// said runs a prepared command, requires its exit code, and returns all that it printed.
func said(t *testing.T, code int, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%s: %v, want exit code %d\n%s", cmd, err, code, out)
	}
	return string(out)
}

// cramped prepares a command line under which no file can grow past so many kilobytes.
func (w *world) cramped(kilobytes int, line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", fmt.Sprintf("ulimit -f %d; exec dissonance %s", 2*kilobytes, line))
	cmd.Dir, cmd.Env = w.Repo, w.Command().Env
	return cmd
}

func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	want := troubled(t, twoModels).Convene(0)
	events, _ := w.Exits(0, "export")
	load := w.Write("load.jsonl", loadBatch("load", 3000))

	for _, kilobytes := range []int{0, 100} {
		mustContain(t, said(t, 1, w.cramped(kilobytes, "import "+load)), w.DB, "disk that is full", "free some space")
	}
	mustContain(t, said(t, 1, w.cramped(100, "backup copy.db")), "no backup was made", "free some space")
	left, _ := os.ReadDir(w.Repo)
	equal(t, "files in the backup's folder", len(left), 1)
	after, _ := w.Exits(0, "export")
	equal(t, "the events", after, events)

	out := said(t, 1, w.cramped(1000, "convene --seed=1 "+troubledUntil))
	mustContain(t, out, "disk that is full", "dissonance resume")
	stopped := w.Run(0, "show")
	equal(t, "whether it stopped midway, and can go on", stopped.Usage.Calls > 0 && stopped.Status.Resumable(), true)
	w.Exits(0, "check")
	equal(t, "the hash once resumed", w.Run(0, "resume").Hash, want.Hash)

	imported, _ := w.Exits(0, "import", load)
	mustContain(t, imported, "Added 3,000 events")
	mustContain(t, said(t, 1, w.cramped(100, "export > ../export.jsonl")), "the export is incomplete", "free some space")
}

// unprivileged returns a way to run the command as a user whom permissions bind, and a home of that user's.
func unprivileged(t *testing.T) (home string, command func(args ...string) *exec.Cmd) {
	const nobody = 65534
	home, err := os.MkdirTemp("", "unprivileged") // a test's own folders are closed to other users
	program, other := exec.LookPath("dissonance")
	if err = errors.Join(err, other); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	var user *syscall.Credential
	if os.Geteuid() == 0 {
		data := contents(t, program)
		user, program = &syscall.Credential{Uid: nobody, Gid: nobody}, filepath.Join(home, "dissonance")
		syscall.ForkLock.RLock() // a process forked meanwhile would hold the program open for writing
		err := os.WriteFile(program, data, 0o755)
		syscall.ForkLock.RUnlock()
		if err = errors.Join(err, os.Chown(home, nobody, nobody)); err != nil {
			t.Fatal(err)
		}
	}
	return home, func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.SysProcAttr = home, &syscall.SysProcAttr{Credential: user}
		cmd.Env = []string{"HOME=" + home, "DISSONANCE_DB=" + filepath.Join(home, "data", "board.db")}
		return cmd
	}
}

func TestAReadOnlyFileOrFolderLosesNothing(t *testing.T) {
	t.Parallel()
	home, command := unprivileged(t)
	chmod := func(mode os.FileMode, pattern string) {
		paths, _ := filepath.Glob(filepath.Join(home, pattern))
		for _, path := range paths {
			if err := os.Chmod(path, mode); err != nil {
				t.Fatal(err)
			}
		}
	}
	said(t, 0, command("record", "--kind=note", "--detail=first"))

	chmod(0o500, "data")
	mustContain(t, said(t, 1, command("record", "--kind=note")), "board.db is read-only", "make it writable, with its folder")
	mustContain(t, said(t, 1, command("list", "--db=data/new.db")), "permission denied", "make the folder writable")
	chmod(0o700, "data")

	chmod(0o400, "data/board.db")
	mustContain(t, said(t, 1, command("record", "--kind=note")), "board.db is read-only", "make it writable")
	said(t, 0, command("backup", "copy.db"))
	chmod(0o400, "copy.db")
	said(t, 0, command("check", "--db=copy.db"))

	chmod(0o600, "data/board.db*")
	said(t, 0, command("record", "--kind=note", "--detail=second"))
	events := said(t, 0, command("export"))
	mustContain(t, events, "first", "second")
	equal(t, "events", strings.Count(events, `"note"`), 2)
}
