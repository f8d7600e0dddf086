package ingest

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/internal/git"
)

const (
	// maxCommits is how far back from its tip a branch is read.
	maxCommits = 50000
	// commitsVersion is part of the branch's mark. Raising it has every commit read again, and its credits corrected.
	commitsVersion = 3
)

// HeldSince returns the time of the commit from which something has held of a file's text without a break.
// It is zero if that does not hold at HEAD, or if git cannot say.
func HeldSince(ctx context.Context, project blackboard.Project, file string, holds func(text string) bool) (since time.Time) {
	if !isRepository(project) {
		return since
	}
	repo, err := git.Open(ctx, project.Root)
	if err != nil {
		return since
	}
	return repo.HeldSince(ctx, file, holds)
}

func isRepository(project blackboard.Project) bool {
	root, found := rootOf(project.Root)
	return found && root == project.Root
}

// syncRepository imports the commits of the branch that counts, and the conversations that the repository holds.
func (im *importer) syncRepository(ctx context.Context, project blackboard.Project) error {
	if !isRepository(project) {
		return nil
	}
	repo, err := git.Open(ctx, project.Root)
	if err != nil {
		return err
	}
	im.counted = (branch{repo, im.tipOf(ctx, project, repo)})
	if im.counted.tip != "" {
		err = im.syncCommits(ctx, project, repo, im.counted.tip)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	return im.syncCheckpoints(ctx, project, repo)
}

// tipOf is the last commit of the branch that counts. It is empty if there are no commits yet.
func (im *importer) tipOf(ctx context.Context, project blackboard.Project, repo git.Repository) string {
	branch := cmp.Or(im.settings.Sources.Branch, "HEAD")
	tip := repo.Tip(ctx, branch)
	if tip == "" && branch != "HEAD" && ctx.Err() == nil { // the setting serves every project
		im.report.warnf("%s has no branch %q, which sources.branch names, so its HEAD counts", project.Root, branch)
		branch, tip = "HEAD", repo.Tip(ctx, "HEAD")
	}
	if tip != "" {
		for _, doubt := range repo.Doubts(ctx, branch) {
			im.report.warnf("%s", doubt)
		}
	}
	return tip
}

// syncCommits brings the project's commits into line with the branch that ends at tip.
func (im *importer) syncCommits(ctx context.Context, project blackboard.Project, repo git.Repository, tip string) error {
	depth := fmt.Sprintf("%d %s ", commitsVersion, telemetry.Digest(fmt.Sprint(repo.Edges(), repo.Treeless(ctx))))
	was := im.marks[markKey{project.ID, telemetry.SourceGit}]
	if was == depth+tip {
		return nil
	}
	fresh, gone, err := im.compare(ctx, project, repo, tip, !strings.HasPrefix(was, depth))
	if err != nil {
		return err
	}
	// The mark is cleared first and set last, so that an interrupted import is taken up again.
	start := blackboard.NewDelivery(project, nil)
	start.Remove, start.Source = gone, telemetry.SourceGit
	if strings.HasPrefix(was, depth) {
		start.State = depth
	}
	if err := im.deliver(ctx, start); err != nil {
		return err
	}
	for hashes := range slices.Chunk(fresh, eventsPerFlush) {
		if err := im.readCommits(ctx, project, repo, hashes); err != nil {
			return err
		}
	}
	start.Remove, start.State = nil, depth+tip
	return im.deliver(ctx, start)
}

func (im *importer) readCommits(ctx context.Context, project blackboard.Project, repo git.Repository, hashes []string) error {
	commits, err := repo.Commits(ctx, hashes)
	if err != nil {
		return err
	}
	credited, err := im.credited(ctx, project, hashes)
	if err != nil {
		return err
	}
	var events []telemetry.Event
	var wrong []string // a known event is only ever completed, so these are stored anew
	for _, c := range commits {
		c.ID = blackboard.GitPrefix + c.Commit
		if was, known := credited[c.ID]; known && outdated(was, c) {
			wrong, c.Task = append(wrong, c.ID), was.Task
		}
		events = append(events, c.Event)
		if c.Kind.Counts() {
			im.report.Read++
		}
	}
	delivery := blackboard.NewDelivery(project, events)
	delivery.Remove = wrong
	return im.deliver(ctx, delivery)
}

// credited gives, by id, the agent, model and task of those of the commits that are stored with an agent.
func (im *importer) credited(ctx context.Context, project blackboard.Project, hashes []string) (map[string]telemetry.Event, error) {
	const query = "SELECT id, agent, model, task FROM events WHERE project = ? AND id IN (SELECT ? || value FROM json_each(?)) AND agent != ''"
	list, _ := json.Marshal(hashes) // strings always encode
	stored := map[string]telemetry.Event{}
	err := im.board.Read(ctx, func(tx *sql.Tx) error {
		return blackboard.Each(ctx, tx, query, []any{project.ID, blackboard.GitPrefix, string(list)}, func(rows *sql.Rows) error {
			var e telemetry.Event
			err := rows.Scan(&e.ID, &e.Agent, &e.Model, &e.Task)
			stored[e.ID] = e
			return err
		})
	})
	return stored, err
}

// outdated reports whether a stored commit took a bot for its agent, or missed a model. What another source said of it stands.
func outdated(was telemetry.Event, c git.Commit) bool {
	tookBot := slices.Contains(c.Bots, was.Agent) || slices.Contains(c.Bots, was.Model)
	return tookBot && was.Agent != c.Agent || was.Agent == c.Agent && was.Model != c.Model && strings.Contains(c.Model, was.Model)
}

// compare lists the hashes on the branch that are not stored, or all of them, and the stored ids that have left it.
func (im *importer) compare(ctx context.Context, project blackboard.Project, repo git.Repository, tip string, all bool) (fresh, gone []string, err error) {
	stored, err := im.board.Commits(ctx, project)
	if err != nil {
		return nil, nil, err
	}
	hashes, err := repo.History(ctx, tip, maxCommits)
	for _, hash := range hashes {
		if all || !stored[blackboard.GitPrefix+hash] {
			fresh = append(fresh, hash)
		}
		delete(stored, blackboard.GitPrefix+hash)
	}
	return fresh, slices.Collect(maps.Keys(stored)), err
}
