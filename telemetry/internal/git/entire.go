package git

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
)

// Checkpoints are the refs under which Entire keeps a team's conversations.
//
// A checkpoint is a folder on the branch entire/checkpoints/v1, or the tree of a ref of its own. For each
// conversation it has a folder with metadata.json and the transcript so far, as its agent wrote it.
// Subagents' transcripts are under tasks/.
type Checkpoints []struct{ ref, tree string }

// Checkpoints lists them, local and remote.
func (r Repository) Checkpoints(ctx context.Context) (Checkpoints, error) {
	list, err := r.output(ctx, "for-each-ref", "--format=%(refname) %(tree)",
		"refs/heads/entire/checkpoints/v1", "refs/remotes/**/entire/checkpoints/v1", "refs/entire/checkpoints")
	var all Checkpoints
	for line := range strings.Lines(list) {
		if ref, tree, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			all = append(all, struct{ ref, tree string }{ref, tree})
		}
	}
	return all, err
}

// A Transcript is the longest copy that the clone has of one conversation, or of one subagent's part in it.
type Transcript struct {
	// ID is Entire's for the conversation, or the name of a subagent's file.
	ID string
	// Name is where the copy is, as `git show` takes it, and Agent is Entire's name for what wrote it.
	Name, Agent string
	// Saved is when the checkpoint was made. It is zero for a subagent's file.
	Saved time.Time
	// Blobs are its pieces in order. There are none if the clone has no copy.
	Blobs []string
	// Doubtful is set if the clone lacks some copy, which may be the longest.
	Doubtful bool
	size     int64
}

// A stored is one copy of a transcript in a checkpoint.
type stored struct {
	Transcript
	metadata string
}

// Transcripts finds the transcripts in the checkpoints, in order of their ids.
func (r Repository) Transcripts(ctx context.Context, checkpoints Checkpoints, blobs *Blobs) ([]Transcript, error) {
	var trees, pairs, wanted []string
	for _, c := range checkpoints {
		trees, pairs = append(trees, c.tree), append(pairs, emptyTree(c.tree)+" "+c.tree)
	}
	listings, err := r.differences(ctx, pairs)
	if err != nil {
		return nil, err
	}
	var copies []stored
	for i, files := range listings {
		copies = append(copies, copiesIn(checkpoints[i].ref, files)...)
	}
	for _, c := range copies {
		wanted = append(append(wanted, c.Blobs...), cmp.Or(c.metadata, c.Blobs[0]))
	}
	sizes, err := r.sizes(ctx, trees, wanted)
	if err != nil {
		return nil, err
	}
	longest := map[string]Transcript{}
	for _, c := range copies {
		t, err := c.describe(ctx, blobs, sizes)
		if err != nil {
			return nil, err
		}
		longest[t.ID] = longer(longest[t.ID], t)
	}
	return slices.SortedFunc(maps.Values(longest), func(a, b Transcript) int { return cmp.Compare(a.ID, b.ID) }), nil
}

// copiesIn picks the transcripts from a ref's files, which are in order of their paths.
// One of over 50 MB goes on in full.jsonl.001 and so on, and the first versions wrote full.log.
func copiesIn(ref string, files []difference) (copies []stored) {
	metadata := map[string]string{}
	for _, file := range files {
		if dir, name := path.Split(file.path); name == "metadata.json" {
			metadata[dir] = file.after.blob
		}
	}
	for _, file := range files {
		dir, name := path.Split(file.path)
		found := Transcript{ID: file.after.blob, Name: ref + ":" + file.path, Blobs: []string{file.after.blob}}
		switch last := len(copies) - 1; {
		case name == "full.jsonl" || name == "full.log":
			copies = append(copies, stored{found, metadata[dir]})
		case strings.HasPrefix(name, "full.jsonl.") && last >= 0 && strings.HasPrefix(found.Name, copies[last].Name):
			copies[last].Blobs = append(copies[last].Blobs, file.after.blob)
		case strings.HasPrefix(name, "agent-") && strings.HasSuffix(name, ".jsonl"):
			found.ID = name
			copies = append(copies, stored{Transcript: found})
		}
	}
	return copies
}

// describe says whose copy it is, and leaves out its pieces from the first that the clone lacks.
func (c stored) describe(ctx context.Context, blobs *Blobs, sizes map[string]int64) (Transcript, error) {
	const longestMetadata = 1 << 20
	t := c.Transcript
	for i, id := range c.Blobs {
		size, present := sizes[id]
		if !present {
			t.Blobs, t.Doubtful = c.Blobs[:i], true
			break
		}
		t.size += size + 1 // so that an empty copy is longer than none
	}
	if _, present := sizes[c.metadata]; !present {
		return t, nil
	}
	metadata, err := blobs.text(ctx, c.metadata, longestMetadata)
	t.ID, t.Agent = cmp.Or(gjson.Get(metadata, "session_id").Str, t.ID), gjson.Get(metadata, "agent").Str
	t.Saved, _ = telemetry.ParseTime(gjson.Get(metadata, "created_at").Str) // one that cannot be read is not known
	return t, err
}

func longer(a, b Transcript) Transcript {
	if a.ID == "" || cmp.Or(cmp.Compare(b.size, a.size), slices.Compare(b.Blobs, a.Blobs)) > 0 {
		a, b = b, a
	}
	a.Doubtful = a.Doubtful || b.Doubtful
	return a
}
