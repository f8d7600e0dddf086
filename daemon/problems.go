package daemon

import (
	"context"
	"database/sql"
	"time"

	"dissonance/assembly/ratify"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// undeliveredShown is how long a failed on_ratify stays among the problems. Nothing else would clear it.
const undeliveredShown = 7 * 24 * time.Hour

// A Problem is something that went wrong with nobody watching, and has not gone right since.
// Time is when it was noticed.
type Problem struct {
	Topic  string    `json:"topic"`
	Time   time.Time `json:"time"`
	Detail string    `json:"detail"`
}

// report logs a failure and keeps it for status, or with a nil error clears the topic.
// A failure that only repeats the last is not written again.
func (d *daemon) report(ctx context.Context, topic string, failure error) {
	var detail string
	if failure != nil {
		detail = telemetry.Redact(failure.Error())
	}
	d.mu.Lock()
	known := d.problems[topic] == detail
	d.problems[topic] = detail
	d.mu.Unlock()
	var err error
	switch {
	case known || ctx.Err() != nil:
	case failure == nil:
		err = d.exec(ctx, "DELETE FROM problems WHERE topic = ?", topic)
	default:
		d.Log.Error(topic, "error", detail)
		err = d.exec(ctx, "INSERT OR REPLACE INTO problems VALUES (?, ?, ?)", topic, time.Now().UnixMilli(), detail)
	}
	if err != nil {
		d.Log.Error("status will be out of date", "topic", topic, "error", err)
	}
}

func (d *daemon) exec(ctx context.Context, statement string, args ...any) error {
	return d.board.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

func readProblems(ctx context.Context, board *blackboard.Board, now time.Time) ([]Problem, error) {
	undelivered, err := ratify.UndeliveredSince(ctx, board, now.Add(-undeliveredShown))
	if err != nil {
		return nil, err
	}
	problems := []Problem{}
	for _, u := range undelivered {
		problems = append(problems, Problem{"on_ratify", u.Time, u.String()})
	}
	err = board.Read(ctx, func(tx *sql.Tx) error {
		return blackboard.Each(ctx, tx, "SELECT topic, time, detail FROM problems ORDER BY time", nil, func(rows *sql.Rows) error {
			var p Problem
			var at int64
			err := rows.Scan(&p.Topic, &at, &p.Detail)
			p.Time = time.UnixMilli(at).UTC()
			problems = append(problems, p)
			return err
		})
	})
	return problems, err
}
