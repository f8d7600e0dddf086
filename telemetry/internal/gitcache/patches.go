package gitcache

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"dissonance/telemetry/internal/erase"
	"dissonance/telemetry/internal/project"
)

// MostPatches is how many of a period's commits have a patch: its newest.
const MostPatches = 5000

// commitsIn selects the hashes of project ?1's newest ?4 commits from time ?2 until ?3.
const commitsIn = `SELECT commit_hash FROM events WHERE time >= ?2 AND time < ?3 AND class IN (SELECT id FROM classes
	WHERE project = ?1 AND day BETWEEN ?2 / 86400000 AND ?3 / 86400000 AND source = 'git' AND kind IN ('commit', 'revert'))
	ORDER BY time DESC, id LIMIT ?4`

// Patches returns, by full hash, the patches of the commits from since until until.
func Patches(ctx context.Context, tx *sql.Tx, projectID int64, since, until time.Time) (map[string]project.Patch, error) {
	const query = "SELECT hash, patch FROM patches WHERE project = ?1 AND hash IN (" + commitsIn + ")"
	patches := map[string]project.Patch{}
	err := eachPair(ctx, tx, query, []any{projectID, since.UnixMilli(), until.UnixMilli(), MostPatches}, func(hash string, stored []byte) error {
		var patch project.Patch
		err := json.Unmarshal(stored, &patch)
		patches[hash] = patch
		return err
	})
	return patches, err
}

// UsePatches notes that a period is under review. It lists the commits whose patches must be read, given what the
// clone now has in stock, and reports whether the period has as many commits as can have one.
func UsePatches(ctx context.Context, tx *sql.Tx, projectID int64, since, until, now time.Time, stock string) (unread []string, full bool, err error) {
	const touch = "UPDATE patches SET used = ?5 WHERE project = ?1 AND used < ?6 AND hash IN (" + commitsIn + ")"
	const query = "SELECT commit_hash, coalesce((SELECT stock FROM patches WHERE project = ?1 AND hash = commit_hash), 'unread') FROM (" + commitsIn + ")"
	args := []any{projectID, since.UnixMilli(), until.UnixMilli(), MostPatches}
	if _, err := tx.ExecContext(ctx, touch, append(args, now.UnixMilli(), now.Add(-touchedEvery).UnixMilli())...); err != nil {
		return nil, false, err
	}
	commits := 0
	err = eachPair(ctx, tx, query, args, func(hash string, then []byte) error {
		commits++
		if len(then) > 0 && string(then) != stock {
			unread = append(unread, hash)
		}
		return nil
	})
	return unread, commits == MostPatches, err
}

// PutPatch stores a patch that has been redacted and cut. Stock is empty unless the clone lacked some of its files.
func PutPatch(ctx context.Context, tx *sql.Tx, eraser *erase.Eraser, projectID int64, patch project.Patch, stock string, now time.Time) error {
	encoded, err := json.Marshal(patch)
	if err == nil {
		_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO patches VALUES (?, ?, ?, ?, ?)", projectID, patch.Commit, now.UnixMilli(), stock, eraser.JSON(string(encoded)))
	}
	return err
}
