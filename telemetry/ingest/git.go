package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// maxCommits is how far back from its tip a branch is read.
const maxCommits = 50000

// A repository runs the user's git in one folder.
type repository string

func (r repository) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", string(r)}, args...)...)
	// Inside a git hook these name the hook's repository, whatever the folder.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"}, name)
	})
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0")
	return cmd
}

func (r repository) output(ctx context.Context, args ...string) (string, error) {
	out, err := r.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return strings.TrimSpace(string(out)), err
}

// ask is output for a question that may have no answer, such as the name of an upstream.
func (r repository) ask(ctx context.Context, args ...string) string {
	if answer, err := r.output(ctx, args...); err == nil {
		return answer
	}
	return ""
}

func isRepository(project blackboard.Project) bool {
	root, found := rootOf(project.Root)
	return found && root == project.Root
}

// syncGit brings the project's commits into line with its branch.
func (im *importer) syncGit(ctx context.Context, project blackboard.Project) error {
	if !isRepository(project) {
		return nil
	}
	repo, branch := repository(project.Root), cmp.Or(im.settings.Sources.Branch, "HEAD")
	shallowFile, err := repo.output(ctx, "rev-parse", "--path-format=absolute", "--git-path", "shallow")
	if err != nil {
		return fmt.Errorf("cannot read the history of %s, which takes git 2.31 or later: %w", project.Root, err)
	}
	tip := repo.commitOf(ctx, branch)
	if tip == "" && branch != "HEAD" && ctx.Err() == nil { // the setting serves every project
		im.report.warnf("%s has no branch %q, which sources.branch names, so its HEAD counts", project.Root, branch)
		branch, tip = "HEAD", repo.commitOf(ctx, "HEAD")
	}
	if tip == "" {
		return ctx.Err() // no commits yet
	}
	im.checkBranch(ctx, repo, branch)
	shallow, _ := os.ReadFile(shallowFile) // absent in a full clone
	if len(shallow) > 0 {
		im.report.warnf("this is a shallow clone, so older commits are missing; run `git fetch --unshallow`")
	}
	depth := fmt.Sprintf("%d %s ", readerVersion, telemetry.Digest(string(shallow)))
	was := im.marks[markKey{project.ID, telemetry.SourceGit}]
	if was == depth+tip {
		return nil
	}
	fresh, gone, err := im.compare(ctx, project, tip, !strings.HasPrefix(was, depth))
	if err != nil {
		return err
	}
	// The mark is cleared first and set last, so that an interrupted import is taken up again.
	start := blackboard.NewDelivery(project, nil)
	if start.Remove, start.Source = gone, telemetry.SourceGit; strings.HasPrefix(was, depth) {
		start.State = depth
	}
	if err := im.deliver(ctx, start); err != nil {
		return err
	}
	for hashes := range slices.Chunk(fresh, eventsPerFlush) {
		events, err := repo.commits(ctx, hashes, shallow)
		if err == nil {
			err = im.deliver(ctx, blackboard.NewDelivery(project, events))
		}
		if err != nil {
			return err
		}
		for _, e := range events {
			if e.Kind.Counts() {
				im.report.Read++
			}
		}
	}
	start.Remove, start.State = nil, depth+tip
	return im.deliver(ctx, start)
}

func (r repository) commitOf(ctx context.Context, branch string) string {
	return r.ask(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", branch+"^{commit}")
}

// compare lists the hashes on the branch that are not stored, or all of them, and the stored ids that have left it.
func (im *importer) compare(ctx context.Context, project blackboard.Project, tip string, all bool) (fresh, gone []string, err error) {
	stored, err := im.board.Commits(ctx, project)
	if err != nil {
		return nil, nil, err
	}
	list, err := repository(project.Root).output(ctx, "rev-list", "--max-count="+strconv.Itoa(maxCommits), tip, "--")
	if err != nil {
		return nil, nil, fmt.Errorf("cannot list the commits of %s: %w", project.Root, err)
	}
	for hash := range strings.FieldsSeq(list) {
		if all || !stored[blackboard.GitPrefix+hash] {
			fresh = append(fresh, hash)
		}
		delete(stored, blackboard.GitPrefix+hash)
	}
	return fresh, slices.Collect(maps.Keys(stored)), nil
}

// checkBranch warns where the branch that counts is unlikely to hold all of the team's work.
func (im *importer) checkBranch(ctx context.Context, repo repository, branch string) {
	if branch == "HEAD" {
		usual := strings.TrimPrefix(repo.ask(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"), "origin/")
		current := cmp.Or(repo.ask(ctx, "symbolic-ref", "--quiet", "--short", "HEAD"), "a detached HEAD")
		if usual == "" && current != "main" && current != "master" {
			usual = repo.ask(ctx, "for-each-ref", "--count=1", "--format=%(refname:short)", "refs/heads/main", "refs/heads/master")
		}
		if usual != "" && usual != current {
			im.report.warnf("commits are counted on %s, not on the default branch %s; switch to it, or set sources.branch", current, usual)
		}
	}
	if behind := repo.ask(ctx, "rev-list", "--count", "--end-of-options", branch+".."+branch+"@{upstream}", "--"); behind != "" && behind != "0" {
		im.report.warnf("%s is behind its upstream by %s commits, which are not counted; pull first", branch, behind)
	}
}

// commits reads the named commits. Those at the edge of a shallow clone seem to add every file, so they are given none.
func (r repository) commits(ctx context.Context, hashes []string, shallow []byte) ([]telemetry.Event, error) {
	cmd := r.command(ctx, "log", "--stdin", "--no-walk=unsorted", "-z", "--name-only", "--no-renames", "--diff-merges=first-parent", "--root",
		"--no-show-signature", "--no-notes", "--no-color", "--no-ext-diff", "--no-relative", "--encoding=UTF-8", "--format=%x00%H%n%P%n%ct%n%an%n%ae%n%s%n%b")
	var complaint bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(hashes, "\n")+"\n"), &complaint
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	events, err := parseLog(out)
	_, _ = io.Copy(io.Discard, out) // so that git can end, if parsing stopped early
	if err = errors.Join(err, cmd.Wait()); err != nil {
		return nil, fmt.Errorf("git log in %s: %w: %s", r, err, strings.TrimSpace(complaint.String()))
	}
	for i, e := range events {
		if bytes.Contains(shallow, []byte(e.Commit)) {
			events[i].Files, events[i].Size = nil, 0
		}
	}
	return events, nil
}

// parseLog reads fields that end in NUL: for each commit an empty one, its header, then its paths.
func parseLog(log io.Reader) ([]telemetry.Event, error) {
	const keptFiles = 100
	var events []telemetry.Event
	fields, header := bufio.NewReader(log), false
	for {
		field, err := fields.ReadString(0)
		if errors.Is(err, io.EOF) {
			return events, nil
		} else if err != nil {
			return nil, err
		}
		switch field = strings.TrimSuffix(field, "\x00"); {
		case header:
			e, err := commitEvent(field)
			if err != nil {
				return nil, err
			}
			events = append(events, e)
		case field != "" && len(events) > 0:
			e := &events[len(events)-1]
			if e.Size++; e.Size <= keptFiles && e.Kind != telemetry.Merge {
				e.Files = append(e.Files, strings.TrimPrefix(field, "\n"))
			}
		}
		header = field == ""
	}
}
