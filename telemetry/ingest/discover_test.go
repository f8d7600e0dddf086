package ingest

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"dissonance/configs"
)

func TestDiscoveryGivesEachTranscriptToItsProject(t *testing.T) {
	home := resolve(t.TempDir())
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "XDG_CONFIG_HOME": home} {
		t.Setenv(name, value)
	}
	shop, tree, other := filepath.Join(home, "shop"), filepath.Join(home, "tree"), filepath.Join(home, "other")
	git := func(args ...string) {
		out, err := exec.Command("git", append([]string{"-c", "user.name=owner", "-c", "user.email=owner@example.com"}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	git("init", "-q", shop)
	git("-C", shop, "commit", "-q", "--allow-empty", "-m", "Start")
	git("-C", shop, "worktree", "add", "-q", tree)
	fixtures := filesUnder(t, "testdata")
	from := func(fixture, cwd string) []byte {
		return bytes.ReplaceAll(fixtures[fixture], []byte("/src/shop"), []byte(filepath.ToSlash(cwd)))
	}
	packer, err := zstd.NewWriter(nil)
	check(t, err)
	inTree := write(t, filepath.Join(home, ".claude/projects/a/s1.jsonl"), from("claude/s1.jsonl", tree))
	write(t, filepath.Join(home, ".config/claude/projects/b/agent-b1.jsonl"), from("claude/agent-b1.jsonl", other))
	own := write(t, filepath.Join(home, ".claude/projects/c/own.jsonl"), from("claude/s1/subagents/agent-c1.jsonl", filepath.Join(shop, "dissonance-call-1")))
	write(t, filepath.Join(home, ".codex/archived_sessions/rollout-1.jsonl.zst"), packer.EncodeAll(from("codex/rollout-1.jsonl", filepath.Join(shop, "gone/sub")), nil))
	write(t, filepath.Join(home, ".codex/sessions/2026/rollout-2.jsonl"), from("codex/rollout-2.jsonl", "/tmp/dissonance-call-2/x"))
	write(t, filepath.Join(home, ".gemini/tmp/x/chats/session-1.jsonl"),
		bytes.Replace(fixtures["gemini.jsonl"], []byte(`"0"`), fmt.Appendf(nil, `"%x"`, sha256.Sum256([]byte(shop))), 1))

	b := newBench(t).in(shop)
	wants := func(b bench, operations int) {
		t.Helper()
		if got := b.retro(always()).Operations.Total; got != operations {
			t.Errorf("%s has %d operations, want %d", b.project.Name, got, operations)
		}
	}
	const claude, codex, gemini = 9, 7, 2
	_, err = Sync(t.Context(), b.board, b.project, b.settings)
	check(t, err)
	wants(b, claude+codex+gemini)
	wants(b.in(other), 0)
	report, err := Discover(t.Context(), b.board, b.project, b.settings)
	check(t, err)
	if report.Files != 1 || report.Unchanged != 3 {
		t.Errorf("got %+v", report)
	}
	wants(b.in(other), 1)
	if added := b.load(own).Added; added != 0 {
		t.Errorf("the product's own call gave %d events", added)
	}

	// A transcript stays with its repository when its worktree goes, and what it gave outlives it.
	git("-C", shop, "worktree", "remove", tree)
	write(t, inTree, from("claude/agent-b1.jsonl", tree))
	for range 2 {
		_, err = Sync(t.Context(), b.board, b.project, b.settings)
		check(t, err)
		wants(b, claude+codex+gemini+1)
		check(t, os.RemoveAll(inTree))
	}
}

func TestAnotherFrameworksBlackboard(t *testing.T) {
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "crew.db"))
	check(t, err)
	_, err = db.Exec(`CREATE TABLE log (at DATETIME, who TEXT, said TEXT);
		INSERT INTO log VALUES ('2026-05-12 09:00:00', 'checker', 'BLOCK'), (1778580000.5, NULL, 'approved'), ('soon', '', '')`)
	check(t, err)
	check(t, db.Close())
	path := filepath.Join(dir, "crew #1 100%.db")
	check(t, os.Rename(filepath.Join(dir, "crew.db"), path))
	before := filesUnder(t, dir)

	b := newBench(t)
	for query, complaint := range map[string]string{
		"": "needs a query", "SELECT who FROM log": "must give time and kind",
		"DELETE FROM log RETURNING at AS time, 'note' AS kind": "readonly",
	} {
		b.settings.Sources.SQLite = nil
		if query != "" {
			b.settings.Sources.SQLite = []configs.SQLiteSource{{Path: path, Query: query}}
		}
		if _, err := Import(t.Context(), b.board, b.project, b.settings, []string{path}); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%q gave %v", query, err)
		}
	}
	b.settings.Sources.SQLite = []configs.SQLiteSource{{Path: path, Query: "SELECT at AS time, 'verdict' AS kind, who AS agent, said AS outcome FROM log"}}
	if report := b.load(path); report.Skipped != 1 || b.listing("events") != "verdict checker block\nverdict pass" {
		t.Errorf("got %+v and\n%s", report, b.listing("events"))
	}
	if after := filesUnder(t, dir); len(after) != 1 || !bytes.Equal(after[filepath.Base(path)], before[filepath.Base(path)]) {
		t.Error("the database was changed")
	}
}
