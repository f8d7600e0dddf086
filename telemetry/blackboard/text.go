package blackboard

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/steps"
)

// Custody is where the blackboard stands on keeping the text of conversations.
type Custody struct {
	// Agreed is set for a new blackboard, and for an upgraded one once a person has agreed.
	Agreed bool
	// Told is set once a person has had the notice, and HoldsText while any text is stored.
	Told, HoldsText bool
}

// Custody says whether text may be kept, and is.
func (b *Board) Custody(ctx context.Context) (Custody, error) {
	c, err := b.custody(ctx)
	return Custody{Agreed: c.Agreed, Told: c.Told, HoldsText: !c.Oldest.IsZero()}, err
}

func (b *Board) custody(ctx context.Context) (c steps.Custody, err error) {
	err = b.Read(ctx, func(tx *sql.Tx) error {
		c, err = steps.ReadCustody(ctx, tx)
		return err
	})
	return c, err
}

// AgreeToText records a person's consent. The next import reads the transcripts again.
func (b *Board) AgreeToText(ctx context.Context) error {
	return b.exec(ctx, "UPDATE custody SET agreed = 1, told = 1")
}

// NoteTold records that a person has had the notice on keeping text.
func (b *Board) NoteTold(ctx context.Context) error {
	return b.exec(ctx, "UPDATE custody SET told = 1")
}

func (b *Board) exec(ctx context.Context, statement string, args ...any) error {
	return b.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

// TendText comes before an import reads its marks. It removes the text that is past its time,
// clears the marks of transcripts where text was not kept before, and reports whether the import is to keep any.
func (b *Board) TendText(ctx context.Context, keepText configs.Duration) (keeps bool, err error) {
	keep, now := time.Duration(keepText), time.Now()
	c, err := b.custody(ctx)
	if err != nil || !c.Due(keep, now) {
		return c.Keeps(keep), err
	}
	if err := b.Write(ctx, func(tx *sql.Tx) error { return steps.Tend(ctx, tx, keep, now) }); err != nil {
		return false, err
	}
	// The pages were zeroed as they were freed. A reader may keep the log from being emptied, and it is then overwritten in time.
	_, err = b.emptyLog(ctx)
	return c.Keeps(keep), err
}

// RecallText has the next import read again the expired conversations of a window and of those that it is compared with.
func (b *Board) RecallText(ctx context.Context, project Project, window telemetry.Window, keepText configs.Duration) error {
	keeps, err := b.TendText(ctx, keepText)
	if err != nil || !keeps {
		return err
	}
	since, found := window.Back(telemetry.EarlierWindows).Since, false
	err = b.Read(ctx, func(tx *sql.Tx) error {
		found, err = steps.Recallable(ctx, tx, project.ID, since, window.Until)
		return err
	})
	if err != nil || !found {
		return err
	}
	return b.Write(ctx, func(tx *sql.Tx) error { return steps.Recall(ctx, tx, project.ID, since, window.Until) })
}

// Conversations passes on what each transcript gave of a project's conversations, as it is stored.
func (b *Board) Conversations(ctx context.Context, project Project, take func(conversation.Conversation) error) error {
	return b.Read(ctx, func(tx *sql.Tx) error { return steps.Parts(ctx, tx, project.ID, take) })
}

// putParts stores the deliveries' conversations, if text is kept.
func putParts(ctx context.Context, tx *sql.Tx, deliveries []Delivery) error {
	if !slices.ContainsFunc(deliveries, func(d Delivery) bool { return len(d.parts) > 0 }) {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	c, err := steps.ReadCustody(ctx, tx)
	if err != nil || !c.Keeping {
		return err
	}
	writer, err := steps.NewWriter(ctx, tx, time.Now())
	for _, d := range deliveries {
		for _, part := range d.parts {
			if err == nil {
				err = writer.Put(ctx, d.project.ID, cmp.Or(d.Source, d.Origin), part)
			}
		}
	}
	return err
}
