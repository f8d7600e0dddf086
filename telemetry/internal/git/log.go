package git

import (
	"bufio"
	"context"
	"strings"

	"dissonance/telemetry"
)

// logOf is the command that prints the commits named on its input, whatever the user's settings say.
func logOf(format string, more ...string) []string {
	return append([]string{"log", "--stdin", "--no-walk=unsorted", "-z", "--no-show-signature", "--no-notes", "--no-color",
		"--no-ext-diff", "--no-relative", "--encoding=UTF-8", "--format=" + format}, more...)
}

// Commits reads the named commits.
// Those at the edge of a shallow clone seem to add every file, so they are given none, as are all in a treeless one.
func (r Repository) Commits(ctx context.Context, hashes []string) (commits []Commit, err error) {
	var files []string
	if !r.Treeless(ctx) {
		files = []string{"--name-only", "--no-renames", "--diff-merges=first-parent", "--root"}
	}
	err = r.feed(ctx, hashes, func(out *bufio.Reader) (err error) {
		commits, err = parseLog(out)
		return err
	}, logOf("%x00%H%n%P%n%ct%n%an%n%ae%n%s%n%b", files...)...)
	for i, e := range commits {
		if strings.Contains(r.edges, e.Commit) {
			commits[i].Files, commits[i].Size = nil, 0
		}
	}
	return commits, err
}

// parseLog reads fields that end in NUL, until it fails or they end: for each commit an empty one, its header, then its paths.
func parseLog(log *bufio.Reader) (commits []Commit, err error) {
	const keptFiles = 100
	for header := false; ; {
		text, err := field(log)
		switch {
		case err != nil:
			return commits, err
		case header:
			e, err := parseCommit(text)
			if err != nil {
				return nil, err
			}
			commits = append(commits, e)
		case text != "" && len(commits) > 0:
			e := &commits[len(commits)-1]
			e.Size++
			if e.Size <= keptFiles && e.Kind != telemetry.Merge {
				e.Files = append(e.Files, strings.TrimPrefix(text, "\n"))
			}
		}
		header = text == ""
	}
}
