package assembly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// ErrSlotTaken means that a slot has its run already, or is no longer on the schedule.
var ErrSlotTaken = store.ErrSlotTaken

// A Slot is a project's turn on the schedule.
type Slot struct {
	// Due is the time that the blackboard holds for the project, and Next the one that replaces it.
	Due, Next time.Time
	// Now is when it is filled. The zero time stands for the present.
	Now time.Time `json:"-"`
}

// ConveneSlot queues the assembly that fills a slot, on the window that ends now.
// The run is created and the schedule moved on in one transaction, so no crash loses or doubles it.
func ConveneSlot(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, slot Slot) (*Sitting, error) {
	window := telemetry.WindowUpTo(cmp.Or(slot.Now, time.Now()), settings.Retrospective.Window)
	s, err := begin(ctx, board, project, settings, run.Assembly, spec{Request: Request{Window: window, Unattended: true}, Slot: slot})
	if err == nil {
		s.patience = time.Duration(settings.Schedule.Wait)
	}
	return s, err
}

// ResumeInterrupted takes over the oldest interrupted run that was scheduled or was created
// before a time, to go on with nobody watching. It returns nil if there is none.
func ResumeInterrupted(ctx context.Context, board *blackboard.Board, settings configs.Settings, before time.Time) (*Sitting, error) {
	id, err := store.Interrupted(ctx, board, before)
	if err != nil || id == "" {
		return nil, err
	}
	s, err := Resume(ctx, board, settings, id)
	if err != nil {
		return nil, err
	}
	s.spec.Unattended, s.patience = true, time.Duration(settings.Schedule.Wait)
	return s, nil
}

// nothingNew says why a scheduled run need not be held, or is empty if it must be. Comparing
// hashes, and not only times, notices events that were imported late and settings that changed.
func (s *Sitting) nothingNew(ctx context.Context) (string, error) {
	if s.spec.Slot.Due.IsZero() || s.earlier.Seat.Model != "" {
		return "", nil
	}
	last, err := s.claim.LastConcluded(ctx)
	if err != nil || last.Evidence == nil {
		return "", err
	}
	seen, window := last.Evidence.Retrospective.Window, s.spec.Window
	if seen.Since.After(window.Since) || seen.Until.After(window.Until) {
		return "", nil
	}
	again, err := s.board.Retrospective(ctx, s.project, seen, s.settings)
	same := again.Hash() == last.Evidence.Hash
	if same && seen.Until.Before(window.Until) {
		rest, failure := s.board.Retrospective(ctx, s.project, telemetry.Window{Since: seen.Until, Until: window.Until}, s.settings)
		same, err = rest.Empty(), errors.Join(err, failure)
	}
	if err != nil || !same {
		return "", err
	}
	return fmt.Sprintf("nothing is new since run %s, so no model was called. `dissonance convene` holds an assembly anyway.", last.ID), nil
}
