package ingest

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A checkout is a folder in which a test runs git.
type checkout struct {
	testing.TB
	dir string
}

// emptyHome gives the test a home folder of its own, with no transcripts and no settings for git.
func emptyHome(t testing.TB) string {
	home := resolve(t.TempDir())
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "XDG_CONFIG_HOME": home} {
		t.Setenv(name, value)
	}
	return home
}

func newCheckout(t testing.TB, dir string) checkout {
	check(t, os.MkdirAll(dir, 0o700))
	c := checkout{t, dir}
	c.git("init", "-q", "-b", "main")
	c.git("config", "uploadpack.allowFilter", "true")
	return c
}

func (c checkout) git(args ...string) string { return c.gitAt(day(0), args...) }

func (c checkout) gitAt(at time.Time, args ...string) string {
	c.Helper()
	cmd := exec.Command("git", append([]string{"-C", c.dir, "-c", "user.name=owner", "-c", "user.email=owner@example.com"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_COMMITTER_DATE="+at.Format(time.RFC3339))
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

// day is noon, so many days after the tests' first commits.
func day(n int) time.Time { return time.Date(2026, 3, 1+n, 12, 0, 0, 0, time.UTC) }

// commit writes files, given as a path and a text each, and returns the hash. An empty text removes the file.
func (c checkout) commit(at time.Time, message string, files ...string) string {
	for i := 0; i < len(files); i += 2 {
		if path := filepath.Join(c.dir, files[i]); files[i+1] == "" {
			check(c, os.Remove(path))
		} else {
			write(c, path, []byte(files[i+1]))
		}
	}
	c.git("add", "-A")
	c.gitAt(at, "commit", "-q", "--allow-empty", "-m", message)
	return c.git("rev-parse", "HEAD")
}

func (c checkout) clone(dir string, options ...string) checkout {
	c.git(append(append([]string{"clone", "-q"}, options...), "file://"+filepath.ToSlash(c.dir), dir)...)
	return checkout{c.TB, dir}
}

func (b bench) sync() Report {
	b.Helper()
	report, err := Sync(b.Context(), b.board, b.project, b.settings)
	check(b, err)
	return report
}

func (b bench) wantsOperations(want int) {
	b.Helper()
	if got := b.retro(always()).Operations.Total; got != want {
		b.Errorf("%s has %d operations, want %d", b.project.Root, got, want)
	}
}

// calls is a Claude Code transcript of the calls with these numbers.
func calls(session, cwd string, numbers ...int) string {
	var lines []string
	for _, n := range numbers {
		lines = append(lines, fmt.Sprintf(`{"parentUuid":null,"cwd":%q,"sessionId":%q,"timestamp":"2026-03-02T10:00:%02[3]dZ","type":"assistant","uuid":"u%[3]d",`+
			`"message":{"id":"m%[3]d","model":"claude-opus-4-6","content":[{"type":"tool_use","id":"t%[3]d","name":"Bash","input":{"command":"make"}}]}}`, cwd, session, n))
	}
	return strings.Join(lines, "\n")
}

// checkpoint is the files of one copy of a conversation.
func checkpoint(dir, session, agent, transcript string) []string {
	return []string{dir + "/metadata.json", fmt.Sprintf(`{"session_id":%q,"agent":%q}`, session, agent), dir + "/full.jsonl", transcript}
}

func TestAWholeTeamFromOneClone(t *testing.T) {
	home := emptyHome(t)
	origin := newCheckout(t, filepath.Join(home, "origin"))
	origin.commit(day(0), "Start")
	origin.git("switch", "-q", "--orphan", "entire/checkpoints/v1")
	origin.commit(day(1), "Longer", checkpoint("aa/01/0", "s1", "Claude Code", calls("s1", "/their/shop", 1, 2))...)
	origin.commit(day(1), "Shorter", checkpoint("bb/02/0", "s1", "Claude Code", calls("s1", "/their/shop", 9))...)
	origin.commit(day(1), "In pieces", append(checkpoint("cc/03/0", "s2", "Claude Code", calls("s2", "/their/shop", 3)),
		"cc/03/0/full.jsonl.001", calls("s2", "/their/shop", 4), "cc/03/tasks/t3/agent-a1.jsonl", calls("s2", "/their/shop", 5))...)
	origin.commit(day(1), "No transcript", checkpoint("dd/04/0", "s3", "Other", `{"time":"2026-03-02","kind":"operation"}`)...)
	origin.git("switch", "-q", "main")
	shop := origin.clone(filepath.Join(home, "shop"), "--origin", "team/hub")
	write(t, filepath.Join(home, ".claude/projects/a/s1.jsonl"), []byte(calls("s1", shop.dir, 1, 2)))

	b := newBench(t).in(shop.dir)
	wants := func(files, operations int) {
		t.Helper()
		const warning = "1 could not be read, being in no known format (Other)"
		if report := b.sync(); report.Files != files || len(report.Warnings) != 1 || !strings.HasSuffix(report.Warnings[0], warning) {
			t.Errorf("got %+v, want %d files read", report, files)
		}
		b.wantsOperations(operations)
	}
	wants(5, 5)
	wants(0, 5)

	shop.git("switch", "-q", "--orphan", "scratch")
	shop.git("update-ref", "refs/entire/checkpoints/XG/01XG", shop.commit(day(2), "Newer", checkpoint("0", "s1", "Claude Code", calls("s1", "/their/shop", 1, 2, 6))...))
	shop.git("switch", "-q", "main")
	wants(1, 6)

	check(t, b.board.Write(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM marks WHERE source = 'entire:s2'")
		return err
	}))
	wants(1, 6)
	wants(0, 6)
}

func TestConversationsThatACloneLacksAreNotFetched(t *testing.T) {
	home := emptyHome(t)
	origin := newCheckout(t, filepath.Join(home, "origin"))
	origin.commit(day(0), "Start")
	origin.git("switch", "-q", "--orphan", "entire/checkpoints/v1")
	long := string(bytes.Repeat([]byte("\n"), 2000))
	origin.commit(day(1), "Short", checkpoint("aa/01/0", "s1", "Claude Code", calls("s1", "/x", 1))...)
	origin.commit(day(1), "Long", checkpoint("bb/02/0", "s1", "Claude Code", calls("s1", "/x", 1, 2)+long)...)
	origin.commit(day(1), "Only long", checkpoint("cc/03/0", "s2", "Claude Code", calls("s2", "/x", 3)+long)...)
	origin.git("switch", "-q", "main")
	shop := origin.clone(filepath.Join(home, "shop"), "--filter=blob:limit=1k")

	b := newBench(t).in(shop.dir)
	for range 2 {
		const want = "of the 2 conversations that Entire keeps here, 1 could not be read and 1 may be cut short"
		if report := b.sync(); len(report.Warnings) != 2 || !strings.HasPrefix(report.Warnings[1], want) {
			t.Errorf("got %+v", report)
		}
		b.wantsOperations(1)
	}
	shop.git("archive", "-o", filepath.Join(home, "all.tar"), "origin/entire/checkpoints/v1") // which fetches them
	if report := b.sync(); len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], "--filter=blob:limit=1024") {
		t.Errorf("got %+v", report)
	}
	b.wantsOperations(3)
}
