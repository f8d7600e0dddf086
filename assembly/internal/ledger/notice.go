package ledger

import (
	"context"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry/ingest"
)

// notice records as applied the changes that are found in the project's rules, or in the settings.
func (f *follower) notice(ctx context.Context) error {
	awaited := slices.DeleteFunc(f.changes(), func(c change) bool { return !c.measurable() || !f.applied[c.id()].time.IsZero() })
	if len(awaited) == 0 {
		return nil
	}
	files, _ := RulesFiles(ingest.WorkFolder(ctx, f.project)) // one that cannot be read shows no change, and an assembly warns of it
	for _, c := range awaited {
		found, ok := f.find(ctx, c, files)
		if !ok {
			continue
		}
		// A file or a commit may bear any date, and the change was not proposed before the window ended.
		found.time = slices.MinFunc([]time.Time{found.time, time.Now()}, time.Time.Compare)
		found.time = slices.MaxFunc([]time.Time{found.time, c.peak().Until}, time.Time.Compare).Truncate(time.Millisecond).UTC()
		if err := Apply(ctx, f.board, c.from.ID, []int{c.Number}, found.time, found.by, false); err != nil {
			return err
		}
		f.applied[c.id()] = found
	}
	return nil
}

// find dates a change from git where it is committed, and otherwise by its file.
func (f *follower) find(ctx context.Context, c change, files []RulesFile) (word, bool) {
	if c.Action == run.Tune {
		return word{time: c.peak().Until, by: "settings"}, f.silenced(c)
	}
	removal := c.Action == run.RemoveRule
	done := func(text string) bool { return holds(text, c.Change) != removal }
	if removal && slices.ContainsFunc(files, func(file RulesFile) bool { return !done(file.Text) }) {
		return word{}, false
	}
	for _, file := range files {
		// A rule is removed only from a file that had it, and a file that had it already shows nothing new.
		if done(file.Text) && c.foundIn(file.Name) == removal {
			since := ingest.HeldSince(ctx, f.project, file.Name, done)
			if since.IsZero() {
				since = file.changed
			}
			return word{time: since, by: file.Name}, true
		}
	}
	return word{}, false
}

// foundIn reports whether a file held the change's text when the run froze its evidence.
func (c change) foundIn(file string) bool {
	var texts []string
	for _, rule := range c.from.Evidence.Rules {
		if rule.File == file {
			texts = append(texts, rule.Text)
		}
	}
	return holds(strings.Join(texts, "\n"), c.Change)
}
