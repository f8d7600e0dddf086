package project

import (
	"maps"
	"slices"
	"time"
)

// A Revision is how one commit of the main line differs from the one before it. The first differs from nothing.
type Revision struct {
	Since time.Time `json:"since"`
	// Added and Removed are paths.
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
	// Files gives the id of the new text of each of a state's files that changed, and "" for one that went.
	Files map[string]string `json:"files,omitempty"`
	// Uncommitted is set for an edit in the working tree, which no later commit undoes.
	Uncommitted bool `json:"uncommitted,omitempty"`
}

// listedPaths is about how many paths the states of one replay may list between them.
const listedPaths = 4 << 20

// Replay makes states of revisions, which are in order of time: one wherever the files change, and one that holds at each of the ends.
// Where that would list millions of paths, only those at the ends list them afresh.
func Replay(revisions []Revision, texts map[string]string, ends []time.Time) (states States) {
	if len(revisions) == 0 {
		return nil
	}
	r := replay{texts: texts, edited: map[string]bool{}, moved: map[string]bool{}}
	vast := len(revisions[0].Added)*len(revisions) > listedPaths
	for i, revision := range revisions {
		changed := r.take(revision)
		atEnd := i == 0 || i == len(revisions)-1 || slices.ContainsFunc(ends, func(end time.Time) bool {
			return revision.Since.Before(end) && !revisions[i+1].Since.Before(end)
		})
		if atEnd || changed && !vast {
			changed = r.relist() || changed
		}
		if changed {
			states = append(states, r.State)
		}
	}
	return states
}

// A replay is a state in the making. It shares its files and paths with earlier states until they change.
type replay struct {
	State
	texts  map[string]string
	edited map[string]bool
	// moved says of each path that came or went since they were last listed whether it is there.
	moved map[string]bool
}

// take reports whether the revision changed the files.
func (r *replay) take(revision Revision) (changed bool) {
	r.Since = revision.Since
	for _, path := range revision.Added {
		r.moved[path] = true
	}
	for _, path := range revision.Removed {
		r.moved[path] = false
	}
	for path, id := range revision.Files {
		if r.edited[path] && !revision.Uncommitted {
			continue
		}
		if !changed {
			files := make(map[string]string, len(r.Files))
			maps.Copy(files, r.Files)
			r.Files, changed = files, true
		}
		r.Files[path], r.edited[path] = r.texts[id], revision.Uncommitted
		if id == "" {
			delete(r.Files, path)
		}
	}
	return changed
}

// relist reports whether any path came or went.
func (r *replay) relist() bool {
	if len(r.moved) == 0 {
		return false
	}
	paths := slices.DeleteFunc(slices.Clone(r.Paths), func(path string) bool {
		_, moved := r.moved[path]
		return moved
	})
	for path, there := range r.moved {
		if there {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	r.Paths, r.moved = paths, map[string]bool{}
	return true
}
