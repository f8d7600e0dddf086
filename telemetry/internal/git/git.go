// Package git reads a repository through the user's own git: its commits, their diffs, the files that say how
// work is done there, and the conversations that Entire keeps in it.
//
// It only reads. It never fetches, so any object may be missing, and it knows nothing of the blackboard.
package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"dissonance/telemetry"
)

// A Repository runs git in one folder.
type Repository struct {
	dir string
	// store is the folder that the repository's worktrees share.
	store string
	// edges lists the commits whose parents a shallow clone lacks.
	edges string
	// partial is set in a clone that was made with a filter.
	partial bool
}

// Open looks at the repository in dir.
func Open(ctx context.Context, dir string) (Repository, error) {
	r := Repository{dir: dir}
	var err error
	if r.store, err = r.output(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir"); err != nil {
		return r, fmt.Errorf("cannot read the history of %s, which takes git 2.31 or later: %w", dir, err)
	}
	edges, _ := os.ReadFile(filepath.Join(r.store, "shallow")) // absent in a full clone
	packs, _ := os.ReadDir(r.packs())                          // a new repository may have none
	r.edges = string(edges)
	r.partial = slices.ContainsFunc(packs, func(pack os.DirEntry) bool { return strings.HasSuffix(pack.Name(), ".promisor") })
	return r, nil
}

func (r Repository) packs() string { return filepath.Join(r.store, "objects", "pack") }

// Edges lists the commits at which a shallow clone ends. It is empty for a full one.
func (r Repository) Edges() string { return r.edges }

// Stock changes when a fetch may have brought objects that were missing.
func (r Repository) Stock() string {
	packs, _ := os.ReadDir(r.packs()) // a new repository may have none
	var names []string
	for _, pack := range packs {
		names = append(names, pack.Name())
	}
	return telemetry.Digest(strings.Join(names, " ") + r.edges)
}

func (r Repository) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", r.dir, "-c", "core.fsmonitor=false"}, args...)...)
	// Inside a git hook the first four name the hook's repository, whatever the folder.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_DIFF_OPTS"}, name)
	})
	// Versions that do not know the first are kept from fetching by the second.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_OPTIONAL_LOCKS=0")
	return cmd
}

func (r Repository) output(ctx context.Context, args ...string) (string, error) {
	out, err := r.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return strings.TrimSpace(string(out)), err
}

// ask is output for a question that may have no answer, such as the name of an upstream.
func (r Repository) ask(ctx context.Context, args ...string) string {
	if answer, err := r.output(ctx, args...); err == nil {
		return answer
	}
	return ""
}

// feed runs git on lines of input, and has parse read what it prints. With no lines it does nothing.
func (r Repository) feed(ctx context.Context, lines []string, parse func(*bufio.Reader) error, args ...string) error {
	if len(lines) == 0 {
		return nil
	}
	cmd := r.command(ctx, args...)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	return r.parse(ctx, cmd, parse)
}

// parse runs a command of git, and has parse read what it prints.
func (r Repository) parse(ctx context.Context, cmd *exec.Cmd, parse func(*bufio.Reader) error) error {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	if err = parse(bufio.NewReaderSize(out, 64<<10)); errors.Is(err, io.EOF) {
		err = nil
	} else if err != nil {
		_ = cmd.Process.Kill() // it only reads, and may have much more to print
	}
	_, _ = io.Copy(io.Discard, out) // so that git can end, if parsing stopped early
	if err = errors.Join(err, cmd.Wait()); err != nil && ctx.Err() == nil {
		return fmt.Errorf("git failed in %s: %w: %s", r.dir, err, strings.TrimSpace(complaint.String()))
	}
	return ctx.Err()
}

// field reads up to the next NUL, and gives the first megabyte. A commit's message may be of any length.
func field(out *bufio.Reader) (string, error) {
	const longest = 1 << 20
	var text strings.Builder
	for {
		part, err := out.ReadSlice(0)
		text.Write(part[:min(len(part), longest-text.Len())])
		if !errors.Is(err, bufio.ErrBufferFull) {
			return strings.TrimSuffix(text.String(), "\x00"), err
		}
	}
}
