package ingest

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/git"
	"dissonance/telemetry/internal/gitcache"
	"dissonance/telemetry/internal/project"
	"dissonance/telemetry/internal/redact"
)

// A MainLine reads a project's default branch for the follow-up, whatever is checked out and whatever has
// been imported. It stores nothing, and is not safe for use by several goroutines.
type MainLine struct {
	board   *blackboard.Board
	project blackboard.Project
	repo    git.Repository
	tip     string
	commits []git.Dated
	patches map[string]project.Patch
}

// OpenMainLine finds the branch that sources.branch names, or else the default one.
func OpenMainLine(ctx context.Context, board *blackboard.Board, of blackboard.Project, settings configs.Settings) (m *MainLine, err error) {
	m = &MainLine{board: board, project: of, patches: map[string]project.Patch{}}
	if isRepository(of) {
		if m.repo, err = git.Open(ctx, of.Root); err == nil {
			m.tip = m.repo.MainTip(ctx, settings.Sources.Branch)
		}
	}
	return m, err
}

// Tip is the line's last commit. It is empty if there is none, or the project is no repository.
func (m *MainLine) Tip() string { return m.tip }

// Outline lists the commits of a probe's span, and reads no more of them. It is nil where there is no tip.
func (m *MainLine) Outline(ctx context.Context, probe telemetry.Probe) (_ *telemetry.Line, err error) {
	if m.tip == "" {
		return nil, nil
	}
	if m.commits == nil {
		if m.commits, err = m.repo.Dates(ctx, m.tip, maxCommits); err != nil {
			return nil, err
		}
	}
	line := &telemetry.Line{}
	for _, c := range m.commits {
		line.Reaches = line.Reaches || !c.Time.Before(probe.Review.Until)
		if probe.Span().Contains(c.Time) {
			line.Hashes = append(line.Hashes, c.Hash)
		}
		if line.Start.IsZero() || c.Time.Before(line.Start) {
			line.Start = c.Time.Truncate(24 * time.Hour)
		}
	}
	slices.Sort(line.Hashes)
	return line, nil
}

// Fill adds to the outline in a probe the commits that are not stored, and the diffs and states that the probe reads.
func (m *MainLine) Fill(ctx context.Context, probe telemetry.Probe) error {
	line := probe.Line
	if line == nil {
		return nil
	}
	stored, err := m.board.Commits(ctx, m.project)
	if err != nil {
		return err
	}
	if line.Unstored, err = m.unstored(ctx, probe, stored); err != nil {
		return err
	}
	if probe.Reads().Any(detect.States) {
		if line.States, err = m.states(ctx, probe); err != nil {
			return err
		}
	}
	if !probe.Reads().Any(detect.Patches) {
		return nil
	}
	line.Patches, line.Lacking, err = m.diffs(ctx, probe)
	return err
}

// unstored also takes the first commits after the span, which show that the line had not stopped.
func (m *MainLine) unstored(ctx context.Context, probe telemetry.Probe, stored map[string]bool) (events []telemetry.Event, err error) {
	var hashes []string
	for _, c := range m.commits {
		if !stored[blackboard.GitPrefix+c.Hash] && (probe.Span().Contains(c.Time) || probe.Ending().Contains(c.Time)) {
			hashes = append(hashes, c.Hash)
		}
	}
	commits, err := m.repo.Commits(ctx, hashes)
	for _, c := range commits {
		c.ID = blackboard.GitPrefix + c.Commit
		events = append(events, c.Stored())
	}
	slices.SortFunc(events, func(a, b telemetry.Event) int { return strings.Compare(a.ID, b.ID) })
	return events, err
}

func (m *MainLine) states(ctx context.Context, probe telemetry.Probe) (project.States, error) {
	span := probe.Span()
	line, err := m.repo.Line(ctx, m.tip, span.Since, span.Until)
	for id, text := range line.Texts {
		line.Texts[id] = redact.Text(text)
	}
	var ends []time.Time
	for end := span.Since; !end.After(span.Until); end = end.Add(probe.Peak.Until.Sub(probe.Peak.Since)) {
		ends = append(ends, end)
	}
	return project.Replay(line.Revisions, line.Texts, ends), err
}

// diffs takes what the reviews have kept, and reads the rest. It reports whether the clone lacks over a tenth of the review period's.
func (m *MainLine) diffs(ctx context.Context, probe telemetry.Probe) (patches map[string]project.Patch, lacking bool, err error) {
	const atOnce = 100
	span := probe.Span()
	err = m.board.Read(ctx, func(tx *sql.Tx) error {
		patches, err = gitcache.Patches(ctx, tx, m.project.ID, span.Since, span.Until)
		return err
	})
	if err != nil {
		return nil, false, err
	}
	for hash, patch := range patches {
		if patch.Skipped != git.Lacking {
			m.patches[hash] = patch
		}
	}
	wanted := slices.DeleteFunc(slices.Clone(m.commits), func(c git.Dated) bool { return c.Merge || !span.Contains(c.Time) })
	var unread []string
	for _, c := range wanted {
		if _, known := m.patches[c.Hash]; !known {
			unread = append(unread, c.Hash)
		}
	}
	for hashes := range slices.Chunk(unread, atOnce) {
		read, err := m.repo.Patches(ctx, hashes)
		if err != nil {
			return nil, false, err
		}
		for _, patch := range read {
			m.patches[patch.Commit] = patch
		}
	}
	reviewed := slices.DeleteFunc(wanted, func(c git.Dated) bool { return !probe.Review.Contains(c.Time) })
	all := len(reviewed)
	seen := slices.DeleteFunc(reviewed, func(c git.Dated) bool { return m.patches[c.Hash].Skipped == git.Lacking })
	return m.patches, 10*len(seen) < 9*all, nil
}
