package git

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Tip is the hash of a branch's last commit. It is empty if there is no such branch.
func (r Repository) Tip(ctx context.Context, branch string) string {
	return r.ask(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", branch+"^{commit}")
}

// Doubts says why a branch is unlikely to hold all of the team's work.
func (r Repository) Doubts(ctx context.Context, branch string) (doubts []string) {
	if branch == "HEAD" {
		usual := strings.TrimPrefix(r.ask(ctx, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD"), "origin/")
		current := cmp.Or(r.ask(ctx, "symbolic-ref", "--quiet", "--short", "HEAD"), "a detached HEAD")
		if usual == "" && current != "main" && current != "master" {
			usual = r.ask(ctx, "for-each-ref", "--count=1", "--format=%(refname:short)", "refs/heads/main", "refs/heads/master")
		}
		if usual != "" && usual != current {
			doubts = append(doubts, fmt.Sprintf("commits are counted on %s, not on the default branch %s; switch to it, or set sources.branch", current, usual))
		}
	}
	if behind := r.ask(ctx, "rev-list", "--count", "--end-of-options", branch+".."+branch+"@{upstream}", "--"); behind != "" && behind != "0" {
		doubts = append(doubts, fmt.Sprintf("%s is behind its upstream by %s commits, which are not counted; pull first", branch, behind))
	}
	if r.edges != "" {
		doubts = append(doubts, "this is a shallow clone, so older commits are missing; run `git fetch --unshallow`")
	}
	if filter := r.filter(ctx); filter != "" {
		doubts = append(doubts, fmt.Sprintf("this clone was made with --filter=%s, so it does not show all that its commits changed; clone it again with no filter", filter))
	}
	return doubts
}

// Treeless reports whether the clone was made without the lists of its commits' files.
func (r Repository) Treeless(ctx context.Context) bool {
	return strings.Contains(r.filter(ctx), "tree:")
}

func (r Repository) filter(ctx context.Context) string {
	if !r.partial {
		return ""
	}
	setting, _, _ := strings.Cut(r.ask(ctx, "config", "--get-regexp", `^remote\..*\.partialclonefilter$`), "\n")
	_, filter, _ := strings.Cut(setting, " ")
	return filter
}

// History lists the hashes of a commit and those before it, newest first, up to a limit.
func (r Repository) History(ctx context.Context, tip string, limit int) ([]string, error) {
	list, err := r.output(ctx, "rev-list", "--max-count="+strconv.Itoa(limit), tip, "--")
	if err != nil {
		return nil, fmt.Errorf("cannot list the commits of %s: %w", r.dir, err)
	}
	return strings.Fields(list), nil
}

// Has reports which of some commits the repository has.
func (r Repository) Has(ctx context.Context, hashes []string) (map[string]bool, error) {
	has := map[string]bool{}
	err := r.feed(ctx, hashes, eachLine(func(line string) { has[line] = true }), "rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
	return has, err
}

// HeldSince returns the time of the commit from which something has held of a file's text without a break.
// It is zero if that does not hold at HEAD, or if git cannot say.
func (r Repository) HeldSince(ctx context.Context, file string, holds func(text string) bool) (since time.Time) {
	for line := range strings.Lines(r.ask(ctx, "log", "--first-parent", "--no-show-signature", "--max-count=200", "--format=%H %ct", "--", file)) {
		hash, stamp, _ := strings.Cut(strings.TrimSpace(line), " ")
		seconds, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil || !holds(r.ask(ctx, "cat-file", "blob", hash+":"+file)) {
			break
		}
		since = time.Unix(seconds, 0).UTC()
	}
	return since
}
