package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/internal/git"
)

const (
	// entireMark is left when every checkpoint has been looked at. Its state is a digest, then the warning that is due.
	// The digest covers the transcripts' own marks, so clearing one of those is enough to have it read again.
	entireMark = "entire"
	// entirePrefix starts the mark of one transcript. Entire's id for the conversation follows.
	entirePrefix = "entire:"
	// unknownSuffix ends the state of a transcript that is in no known format.
	unknownSuffix = " unknown"
)

// syncCheckpoints imports the conversations that Entire keeps in the repository. Failing to is a warning.
func (im *importer) syncCheckpoints(ctx context.Context, project blackboard.Project, repo git.Repository) error {
	checkpoints, err := repo.Checkpoints(ctx)
	if err != nil || len(checkpoints) == 0 {
		return im.tolerate(ctx, "Entire's conversations", err)
	}
	basis := fmt.Sprint(im.versioned(""), checkpoints, repo.Stock())
	marks := im.marksUnder(project, entirePrefix)
	digest, warning, _ := strings.Cut(im.marks[markKey{project.ID, entireMark}], " ")
	if digest == telemetry.Digest(fmt.Sprint(basis, marks)) {
		im.report.Unchanged += len(marks)
	} else if warning, err = im.readCheckpoints(ctx, project, repo, checkpoints, basis); err != nil {
		return im.tolerate(ctx, "Entire's conversations", err)
	}
	if warning != "" {
		im.report.warnf("%s", warning)
	}
	return nil
}

// versioned is the state of a source whose content has this identity, as today's readers take it.
func (im *importer) versioned(identity string) string {
	return fmt.Sprintf("%d %s", readerVersion, identity)
}

// tolerate turns the failure to read something that the rest can do without into a warning.
func (im *importer) tolerate(ctx context.Context, what string, err error) error {
	if err != nil && ctx.Err() == nil {
		im.report.warnf("%s could not be read: %v", what, err)
	}
	return ctx.Err()
}

func (im *importer) marksUnder(project blackboard.Project, prefix string) map[string]string {
	marks := map[string]string{}
	for key, state := range im.marks {
		if key.project == project.ID && strings.HasPrefix(key.source, prefix) {
			marks[key.source] = state
		}
	}
	return marks
}

// readCheckpoints reads each transcript whose longest copy is not the one that was last read, and says what it could not.
func (im *importer) readCheckpoints(ctx context.Context, project blackboard.Project, repo git.Repository, checkpoints git.Checkpoints, basis string) (string, error) {
	blobs := repo.Blobs()
	defer blobs.Close()
	transcripts, err := repo.Transcripts(ctx, checkpoints, blobs)
	if err != nil {
		return "", err
	}
	marks := im.marksUnder(project, entirePrefix)
	jobs := make([]job, 0, len(transcripts))
	for _, t := range transcripts {
		j := job{path: t.Name, project: project, mark: entirePrefix + t.ID, state: im.versioned(strings.Join(t.Blobs, " "))}
		if strings.TrimSuffix(marks[j.mark], unknownSuffix) == j.state {
			im.report.Unchanged++
		} else if len(t.Blobs) > 0 {
			j.fill = func(j *job, in *input) error { return readTranscript(j, in, blobs, t) }
			jobs = append(jobs, j)
		}
	}
	if err := im.run(ctx, jobs); err != nil {
		return "", err
	}
	for _, j := range jobs {
		if j.err == nil {
			marks[j.mark] = j.state
		}
	}
	warning := unread(transcripts, marks)
	if slices.ContainsFunc(jobs, func(j job) bool { return j.err != nil }) {
		return warning, nil // it is tried again
	}
	done := blackboard.NewDelivery(project, nil)
	done.Source, done.State = entireMark, telemetry.Digest(fmt.Sprint(basis, marks))+" "+warning
	return warning, im.deliver(ctx, done)
}

// readTranscript reads a blob in the format of some harness. What a repository holds is never read as any other.
func readTranscript(j *job, in *input, blobs *git.Blobs, t git.Transcript) error {
	in.conversation, in.saved = t.ID, t.Saved
	return blobs.Stream(in.ctx, t.Blobs, func(stream io.Reader) error {
		return in.decode(stream, func() error {
			text, err := in.Peek(headSize)
			text = bytes.TrimSpace(text)
			if len(text) == 0 && errors.Is(err, io.EOF) {
				return nil
			}
			start := newHead(in.path, text)
			for _, f := range formats() {
				if f.homes != nil && f.recognises(start) {
					return in.parse(&f)
				}
			}
			j.state += unknownSuffix
			return nil
		})
	})
}

// unread says in one sentence which conversations were not read, or not to their end.
func unread(transcripts []git.Transcript, marks map[string]string) string {
	var absent, doubtful, unknown int
	agents := map[string]bool{}
	for _, t := range transcripts {
		switch {
		case len(t.Blobs) == 0:
			absent++
		case strings.HasSuffix(marks[entirePrefix+t.ID], unknownSuffix):
			unknown++
			agents[cmp.Or(telemetry.Excerpt(t.Agent, 30), "an unnamed agent")] = true
		case t.Doubtful:
			doubtful++
		}
	}
	var parts []string
	if unknown > 0 {
		parts = append(parts, fmt.Sprintf("%d could not be read, being in no known format (%s)", unknown, strings.Join(slices.Sorted(maps.Keys(agents)), ", ")))
	}
	if absent > 0 {
		parts = append(parts, fmt.Sprintf("%d could not be read", absent))
	}
	if doubtful > 0 {
		parts = append(parts, fmt.Sprintf("%d may be cut short", doubtful))
	}
	if len(parts) == 0 {
		return ""
	}
	text := fmt.Sprintf("of the %s that Entire keeps here, %s", english.Plural(len(transcripts), "conversation", ""), english.WordSeries(parts, "and"))
	if absent+doubtful > 0 {
		text += ", since this clone lacks their files; clone it again with no --filter"
	}
	return text
}
