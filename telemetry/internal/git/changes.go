package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dissonance/telemetry/internal/project"
)

// mostJudged is the most bytes of a diff that is read to be judged. Each line counts as lineCost more, as it does in memory.
const mostJudged, lineCost = 128 << 20, 16

// A Differ reads changes that are to be judged and not kept, so their lines are neither cut nor redacted.
type Differ struct {
	Repository
	// Lines asks for the lines as well as the paths.
	Lines bool
	// Index is the file that a git hook was told to read in place of the usual index.
	Index string
}

// Between gives the changes from one commit to another.
func (d Differ) Between(ctx context.Context, from, to string) ([]project.Change, error) {
	return d.diff(ctx, from, to, "--")
}

// Pending gives the changes that a commit would take in. A merge has none of its own.
func (d Differ) Pending(ctx context.Context, s project.Staging) ([]project.Change, error) {
	if d.Tip(ctx, "MERGE_HEAD") != "" {
		return nil, nil
	}
	base := d.baseOf(ctx, s)
	var all []project.Change
	var errs [3]error
	if len(s.Tracked) > 0 {
		all, errs[0] = d.diff(ctx, slices.Concat([]string{base, "--"}, s.Tracked)...)
	}
	var untracked, staged []project.Change
	if len(s.Untracked) > 0 {
		untracked, errs[1] = d.untracked(ctx, s.Untracked)
	}
	if !s.Alone {
		staged, errs[2] = d.diff(ctx, slices.Concat([]string{"--cached", base, "--"}, excluding(s.Tracked))...)
	}
	return slices.Concat(all, untracked, staged), errors.Join(errs[:]...)
}

func excluding(specs []string) (excluded []string) {
	for _, spec := range specs {
		excluded = append(excluded, ":(exclude)"+spec)
	}
	return excluded
}

func (d Differ) baseOf(ctx context.Context, s project.Staging) string {
	base := d.Tip(ctx, "HEAD")
	if s.Amend {
		base = d.Tip(ctx, "HEAD^")
	}
	if s.Branch {
		base = cmp.Or(d.fork(ctx), base)
	}
	if base == "" {
		return d.ask(ctx, "hash-object", "-t", "tree", "--stdin")
	}
	return base
}

// fork is where the branch that is checked out left the default one. It is empty on the default one.
func (r Repository) fork(ctx context.Context) string {
	current := r.ask(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	usual := strings.TrimPrefix(r.ask(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"), "origin/")
	for _, name := range []string{usual, "main", "master"} {
		tips := slices.DeleteFunc([]string{r.Tip(ctx, "refs/heads/"+name), r.Tip(ctx, "refs/remotes/origin/"+name)}, func(tip string) bool { return tip == "" })
		if len(tips) > 0 && name == current {
			return ""
		} else if len(tips) > 0 {
			return r.MergeBase(ctx, "HEAD", tips...)
		}
	}
	return ""
}

// MergeBase is the last commit that one has in common with any of the others. It is empty if the clone has none.
func (r Repository) MergeBase(ctx context.Context, commit string, others ...string) string {
	return r.ask(ctx, slices.Concat([]string{"merge-base", commit}, others)...)
}

// Range lists the commits that are in to and not in from, oldest first, less merges.
func (r Repository) Range(ctx context.Context, from, to string) ([]string, error) {
	list, err := r.output(ctx, "rev-list", "--no-merges", "--reverse", from+".."+to, "--")
	return strings.Fields(list), err
}

// FileAt gives the start of a file's text in a commit, and whether the commit has the file.
func (r Repository) FileAt(ctx context.Context, commit, file string, limit int64) (text []byte, found bool, err error) {
	blob := r.ask(ctx, "rev-parse", "--verify", "--quiet", commit+":"+file)
	if commit == "" || blob == "" {
		return nil, false, nil
	}
	blobs := r.Blobs()
	defer blobs.Close()
	err = blobs.Stream(ctx, []string{blob}, func(in io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(in, limit))
		return err
	})
	return text, true, err
}

// diff runs git diff with arguments that end in "--" or pathspecs, whatever the user's settings say of its form.
func (d Differ) diff(ctx context.Context, args ...string) ([]project.Change, error) {
	patch := &project.Patch{}
	err := d.stream(ctx, slices.Concat([]string{"--raw", "-z", "--no-renames", "--no-abbrev"}, args), func(out *bufio.Reader) error {
		for {
			if _, err := out.Peek(1); err != nil {
				return err
			}
			found, err := parseDifference(out)
			if err != nil {
				return err
			}
			if len(patch.Changes) == mostPaths {
				return errTooManyPaths
			}
			patch.Changes = append(patch.Changes, project.Change{Path: found.path, Created: found.before == entry{}, Deleted: found.after == entry{}})
		}
	})
	if err != nil || len(patch.Changes) == 0 {
		return nil, err
	}
	options := []string{"--patch", "--unified=0", "--find-renames", "-l300", "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short"}
	if !d.Lines {
		options = append(options, "--diff-filter=R")
	}
	reader := diffReader{patch: patch, change: &project.Change{}, whole: true}
	err = d.stream(ctx, append(options, args...), func(out *bufio.Reader) error {
		for size := 0; size <= mostJudged; {
			line, err := startOfLine(out)
			size += len(line) + lineCost
			if err != nil {
				return err
			}
			reader.read(line)
		}
		return fmt.Errorf("the diff is over %d MB long", mostJudged>>20)
	})
	return patch.Changes, err
}

func (d Differ) stream(ctx context.Context, args []string, parse func(*bufio.Reader) error) error {
	cmd := d.command(ctx, append([]string{"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative"}, args...)...)
	if d.Index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+d.Index)
	}
	return d.parse(ctx, cmd, parse)
}

// untracked gives the files that git add would begin to track. The lines of a large one are not read.
func (d Differ) untracked(ctx context.Context, specs []string) (changes []project.Change, err error) {
	const longest = 4 << 20
	list, err := d.command(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, specs...)...).Output()
	size := 0
	for file := range strings.FieldsFuncSeq(string(list), func(r rune) bool { return r == 0 }) {
		change := project.Change{Path: file, Created: true}
		if info, err := os.Lstat(filepath.Join(d.dir, file)); d.Lines && err == nil && info.Mode().IsRegular() && info.Size() < longest && size < mostJudged {
			if text, _ := os.ReadFile(filepath.Join(d.dir, file)); !bytes.Contains(text, []byte{0}) { // git add fails on one that cannot be read
				change.Added = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
				size += len(text) + lineCost*len(change.Added)
			}
		}
		changes = append(changes, change)
	}
	return changes, cmp.Or(ctx.Err(), err)
}
