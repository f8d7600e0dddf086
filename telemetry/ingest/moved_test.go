package ingest

import (
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// at is the same blackboard with the project around a folder.
func (b bench) at(dir string) bench {
	project, err := Locate(b.Context(), b.board, dir)
	check(b, err)
	b.project = project
	return b
}

func (b bench) execute(statement string, args ...any) {
	b.Helper()
	check(b, b.board.Write(b.Context(), func(tx *sql.Tx) error {
		_, err := tx.Exec(statement, args...)
		return err
	}))
}

// decide gives the project a run for the first slot of its schedule, and a decision on it.
func (b bench) decide(run string) {
	b.execute(`INSERT INTO runs (id, project_id, protocol, status, created, until, seed, spec, result, hash, pid, expires, due)
		VALUES (?, ?, 'assembly', 'ratified', 0, 0, 0, '{}', '{}', '', 0, 0, 1)`, run, b.project.ID)
	b.execute("INSERT INTO decisions (run_id, time, hash, decision) VALUES (?, 0, '', '{}')", run)
}

func transcriptIn(t testing.TB, home, session, cwd string, numbers ...int) string {
	return write(t, filepath.Join(home, ".claude/projects/a", session+".jsonl"), []byte(calls(session, cwd, numbers...)))
}

func link(t *testing.T, target, name string) {
	check(t, os.MkdirAll(filepath.Dir(name), 0o700))
	if err := os.Symlink(target, name); err != nil {
		t.Skip(err)
	}
}

func TestABareRepositoryAndItsWorktreesAreOneProject(t *testing.T) {
	home := emptyHome(t)
	origin := newCheckout(t, filepath.Join(home, "origin"))
	origin.commit(day(0), "Start", "AGENTS.md", "rules")
	shop := checkout{t, filepath.Join(home, "shop")}
	bare := origin.clone(filepath.Join(shop.dir, ".bare"), "--bare")
	write(t, filepath.Join(shop.dir, ".git"), []byte("gitdir: ./.bare\n"))
	shop.git("worktree", "add", "-q", "-b", "cart", "cart")
	shop.git("worktree", "add", "-q", "main", "main")
	transcriptIn(t, home, "s1", filepath.Join(shop.dir, "cart"), 1, 2)

	// An earlier release made two projects of it.
	b := newBench(t)
	for _, half := range []bench{b.in(shop.dir), b.in(bare.dir)} {
		half.decide(half.project.Name)
		_, err := b.board.Record(t.Context(), half.project, []telemetry.Event{
			{ID: "both", Time: day(0), Kind: telemetry.Operation}, {ID: half.project.Name, Time: day(0), Kind: telemetry.Operation},
		})
		check(t, err)
	}
	b = b.at(filepath.Join(shop.dir, "main"))
	same(t, []string{shop.dir, shop.dir, shop.dir, "shop"}, []string{b.project.Root, Root(shop.dir), Root(bare.dir), b.project.Name})
	same(t, 2, b.number("SELECT count(*) FROM decisions JOIN runs ON runs.id = run_id JOIN projects p ON p.id = project_id WHERE root LIKE '%shop'"))
	b.sync()
	b.wantsOperations(5)
	same(t, 1, b.retro(always()).Commits.Total)
	same(t, filepath.Join(shop.dir, "main"), WorkFolder(t.Context(), b.project))
	same(t, origin.dir, WorkFolder(t.Context(), b.at(origin.dir).project))
}

func TestAMovedProjectIsTheSameProject(t *testing.T) {
	home := emptyHome(t)
	shop, store := newCheckout(t, filepath.Join(home, "shop")), filepath.Join(home, "store")
	shop.commit(day(0), "Start")
	transcriptIn(t, home, "s1", shop.dir, 1)
	b := newBench(t).at(shop.dir)
	b.sync()
	second := shop.clone(filepath.Join(home, "second"))
	if b.at(second.dir).project.ID == b.project.ID {
		t.Error("a second clone took the project")
	}

	transcriptIn(t, home, "s2", filepath.Join(shop.dir, "web"), 2) // which is first read after the move
	check(t, os.Rename(shop.dir, store))
	other := newCheckout(t, filepath.Join(home, "other"))
	other.commit(day(0), "Another start")
	if b.at(other.dir).project.ID == b.project.ID {
		t.Error("another repository took the project")
	}
	moved := b.at(store)
	same(t, blackboard.Project{ID: b.project.ID, Root: store, Name: "store"}, moved.project)
	moved.sync()
	moved.wantsOperations(2)

	// A plain folder has no commits to be known by, and is followed through a link.
	notes, papers := filepath.Join(home, "notes"), filepath.Join(home, "papers")
	check(t, os.Mkdir(notes, 0o700))
	before := b.at(notes).project.ID
	check(t, os.Rename(notes, papers))
	link(t, papers, notes)
	same(t, before, b.at(papers).project.ID)
}

func TestDiscoveryFollowsLinksToFolders(t *testing.T) {
	home := emptyHome(t)
	shared := filepath.Join(home, "shared")
	write(t, filepath.Join(shared, "s1.jsonl"), []byte(calls("s1", home, 1)))
	link(t, shared, filepath.Join(home, ".claude/projects/a"))
	link(t, shared, filepath.Join(home, ".claude/projects/again"))
	link(t, home, filepath.Join(shared, "up"))
	b := newBench(t).in(home)
	same(t, 1, b.sync().Files)
	b.wantsOperations(1)
}

func TestARewriteThatKeepsSizeAndTimeIsRead(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("files have no time of change here")
	}
	home := emptyHome(t)
	b := newBench(t).in(home)
	for n := 1; n <= 2; n++ {
		time.Sleep(20 * time.Millisecond) // a tick of the file system's clock
		check(t, os.Chtimes(transcriptIn(t, home, "s1", home, n), day(0), day(0)))
		b.sync()
		b.wantsOperations(n)
	}
}

