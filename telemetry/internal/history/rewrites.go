package history

import (
	"hash/maphash"
	"slices"
	"strings"
	"time"
)

// Lately is how long after a commit another may still be put down to it.
const Lately = 3 * Day

// shortestLine is the length under which a line, such as a closing brace, could be any commit's.
const shortestLine = 10

// A Rewrite is lines that a commit removed from a file, and that another had lately added there.
type Rewrite struct {
	Of    *Commit
	Path  string
	Lines []string
}

// Rewrites gives what a commit undid of recent work in source, test and CI files. A line that it only moved or indented is left out.
func (h *History) Rewrites(c *Commit) []Rewrite {
	return Once(h, func() map[*Commit][]Rewrite {
		t := tracer{h, maphash.MakeSeed(), map[uint64]*Commit{}}
		rewrites := map[*Commit][]Rewrite{}
		// A rebase gives commits one time and hides their order, so each of those may rewrite any other.
		for rest := h.Log.All; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Time.Equal(rest[0].Time) {
				n++
			}
			for _, k := range rest[:n] {
				t.add(k)
			}
			for _, k := range rest[:n] {
				rewrites[k] = t.removed(k)
			}
			rest = rest[n:]
		}
		return rewrites
	})[c]
}

// A tracer knows which commit last added each line to each file.
type tracer struct {
	*History
	seed    maphash.Seed
	authors map[uint64]*Commit
}

func (t tracer) each(file string, lines []string, take func(key uint64, line string)) {
	if role := t.Role(file); role != Source && role != Test && role != CI {
		return
	}
	place := maphash.String(t.seed, file)
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if len(line) >= shortestLine {
			take(place^maphash.String(t.seed, line), line)
		}
	}
}

func (t tracer) add(c *Commit) {
	for _, change := range c.Patch.Changes {
		t.each(change.Path, change.Added, func(key uint64, _ string) { t.authors[key] = c })
	}
}

func (t tracer) removed(c *Commit) (rewrites []Rewrite) {
	for _, change := range c.Patch.Changes {
		t.each(change.Path, change.Removed, func(key uint64, line string) {
			author := t.authors[key]
			if author == nil || author == c || c.Time.Sub(author.Time) > Lately {
				return
			}
			i := slices.IndexFunc(rewrites, func(r Rewrite) bool { return r.Of == author && r.Path == change.Path })
			if i < 0 {
				i, rewrites = len(rewrites), append(rewrites, Rewrite{Of: author, Path: change.Path})
			}
			rewrites[i].Lines = append(rewrites[i].Lines, line)
		})
	}
	return rewrites
}

// Before gives the latest other commit that fits, of those made with c or up to some time before it. It is nil if none does.
func (l *Log) Before(c *Commit, within time.Duration, fits func(*Commit) bool) *Commit {
	for _, k := range slices.Backward(l.In(Window{c.Time.Add(-within), c.Time.Add(1)})) {
		if k != c && k.Kind != Merge && fits(k) {
			return k
		}
	}
	return nil
}

// Shares reports whether the commit changed one of the files.
func (c *Commit) Shares(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return slices.Contains(c.Files, file) })
}
