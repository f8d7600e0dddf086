package blackboard

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"dissonance/telemetry/internal/erase"
	"dissonance/telemetry/internal/redact"
	"dissonance/telemetry/internal/steps"
)

// A Sweep takes out of stored text what is forgotten, and what today's rules of redaction find. The owner of the
// runs rewrites those with [Sweep.Run], and then calls [Sweep.Finish]. One that is cut short is simply owed again.
type Sweep struct {
	board  *Board
	eraser *erase.Eraser
	quotes *erase.Quotes
	// newest is the last entry of the list that the eraser has.
	newest int64
	// A dry sweep only counts. Loose is set where free pages may hold text that should be gone.
	dry, loose bool
}

// Swept counts what a sweep removed or changed.
type Swept struct {
	Conversations int `json:"conversations"`
	Steps         int `json:"steps"`
	Events        int `json:"events"`
	// Others are the rows of git's cache and of the daemon's and the ledger's notes.
	Others int `json:"others"`
}

// OwedSweep returns the sweep that is due since the rules of redaction changed or something was forgotten, or else nil.
func (b *Board) OwedSweep(ctx context.Context) (*Sweep, error) {
	s := &Sweep{board: b}
	err := b.Read(ctx, func(tx *sql.Tx) (err error) {
		var redaction string
		var swept int64
		const query = "SELECT redaction, swept, loose, (SELECT coalesce(max(seq), 0) FROM forgotten) FROM custody"
		if err := tx.QueryRowContext(ctx, query).Scan(&redaction, &swept, &s.loose, &s.newest); err != nil {
			return err
		}
		stale := redaction != redact.Version()
		s.loose = s.loose || stale && redaction != ""
		if !stale && !s.loose && swept == s.newest {
			return nil
		}
		if s.eraser, err = steps.Eraser(ctx, tx); err == nil {
			s.eraser.Redacts = stale
		}
		return err
	})
	if err != nil || s.eraser == nil {
		return nil, err
	}
	return s, s.gatherQuotes(ctx)
}

// DrySweep returns a sweep that counts what forgetting something would change.
func (b *Board) DrySweep(ctx context.Context, what Forgetting) (*Sweep, error) {
	s := &Sweep{board: b, dry: true}
	err := b.Read(ctx, func(tx *sql.Tx) (err error) {
		if s.eraser, err = steps.Eraser(ctx, tx); err != nil {
			return err
		}
		_, entries, err := what.entries(ctx, tx, s.eraser)
		s.eraser.Add(entries...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, s.gatherQuotes(ctx)
}

// gatherQuotes reads what the forgotten conversations said, while it is still there, less what other stored text says too.
func (s *Sweep) gatherQuotes(ctx context.Context) error {
	if !s.eraser.HasIDs() {
		return nil
	}
	s.quotes = erase.NewQuotes()
	return s.board.Read(ctx, func(tx *sql.Tx) error {
		err := s.eachText(ctx, tx, func(text string, at time.Time, forgotten bool) {
			if forgotten {
				s.quotes.Add(text, at)
			}
		})
		if err != nil || s.quotes.Empty() {
			return err
		}
		return errors.Join(s.spareOthers(ctx, tx), s.eachText(ctx, tx, func(text string, _ time.Time, forgotten bool) {
			if !forgotten {
				s.quotes.Spare(text)
			}
		}))
	})
}

// Run rewrites the JSON documents of a run that was last worked on at a time.
func (s *Sweep) Run(documents []string, written time.Time) []string {
	return s.eraser.Run(documents, written, s.quotes)
}

// Text rewrites a run's plain text.
func (s *Sweep) Text(text string, written time.Time) string {
	return s.eraser.Text(s.quotes.Strike(text, written))
}

// Finish sweeps all but the runs, and compacts the file if anything went. Unless every run was swept, the sweep is still owed.
func (s *Sweep) Finish(ctx context.Context, everyRun bool) (swept Swept, err error) {
	if swept, err = s.tables(ctx); err != nil || s.dry {
		return swept, err
	}
	err = s.board.Read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT loose OR ? FROM custody", s.loose).Scan(&s.loose)
	})
	if err == nil && s.loose {
		if err = s.board.Compact(ctx); err == nil {
			err = s.board.exec(ctx, "UPDATE custody SET loose = 0")
		}
	}
	if err != nil || !everyRun {
		return swept, err
	}
	return swept, s.board.exec(ctx, "UPDATE custody SET redaction = ?, swept = ?", redact.Version(), s.newest)
}

// Write runs a transaction that removes text, and notes that the file must be compacted. That of a dry sweep is undone.
func (s *Sweep) Write(ctx context.Context, work func(*sql.Tx) error) error {
	return s.board.writeUnless(ctx, s.dry, func(tx *sql.Tx) error {
		if err := work(tx); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, "UPDATE custody SET loose = 1")
		return err
	})
}

// writeUnless is [Board.Write], but undoes the work if it is dry.
func (b *Board) writeUnless(ctx context.Context, dry bool, work func(*sql.Tx) error) error {
	undo := errors.New("only a dry run")
	err := b.Write(ctx, func(tx *sql.Tx) error {
		if err := work(tx); err != nil || !dry {
			return err
		}
		return undo
	})
	if errors.Is(err, undo) {
		return nil
	}
	return err
}
