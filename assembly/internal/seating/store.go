package seating

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/url"
	"time"

	"dissonance/selector"
	"dissonance/telemetry/blackboard"
)

const (
	keptCalls = 20
	// speedLife lets a model that was timed on a busy day be tried again: no run
	// calls one that is passed over as too slow.
	speedLife = 30 * 24 * time.Hour
	// leastTokens is the fewest tokens whose time says more of the model than of starting up.
	leastTokens = 8
)

// SpeedKey is what a model's timings are kept under. Those of one machine say nothing of another.
func SpeedKey(host *url.URL, digest string) string {
	if IsLocal(host) || digest == "" {
		return digest
	}
	return digest + "@" + host.Host
}

// ForgetSpeed drops the timings that are kept under a key.
func ForgetSpeed(ctx context.Context, board *blackboard.Board, key string) error {
	return board.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM speeds WHERE digest = ?`, key)
		return err
	})
}

// RecordSpeed keeps the timings of one call, for later runs' time budgets.
func RecordSpeed(ctx context.Context, board *blackboard.Board, key string, readTokens int, read time.Duration, wroteTokens int, wrote time.Duration) error {
	if readTokens < leastTokens || read <= 0 {
		readTokens, read = 0, 0
	}
	if wroteTokens < leastTokens || wrote <= 0 {
		wroteTokens, wrote = 0, 0
	}
	if key == "" || readTokens+wroteTokens == 0 {
		return nil
	}
	return board.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO speeds (digest, at, read_tokens, read_ms, wrote_tokens, wrote_ms)
			VALUES (?, ?, ?, ?, ?, ?)`,
			key, time.Now().UnixMilli(), readTokens, 1000*read.Seconds(), wroteTokens, 1000*wrote.Seconds())
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM speeds WHERE digest = ?1 AND id NOT IN
				(SELECT id FROM speeds WHERE digest = ?1 ORDER BY id DESC LIMIT ?2)`, key, keptCalls)
		}
		return err
	})
}

// measuredSpeeds gives each digest's tokens over its time, in the calls that are recent at now.
func measuredSpeeds(ctx context.Context, board *blackboard.Board, now time.Time) (map[string]selector.Speed, error) {
	speeds := map[string]selector.Speed{}
	err := eachRow(ctx, board, func(rows *sql.Rows) error {
		var digest string
		var speed selector.Speed
		err := rows.Scan(&digest, &speed.Read, &speed.Write)
		speeds[digest] = speed
		return err
	}, `SELECT digest, coalesce(1000 * sum(read_tokens) / sum(read_ms), 0), coalesce(1000 * sum(wrote_tokens) / sum(wrote_ms), 0)
		FROM speeds WHERE at >= ? GROUP BY digest`, now.Add(-speedLife).UnixMilli())
	return speeds, err
}

// auditionKey is what a model's audition is kept under. A row under the bare digest is from a version that asked another question, and is not read.
func auditionKey(digest string) string { return digest + "/cases" }

// RecordAudition replaces a model's audition. Nil forgets it.
func RecordAudition(ctx context.Context, board *blackboard.Board, digest string, audition *selector.Audition) error {
	return board.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM auditions WHERE digest IN (?, ?)`, digest, auditionKey(digest))
		if err == nil && audition != nil {
			_, err = tx.ExecContext(ctx, `INSERT INTO auditions VALUES (?, ?, ?)`, auditionKey(digest), audition.Passed, audition.Summary)
		}
		return err
	})
}

func auditions(ctx context.Context, board *blackboard.Board) (map[string]*selector.Audition, error) {
	held := map[string]*selector.Audition{}
	err := eachRow(ctx, board, func(rows *sql.Rows) error {
		var digest string
		var audition selector.Audition
		err := rows.Scan(&digest, &audition.Passed, &audition.Summary)
		held[digest] = &audition
		return err
	}, `SELECT digest, passed, summary FROM auditions`)
	return held, err
}

func knownFacts(ctx context.Context, board *blackboard.Board) (map[string]selector.Facts, error) {
	known := map[string]selector.Facts{}
	err := eachRow(ctx, board, func(rows *sql.Rows) error {
		var digest string
		var text []byte
		var facts selector.Facts
		if err := rows.Scan(&digest, &text); err != nil {
			return err
		}
		if err := json.Unmarshal(text, &facts); err == nil { // a damaged row is asked for again
			known[digest] = facts
		}
		return nil
	}, `SELECT digest, facts FROM model_facts WHERE reader = ?`, factsReader)
	return known, err
}

func keepFacts(ctx context.Context, board *blackboard.Board, models []selector.Model) error {
	if len(models) == 0 {
		return nil
	}
	return board.Write(ctx, func(tx *sql.Tx) error {
		for _, model := range models {
			text, err := json.Marshal(model.Facts)
			if err == nil {
				_, err = tx.ExecContext(ctx, `REPLACE INTO model_facts VALUES (?, ?, ?)`, model.Digest, factsReader, string(text))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func eachRow(ctx context.Context, board *blackboard.Board, scan func(*sql.Rows) error, query string, args ...any) error {
	return board.Read(ctx, func(tx *sql.Tx) error { return blackboard.Each(ctx, tx, query, args, scan) })
}
