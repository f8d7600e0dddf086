package gitcache

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/erase"
	"dissonance/telemetry/internal/project"
)

// States returns the state of the main line at since, and those that follow before until. Taking the period as a window
// and those that it is compared with, there is a state that holds exactly at the end of each.
//
// For a period that was not itself imported, it gives what it can from the one that overlaps it most.
func States(ctx context.Context, tx *sql.Tx, projectID int64, since, until time.Time) (project.States, error) {
	const query = `SELECT revisions FROM main_lines WHERE rowid = (SELECT rowid FROM main_lines WHERE project = ?1 AND since < ?3 AND until > ?2
		ORDER BY min(until, ?3) - max(since, ?2) DESC, until - since, since LIMIT 1)`
	var stored []byte
	err := tx.QueryRowContext(ctx, query, projectID, since.UnixMilli(), until.UnixMilli()).Scan(&stored)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	var revisions []project.Revision
	if err == nil {
		err = json.Unmarshal(stored, &revisions)
	}
	if err != nil {
		return nil, err
	}
	revisions = slices.DeleteFunc(revisions, func(r project.Revision) bool { return !r.Since.Before(until) })
	texts, err := textsOf(ctx, tx, projectID, revisions)
	const windows = telemetry.EarlierWindows + 1
	var ends []time.Time
	for i := range time.Duration(windows) {
		ends = append(ends, since.Add(until.Sub(since)/windows*i))
	}
	states := project.Replay(revisions, texts, ends)
	for len(states) > 1 && states[1].Since.Before(since) {
		states = states[1:]
	}
	return states, err
}

// idsOf lists the texts that revisions name, as a JSON array.
func idsOf(revisions []project.Revision) string {
	ids := []string{}
	for _, revision := range revisions {
		ids = slices.AppendSeq(ids, maps.Values(revision.Files))
	}
	encoded, _ := json.Marshal(ids) // strings always encode
	return string(encoded)
}

const namedTexts = " WHERE project = ?1 AND id IN (SELECT value FROM json_each(?2))"

func textsOf(ctx context.Context, tx *sql.Tx, projectID int64, revisions []project.Revision) (map[string]string, error) {
	texts := map[string]string{}
	err := eachPair(ctx, tx, "SELECT id, text FROM file_texts"+namedTexts, []any{projectID, idsOf(revisions)}, func(id string, text []byte) error {
		texts[id] = string(text)
		return nil
	})
	return texts, err
}

// KnownTexts lists those of the texts that revisions name which are stored.
func KnownTexts(ctx context.Context, tx *sql.Tx, projectID int64, revisions []project.Revision) (ids []string, err error) {
	err = eachPair(ctx, tx, "SELECT id, '' FROM file_texts"+namedTexts, []any{projectID, idsOf(revisions)}, func(id string, _ []byte) error {
		ids = append(ids, id)
		return nil
	})
	return ids, err
}

// A Line is the main line over one period, ready to be stored.
type Line struct {
	Period telemetry.Window
	// Present is set if the period ends now. Only the latest such line of a project is kept.
	Present   bool
	Revisions []project.Revision
	// Texts has, redacted, those that the revisions name and that are not stored yet.
	Texts map[string]string
}

// PutLine stores a line in the place of what was read for its period before.
func PutLine(ctx context.Context, tx *sql.Tx, eraser *erase.Eraser, projectID int64, line Line, now time.Time) error {
	encoded, err := json.Marshal(line.Revisions)
	exec := func(query string, args ...any) {
		if err == nil {
			_, err = tx.ExecContext(ctx, query, append([]any{projectID}, args...)...)
		}
	}
	since, until, used, stale := line.Period.Since.UnixMilli(), line.Period.Until.UnixMilli(), now.UnixMilli(), now.Add(-touchedEvery).UnixMilli()
	if line.Present { // but for one that another review may be about to load
		exec("DELETE FROM main_lines WHERE project = ? AND present AND used < ?", now.Add(-time.Minute).UnixMilli())
	}
	exec(`INSERT INTO main_lines VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET used = excluded.used, present = excluded.present,
		revisions = excluded.revisions WHERE revisions != excluded.revisions OR used < ?`, since, until, used, line.Present, eraser.JSON(string(encoded)), stale)
	exec("UPDATE file_texts SET used = ?3"+namedTexts+" AND used < ?4", idsOf(line.Revisions), used, stale)
	for _, id := range slices.Sorted(maps.Keys(line.Texts)) {
		exec("INSERT OR IGNORE INTO file_texts VALUES (?, ?, ?, ?)", id, used, eraser.Text(line.Texts[id]))
	}
	return err
}
