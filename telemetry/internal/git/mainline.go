package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// MainTip is the last commit of the project's main line, whatever is checked out: that of the named branch if
// there is one, or else of the default branch. Where that is only behind its copy on origin, the copy counts.
func (r Repository) MainTip(ctx context.Context, named string) string {
	if named != "" && named != "HEAD" {
		if tip := r.Tip(ctx, named); tip != "" {
			return tip
		}
	}
	names := []string{"main", "master", "trunk"}
	if r.ask(ctx, "symbolic-ref", "--quiet", "--short", "HEAD") == "master" {
		names = []string{"master"}
	}
	if usual, ok := strings.CutPrefix(r.ask(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"), "refs/remotes/origin/"); ok {
		names = append([]string{usual}, names...)
	}
	for _, name := range names {
		local, remote := r.Tip(ctx, "refs/heads/"+name), r.Tip(ctx, "refs/remotes/origin/"+name)
		if remote != "" && (local == "" || local != remote && r.ask(ctx, "merge-base", local, remote) == local) {
			return remote
		} else if local != "" {
			return local
		}
	}
	return r.Tip(ctx, "HEAD")
}

// A Dated is a commit's hash with its time.
type Dated struct {
	Hash  string
	Time  time.Time
	Merge bool
}

// Dates is [Repository.History] with each commit's time.
func (r Repository) Dates(ctx context.Context, tip string, limit int) (commits []Dated, err error) {
	list, err := r.output(ctx, "rev-list", "--timestamp", "--parents", "--max-count="+strconv.Itoa(limit), tip, "--")
	if err != nil {
		return nil, fmt.Errorf("cannot list the commits of %s: %w", r.dir, err)
	}
	for line := range strings.Lines(list) {
		if words := strings.Fields(line); len(words) >= 2 {
			seconds, _ := strconv.ParseInt(words[0], 10, 64) // a commit with no date falls before every window
			commits = append(commits, Dated{words[1], time.Unix(seconds, 0).UTC(), len(words) > 3})
		}
	}
	return commits, nil
}
