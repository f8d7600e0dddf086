package git

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/project"
	"dissonance/telemetry/internal/redact"
)

// Limits on a patch. A commit past either of the first two is passed over.
const (
	mostChanges = 1000
	mostBytes   = 32 << 20 // of its files, before and after
	longestBody = 8000
)

// Lacking is why a patch is passed over that a later fetch may complete.
const Lacking = "the clone lacks some of its files"

// Patches reads the named commits, which are not merges, in order.
func (r Repository) Patches(ctx context.Context, hashes []string) ([]project.Patch, error) {
	patches, parents, err := r.messages(ctx, hashes)
	if err != nil {
		return nil, err
	}
	var wanted []*project.Patch
	treeless := r.Treeless(ctx)
	for i := range patches {
		if p := &patches[i]; treeless || strings.Contains(r.edges, p.Commit) {
			p.Skipped = Lacking
		} else {
			wanted = append(wanted, p)
		}
	}
	if err := r.addPaths(ctx, wanted, parents); err != nil {
		return nil, err
	}
	return patches, r.addLines(ctx, slices.DeleteFunc(wanted, func(p *project.Patch) bool { return p.Skipped != "" }))
}

func hashesOf(patches []*project.Patch) (hashes []string) {
	for _, p := range patches {
		hashes = append(hashes, p.Commit)
	}
	return hashes
}

func (r Repository) messages(ctx context.Context, hashes []string) (patches []project.Patch, parents []string, err error) {
	err = r.feed(ctx, hashes, func(out *bufio.Reader) error {
		for {
			text, err := field(out)
			if err != nil {
				return err
			}
			header, body, _ := strings.Cut(text, "\n")
			hash, parent, _ := strings.Cut(header, " ")
			patches = append(patches, project.Patch{Commit: hash, Body: redact.Lines(withoutTrailers(body), longestBody)})
			parents = append(parents, strings.Fields(parent)...)
		}
	}, logOf("%H %P%n%b")...)
	return patches, parents, err
}

// addPaths lists each patch's changes, and marks those whose lines are not to be read.
func (r Repository) addPaths(ctx context.Context, patches []*project.Patch, parents []string) error {
	commits, err := r.differences(ctx, hashesOf(patches))
	if err != nil {
		return err
	}
	var blobs []string
	for _, files := range commits {
		if len(files) <= mostChanges {
			blobs = append(blobs, blobsOf(files)...)
		}
	}
	sizes, err := r.sizes(ctx, append(hashesOf(patches), parents...), blobs)
	for i, files := range commits {
		patches[i].Skipped = reasonToSkip(files, sizes)
		for _, d := range files[:min(len(files), mostChanges)] {
			patches[i].Changes = append(patches[i].Changes,
				project.Change{Path: d.path, Created: d.before == entry{}, Deleted: d.after == entry{}, Generated: isGenerated(d.path)})
		}
	}
	return err
}

func blobsOf(files []difference) (blobs []string) {
	for _, d := range files {
		for _, e := range [...]entry{d.before, d.after} {
			if e.isBlob() {
				blobs = append(blobs, e.blob)
			}
		}
	}
	return blobs
}

func reasonToSkip(files []difference, sizes map[string]int64) string {
	if len(files) > mostChanges {
		return fmt.Sprintf("it changes %d files, over the limit of %d", len(files), mostChanges)
	}
	var total int64
	for _, blob := range blobsOf(files) {
		size, present := sizes[blob]
		total += size
		if !present {
			return Lacking
		}
	}
	if total > mostBytes {
		return fmt.Sprintf("its files come to %d MB, over the limit of %d", total>>20, mostBytes>>20)
	}
	return ""
}
