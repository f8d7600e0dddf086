package ledger

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/checks"
	"dissonance/telemetry/ingest"
)

// notice records as applied the changes that are found in the project's rules, or in the settings.
func (f *follower) notice(ctx context.Context) error {
	awaited := slices.DeleteFunc(f.changes(), func(c change) bool {
		return c.from.Evidence == nil || c.Action == "" || !f.applied[c.id()].time.IsZero() || !f.withdrawn[c.id()].time.IsZero()
	})
	if len(awaited) == 0 {
		return nil
	}
	folder := ingest.WorkFolder(ctx, f.project)
	files, _ := RulesFiles(folder) // one that cannot be read shows no change, and an assembly warns of it
	for _, c := range awaited {
		found, ok := f.find(ctx, c, folder, files)
		if !ok {
			continue
		}
		// A file or a commit may bear any date, and the change was not proposed before the window ended.
		found.time = slices.MinFunc([]time.Time{found.time, time.Now()}, time.Time.Compare)
		found.time = slices.MaxFunc([]time.Time{found.time, c.peak().Until}, time.Time.Compare).Truncate(time.Millisecond).UTC()
		f.applied[c.id()] = found
		if f.looking {
			continue
		}
		if err := Apply(ctx, f.board, c.from.ID, []int{c.Number}, found.time, found.by, false); err != nil {
			return err
		}
	}
	return nil
}

// find looks for any part of a change: its checks, its edits or its text.
func (f *follower) find(ctx context.Context, c change, folder string, files []RulesFile) (word, bool) {
	work := c.Work()
	switch {
	case c.Action == run.Tune:
		return word{time: c.peak().Until, by: "settings"}, f.silenced(c)
	case len(work.Checks)+len(work.Lifts) > 0:
		file, err := readInside(folder, checks.FileName)
		done := func(text string) bool { return checked(text, work) }
		file.Name = checks.FileName
		if (err == nil || errors.Is(err, fs.ErrNotExist)) && done(file.Text) {
			return f.dated(ctx, file, done), true
		}
	}
	if len(work.Edits) > 0 {
		return f.findEdits(ctx, folder, work.Edits)
	}
	removal := work.Remove != ""
	done := func(text string) bool { return Holds(text, work.Add+work.Remove) != removal }
	if removal && slices.ContainsFunc(files, func(file RulesFile) bool { return !done(file.Text) }) {
		return word{}, false
	}
	for _, file := range files {
		// A rule is removed only from a file that had it, and a file that had it already shows nothing new.
		if done(file.Text) && c.foundIn(file.Name) == removal {
			return f.dated(ctx, file, done), true
		}
	}
	return word{}, false
}

// dated dates a change from git where it is committed, and otherwise by its file.
func (f *follower) dated(ctx context.Context, file RulesFile, done func(text string) bool) word {
	return word{time: cmp.Or(ingest.HeldSince(ctx, f.project, file.Name, done), file.changed, time.Now()), by: file.Name}
}

// checked reports whether a file of checks has all that some work adds, and none that it lifts.
func checked(text string, work run.Work) bool {
	held, err := checks.Parse([]byte(text))
	has := func(c checks.Check) bool { return run.IndexOfCheck(held, c) >= 0 }
	return err == nil && !slices.ContainsFunc(work.Lifts, has) && !slices.ContainsFunc(work.Checks, func(c checks.Check) bool { return !has(c) })
}

// findEdits takes the edits as made once the last of their files has lost its old lines, however the person put the new ones.
func (f *follower) findEdits(ctx context.Context, folder string, edits []telemetry.Edit) (last word, found bool) {
	for _, edit := range edits {
		done := func(text string) bool {
			line := strings.TrimSpace(cmp.Or(edit.Old, edit.New))
			return slices.ContainsFunc(strings.Split(text, "\n"), func(other string) bool { return strings.TrimSpace(other) == line }) == (edit.Old == "")
		}
		file, err := readInside(folder, edit.File)
		if err != nil || !done(telemetry.Redact(file.Text)) {
			return word{}, false
		}
		if w := f.dated(ctx, file, done); w.time.After(last.time) {
			last = w
		}
	}
	return last, true
}

// foundIn reports whether a file held the change's text when the run froze its evidence.
func (c change) foundIn(file string) bool {
	var texts []string
	for _, rule := range c.from.Evidence.Rules {
		if rule.File == file {
			texts = append(texts, rule.Text)
		}
	}
	return Holds(strings.Join(texts, "\n"), c.Change)
}
