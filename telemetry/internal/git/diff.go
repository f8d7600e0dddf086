package git

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"dissonance/telemetry/internal/project"
	"dissonance/telemetry/internal/redact"
	"dissonance/telemetry/internal/table"
)

// Limits on the lines that are kept. Those added and those removed each have them to themselves.
const (
	linesInFile   = 500
	linesInCommit = 3000
	longestLine   = 300 // bytes
)

//go:embed data/generated-files.txt
var generatedTable string

var (
	generatedPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.Join(slices.Concat(table.Rows(generatedTable)...), "|"))
	})
	generatedMark = lazily(`(?i)^\W+(?:@generated\b|.*generated\b.*\bdo not (?:edit|modify))`)
)

func isGenerated(path string) bool { return generatedPath().MatchString(strings.ToLower(path)) }

// addLines fills in the changes that the patches list.
func (r Repository) addLines(ctx context.Context, patches []*project.Patch) error {
	return r.feed(ctx, hashesOf(patches), func(out *bufio.Reader) error { return parseDiffs(out, patches) },
		"-c", "core.bigFileThreshold=4m", "diff-tree", "--stdin", "-r", "--root", "--always", "--patch", "--unified=0", "--find-renames", "-l300",
		"--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/")
}

// parseDiffs reads, for each patch in turn, a line with its hash and then its diff.
func parseDiffs(out *bufio.Reader, patches []*project.Patch) error {
	d := diffReader{patch: &project.Patch{}, change: &project.Change{}}
	for {
		line, err := startOfLine(out)
		switch {
		case err != nil:
			d.finish()
			return err
		case len(patches) > 0 && string(line) == patches[0].Commit:
			d.finish()
			d, patches = diffReader{patch: patches[0], change: &project.Change{}}, patches[1:]
		default:
			d.read(line)
		}
	}
}

func (d *diffReader) read(line []byte) {
	switch {
	case d.inHunk && bytes.HasPrefix(line, []byte("+")):
		d.take(line[1:], &d.change.Plus, &d.change.Added, &d.added)
	case d.inHunk && bytes.HasPrefix(line, []byte("-")):
		d.take(line[1:], &d.change.Minus, &d.change.Removed, &d.removed)
	default:
		d.readHeader(string(line))
	}
}

// startOfLine reads a line, of which it gives no more than fits the buffer.
func startOfLine(out *bufio.Reader) ([]byte, error) {
	line, err := out.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		line = bytes.Clone(line)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = out.ReadSlice('\n')
	}
	return bytes.TrimRight(line, "\r\n"), err
}

// A diffReader follows one commit's diff.
type diffReader struct {
	patch  *project.Patch
	change *project.Change
	from   string
	inHunk bool
	// added and removed count the lines kept.
	added, removed int
	// whole is set where the lines are only to be judged, and so are all taken as they are.
	whole bool
}

func (d *diffReader) readHeader(line string) {
	if both, ok := strings.CutPrefix(line, "diff --git "); ok { // one path twice, unless the lines that follow say otherwise
		d.inHunk = false
		d.turnTo(strings.TrimPrefix(unquoted(both[min(len(both), len(both)/2+1):]), "b/"))
	} else if from, ok := strings.CutPrefix(line, "rename from "); ok {
		d.from = unquoted(from)
	} else if to, ok := strings.CutPrefix(line, "rename to "); ok {
		d.turnTo(unquoted(to))
		d.change.From = d.from
	} else if strings.HasPrefix(line, "Binary files ") {
		d.change.Binary = true
	} else if strings.HasPrefix(line, "@@") {
		d.inHunk = true
	}
}

func (d *diffReader) turnTo(path string) {
	d.change = &project.Change{}
	if i := slices.IndexFunc(d.patch.Changes, func(c project.Change) bool { return c.Path == path }); i >= 0 {
		d.change = &d.patch.Changes[i]
	}
}

// unquoted reads a path as git prints it.
func unquoted(path string) string {
	if plain, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return plain
	}
	return path
}

func (d *diffReader) take(line []byte, count *int, lines *[]string, kept *int) {
	if d.whole {
		*count, *lines = *count+1, append(*lines, string(line))
		return
	}
	// Redaction sees well past the cut, so that a secret is never halved and then missed.
	const margin, headLines = 2000, 3
	line = line[:min(len(line), longestLine+margin)]
	*count++
	if *count <= headLines && (d.change.Created || d.change.Deleted) && generatedMark().Match(line) {
		d.change.Generated, *lines = true, nil
	}
	if !d.change.Generated && len(*lines) < linesInFile && *kept < linesInCommit {
		*lines = append(*lines, string(line))
		*kept++
	}
}

func (d *diffReader) finish() {
	binary := len(d.patch.Changes) > 0
	for i := range d.patch.Changes {
		c := &d.patch.Changes[i]
		c.Added, c.Removed, binary = fitToKeep(c.Added), fitToKeep(c.Removed), binary && c.Binary
	}
	if binary {
		d.patch.Skipped = "it changes only binary files"
	}
}

// fitToKeep redacts lines together, since a key may span several, and cuts each.
func fitToKeep(lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	lines = strings.Split(redact.Text(strings.Join(lines, "\n")), "\n")
	for i, line := range lines {
		lines[i] = strings.ToValidUTF8(line[:min(len(line), longestLine)], "")
	}
	return lines
}
