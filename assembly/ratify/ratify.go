// Package ratify records a person's decisions, and at their word applies them. It is the only
// writer of decisions and of a project's files, and nothing that serves agents may import it.
//
// A run gets one decision, which is appended, never edited, and names the hash
// of the text that was decided on. Deciding changes nothing in the project.
package ratify

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os/user"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// shortestHash is the least of a hash that names a text.
const shortestHash = 8

// A Choice is what a person has chosen to do with a run.
type Choice struct {
	// Verdict is run.Ratified or run.Rejected.
	Verdict run.Status
	// Packages are those to ratify. With none, the adopted ones are.
	Packages       []int
	AcceptDegraded bool
	// Reason is required of a rejection. Later assemblies read it.
	Reason string
	// Hash, or its start, refuses any other text.
	Hash string
	// Via says how the person decided, such as "command line".
	Via string
	// OnRatify is a program and its arguments. It gets the hand-off once a ratification is stored.
	OnRatify []string
	// Edits change packages that are ratified. The decision records what they came to.
	Edits []Edit
	// Advice ends the error of a choice that lacks something.
	Advice Advice
}

// Advice tells a person, in the terms of one front end, how to give what a choice lacks.
// Each is a clause such as "tick the box", and may be empty.
type Advice struct{ Reason, AcceptDegraded, Packages string }

func lacking(cause, advice string) error {
	if advice == "" {
		return configs.Invalidf("%s", cause)
	}
	return configs.Invalidf("%s; %s", cause, advice)
}

// Draft returns the decision that the choice would make of a run, or why it cannot be made.
func (c Choice) Draft(r run.Run) (run.Decision, error) {
	if err := c.admissible(r); err != nil {
		return run.Decision{}, err
	}
	d := run.Decision{
		Verdict: c.Verdict, Time: time.Now().UTC().Truncate(time.Millisecond), By: whoAmI(), Via: c.Via, Hash: r.Hash,
		Packages: []int{}, Declined: []int{}, Reason: telemetry.Redact(strings.TrimSpace(c.Reason)),
	}
	var err error
	switch {
	case c.Verdict == run.Ratified:
		if d.Packages, err = c.chosen(r); err == nil {
			d.Revised, err = c.revisions(r, d.Packages)
		}
		d.AcceptDegraded = r.Degraded()
	case c.Verdict != run.Rejected:
		err = configs.Invalidf("a run is either ratified or rejected, not %q", c.Verdict)
	case d.Reason == "":
		err = lacking("a rejection needs a reason, which later assemblies read", c.Advice.Reason)
	}
	for _, p := range r.Packages {
		if !slices.Contains(d.Packages, p.Number) {
			d.Declined = append(d.Declined, p.Number)
		}
	}
	return d, err
}

// Made reports whether a run's decision is the very one that the choice would make, as after a second press of a button.
func (c Choice) Made(r run.Run) bool {
	made := r.Decision
	if made == nil {
		return false
	}
	r.Status, r.Decision = run.Pending, nil
	d, err := c.Draft(r)
	return err == nil && d.Verdict == made.Verdict && d.Via == made.Via && d.Reason == made.Reason && slices.Equal(d.Packages, made.Packages) &&
		slices.EqualFunc(d.Revised, made.Revised, func(a, b run.Revision) bool {
			return a.Package == b.Package && a.Change == b.Change && ChecksText(a.Checks) == ChecksText(b.Checks)
		})
}

func (c Choice) admissible(r run.Run) error {
	switch {
	case r.Decision != nil:
		return fmt.Errorf("run %s is %w: %s %s it on %s; `dissonance show %[1]s` prints the decision",
			r.ID, run.ErrDecided, r.Decision.By, r.Decision.Verdict, r.Decision.Time.Format(time.DateOnly))
	case r.Status == run.Superseded:
		return fmt.Errorf("run %s is %w: %s; decide on that one", r.ID, run.ErrDecided, r.Reason)
	case r.Status != run.Pending:
		return configs.Invalidf("run %s is %s and has no recommendation to decide on; `dissonance list` shows those that are pending", r.ID, r.Status)
	case !strings.HasPrefix(r.Hash, strings.ToLower(c.Hash)):
		return fmt.Errorf("%w: run %s has the hash %.12s; read it with `dissonance show %[2]s`", run.ErrTextChanged, r.ID, r.Hash)
	case c.Hash != "" && len(c.Hash) < shortestHash:
		return configs.Invalidf("give at least %d characters of the hash", shortestHash)
	}
	return nil
}

func (c Choice) chosen(r run.Run) ([]int, error) {
	packages := slices.Compact(slices.Sorted(slices.Values(c.Packages)))
	if len(packages) == 0 {
		packages = r.Adopted()
	}
	switch {
	case len(packages) > 0 && (packages[0] < 1 || packages[len(packages)-1] > len(r.Packages)):
		return nil, configs.Invalidf("run %s has packages 1 to %d only", r.ID, len(r.Packages))
	case r.Protocol == run.Council && len(packages) > 1:
		return nil, configs.Invalidf("the packages of run %s are rival answers to one question; choose one", r.ID)
	case r.Degraded() && !c.AcceptDegraded:
		return nil, lacking(fmt.Sprintf("run %s had no independent seat (its tier is %s)", r.ID, r.Seat.Tier), c.Advice.AcceptDegraded)
	case len(packages) == 0:
		return nil, lacking(fmt.Sprintf("run %s adopted no package", r.ID), c.Advice.Packages)
	}
	return packages, nil
}

// Decide records the choice, and returns the run with its decision. Of two
// processes that decide at once, one gets [run.ErrDecided]. A failure of the
// choice's command is no error: [UndeliveredSince] reports it.
func Decide(ctx context.Context, board *blackboard.Board, id string, choice Choice) (r run.Run, err error) {
	handsOff := choice.Verdict == run.Ratified && len(choice.OnRatify) > 0
	err = board.Write(ctx, func(tx *sql.Tx) error {
		if r, err = store.GetIn(ctx, tx, id); err != nil {
			return err
		}
		decision, err := choice.Draft(r)
		if err != nil {
			return err
		}
		if stored, err := store.StoredHash(ctx, tx, r.ID); err != nil {
			return err
		} else if stored != r.Hash {
			return fmt.Errorf("%w: run %s was edited after it finished; convene again", run.ErrTextChanged, r.ID)
		}
		r.Status, r.Decision = decision.Verdict, &decision
		if err = insert(ctx, tx, r.ID, decision); err == nil && handsOff {
			_, err = tx.ExecContext(ctx, "INSERT INTO undelivered (run_id) VALUES (?)", r.ID)
		}
		return err
	})
	if err == nil && handsOff {
		handOff(ctx, board, r, choice.OnRatify)
	}
	return r, err
}

func insert(ctx context.Context, tx *sql.Tx, id string, decision run.Decision) error {
	text, err := json.Marshal(decision)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO decisions (run_id, time, hash, decision) VALUES (?, ?, ?, ?)",
		id, decision.Time.UnixMilli(), decision.Hash, string(text))
	if err == nil {
		_, err = tx.ExecContext(ctx, "UPDATE runs SET status = ? WHERE id = ?", decision.Verdict, id)
	}
	return err
}

func whoAmI() string {
	if current, err := user.Current(); err == nil && current.Username != "" {
		return current.Username
	}
	return "the user"
}
