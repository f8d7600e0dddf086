package snapshot

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"dissonance/telemetry"
)

// Marks gives the standing mark of each case that has one, in the order in which they were first marked.
// A mark that was made where the seat had not been asked keeps the seat's answer from the mark before it.
func (s *Snapshot) Marks(ctx context.Context) (marks []telemetry.Mark, err error) {
	const query = "SELECT kind, subject, id, conversation, happened, called, time, seat, belief, doubted, counted FROM case_marks WHERE project = ? ORDER BY seq"
	places := map[telemetry.CaseKey]int{}
	err = Each(ctx, s.tx, query, []any{s.project}, func(rows *sql.Rows) error {
		var m telemetry.Mark
		var happened, made int64
		err := rows.Scan(&m.Kind, &m.Subject, &m.ID, &m.Conversation, &happened, (*string)(&m.Called), &made, &m.Seat, &m.Belief, &m.Doubted, &m.Counted)
		m.Happened, m.Time = time.UnixMilli(happened).UTC(), time.UnixMilli(made).UTC()
		switch i, known := places[m.CaseKey]; {
		case !known:
			places[m.CaseKey], marks = len(marks), append(marks, m)
		case m.Belief == nil:
			marks[i].Called, marks[i].Time = m.Called, m.Time
		default:
			marks[i] = m
		}
		return err
	})
	return slices.DeleteFunc(marks, func(m telemetry.Mark) bool { return m.Called == telemetry.Unmarked }), err
}
