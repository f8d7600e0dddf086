package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"dissonance/telemetry/internal/project"
)

// A Line is the revisions of a project, in order of time, and by id the texts that they name, which are not redacted.
type Line struct {
	Revisions []project.Revision
	Texts     map[string]string
}

// A stop is a commit on a branch's first-parent line.
type stop struct {
	tree string
	time time.Time
}

// Line reads the first-parent line of the branch that ends at tip, from the last commit before since until until.
func (r Repository) Line(ctx context.Context, tip string, since, until time.Time) (Line, error) {
	stops, err := r.stops(ctx, tip, since, until)
	if err != nil {
		return Line{}, err
	}
	if len(stops) > 0 && r.Treeless(ctx) { // it has the files of the commit that was checked out, and perhaps no others
		stops = stops[len(stops)-1:]
	}
	line, _, err := r.follow(ctx, stops)
	return line, err
}

// stops lists the commits of a period, oldest first. One that is dated after its child takes the child's time.
func (r Repository) stops(ctx context.Context, tip string, since, until time.Time) (stops []stop, err error) {
	const mostStops = 20000
	latest, before := until, tip
	take := func(line string) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0] == "commit" {
			return
		}
		seconds, _ := strconv.ParseInt(words[1], 10, 64) // a commit with no date falls before every window
		if at := time.Unix(seconds, 0).UTC(); at.Before(latest) {
			latest = at
		}
		before = ""
		if len(words) > 2 {
			before = words[2]
		}
		if latest.Before(until) && len(stops) < mostStops {
			stops = append(stops, stop{words[0], latest})
		}
	}
	list := func(from, limit string) error {
		return r.feed(ctx, []string{from}, eachLine(take), "rev-list", "--stdin", "--first-parent", "--format=%T %ct %P", limit)
	}
	first := since.Add(time.Second - 1).Unix()
	if err = list(tip, fmt.Sprint("--max-age=", max(first, 0))); err == nil && before != "" {
		err = list(before, "--max-count=1")
	}
	slices.Reverse(stops)
	return stops, err
}

// follow goes from stop to stop, and also returns the files at the last.
func (r Repository) follow(ctx context.Context, stops []stop) (Line, map[string]document, error) {
	line := Line{Texts: map[string]string{}}
	if len(stops) == 0 {
		return line, nil, nil
	}
	var trees, pairs []string
	last := emptyTree(stops[0].tree)
	for _, s := range stops {
		trees, pairs, last = append(trees, s.tree), append(pairs, last+" "+s.tree), s.tree
	}
	steps, err := r.differences(ctx, pairs)
	if err != nil {
		return line, nil, err
	}
	w := walker{blobs: r.Blobs(), entries: map[string]entry{}, named: map[string]bool{}, documents: map[entry]document{}}
	defer w.blobs.Close()
	if w.withheld, err = r.withheld(ctx, trees); err != nil {
		return line, nil, err
	}
	for i, step := range steps {
		revision := w.advance(ctx, step, line.Texts)
		revision.Since = stops[i].time
		if len(revision.Added)+len(revision.Removed)+len(revision.Files) > 0 {
			line.Revisions = append(line.Revisions, revision)
		}
	}
	return line, w.files, ctx.Err()
}

// A walker holds the tree of one commit after another.
type walker struct {
	blobs    *Blobs
	withheld map[string]bool
	entries  map[string]entry
	// named are the paths of the standing files, and sought all those that were looked for to gather files.
	named, sought map[string]bool
	files         map[string]document
	documents     map[entry]document
}

func (w *walker) advance(ctx context.Context, step []difference, texts map[string]string) (revision project.Revision) {
	matters := false
	for _, d := range step {
		standing := kindOf(d.path) != ""
		matters = matters || standing || w.sought[d.path]
		if d.after == (entry{}) {
			revision.Removed = append(revision.Removed, d.path)
			delete(w.entries, d.path)
			delete(w.named, d.path)
			continue
		}
		if d.before == (entry{}) {
			revision.Added = append(revision.Added, d.path)
		}
		w.entries[d.path] = d.after
		if standing {
			w.named[d.path] = true
		}
	}
	if matters {
		before := w.files
		w.sought = map[string]bool{}
		w.files = gather(w.named, func(path string) (document, bool) { return w.read(ctx, path) })
		revision.Files = changedFiles(before, w.files, texts)
	}
	return revision
}

// read passes over a file that the clone lacks.
func (w *walker) read(ctx context.Context, path string) (document, bool) {
	w.sought[path] = true
	e := w.entries[path]
	doc, known := w.documents[e]
	if !known && e.isBlob() && !w.withheld[e.blob] {
		if text, err := w.blobs.text(ctx, e.blob, longestFile); err == nil && e.mode == linkMode {
			doc.link = text
		} else if err == nil {
			doc, _ = newDocument(text)
		}
		w.documents[e] = doc
	}
	return doc, doc.id != "" || doc.link != ""
}