func TestSeveralProjectsShareOneLookForTranscripts(t *testing.T) {
	home := emptyHome(t)
	b := newBench(t)
	var projects []blackboard.Project
	for i, name := range []string{"a", "b", "unlisted"} {
		c := newCheckout(t, filepath.Join(home, name))
		c.commit(day(0), name)
		transcriptIn(t, home, name, c.dir, i)
		projects = append(projects, b.in(c.dir).project)
	}
	added := map[string]int{}
	_, err := SyncEach(t.Context(), b.board, projects[:2], b.settings, func(p blackboard.Project, report Report, err error) {
		check(t, err)
		added[p.Name] = report.Added
	})
	check(t, err)
	same(t, map[string]int{"a": 3, "b": 3}, added) // a commit, a turn and a call
	b.in(projects[1].Root).wantsOperations(1)
	b.in(projects[2].Root).wantsOperations(0)
}

func TestStoredCreditsAreCorrected(t *testing.T) {
	shop := newCheckout(t, filepath.Join(emptyHome(t), "shop"))
	stored := func(message, agent string) telemetry.Event {
		hash := shop.commit(day(0), message)
		return telemetry.Event{ID: blackboard.GitPrefix + hash, Commit: hash, Time: day(0), Kind: telemetry.Commit, Source: telemetry.SourceGit, Agent: agent, Task: "T-1"}
	}
	b := newBench(t).in(shop.dir)
	_, err := b.board.Record(t.Context(), b.project, []telemetry.Event{
		stored("Docs\n\nCo-authored-by: shop-helper[bot] <b@example.com>", "shop-helper"), stored("Mend 🤖 Generated with GPT-5.2-Codex", ""), stored("Recorded", "builder"),
	})
	check(t, err)
	b.sync()
	got := map[string]string{}
	check(t, b.board.Events(t.Context(), b.project, func(e telemetry.Event) error {
		got[e.Subject[:4]] = e.Agent + "/" + e.Model + "/" + e.Task
		return nil
	}))
	same(t, map[string]string{"Docs": "//T-1", "Mend": "codex/GPT-5.2-Codex/T-1", "Reco": "builder//T-1"}, got)
}
