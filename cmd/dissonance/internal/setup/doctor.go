package setup

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/guard"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/telemetry/blackboard"
)

// Status is how a check came out.
type Status string

// A warning leaves a run possible, though weaker than it could be.
const (
	Passed  Status = "ok"
	Warned  Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Check is one thing that the doctor looked at. Any that warned or failed has a fix.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Sources is what importing a project's sources showed.
type Sources struct {
	Team []selector.Use
	// Agents counts those at work in the window, and Problems are what the import had to leave out.
	Agents   int
	Problems []string
}

// Doctor checks everything that a run depends on, and goes on past a failure where it can.
type Doctor struct {
	SettingsPath, BoardPath string
	// Import reads the project's sources.
	Import func(context.Context, configs.Settings, *blackboard.Board) (Sources, error)
	// NextSlot reads the schedule as the daemon does.
	NextSlot func(configs.Schedule, time.Time) (time.Time, error)
	// Enforcement says whether agents are held to the project's checks.
	Enforcement func() (status Status, detail, fix string)
	// Heard is told of each check as it ends, and Calling of each model before its slow call.
	Heard   func(Check)
	Calling func(model string)

	checks []Check
	// wrongInput is set where a failure is the user's to mend in settings or flags.
	wrongInput bool
}

// Examine runs the checks. Its error counts those that failed.
func (d *Doctor) Examine(ctx context.Context) ([]Check, error) {
	settings := d.settings()
	d.schedule(settings.Schedule)
	status, detail, fix := d.Enforcement()
	d.add("checks", status, detail, fix)
	if board := d.database(ctx); board == nil {
		d.add("the rest", Skipped, "it needs the database", "")
	} else {
		defer board.Close()
		team := d.sources(ctx, settings, board)
		d.text(ctx, settings.Sources.KeepText, board)
		d.models(ctx, settings, board, team)
	}
	var failed []string
	for _, check := range d.checks {
		if check.Status == Failed {
			failed = append(failed, check.Name)
		}
	}
	err := fmt.Errorf("these checks failed: %s", strings.Join(failed, ", "))
	switch {
	case len(failed) == 0 || ctx.Err() != nil:
		return d.checks, ctx.Err()
	case d.wrongInput:
		return d.checks, configs.Invalidf("%w", err)
	}
	return d.checks, err
}

func (d *Doctor) add(name string, status Status, detail, fix string) {
	check := Check{name, status, detail, fix}
	d.checks = append(d.checks, check)
	d.Heard(check)
}

func (d *Doctor) fail(name string, err error, fix string) {
	if _, input := errors.AsType[*configs.InputError](err); input {
		d.wrongInput = true
	}
	d.add(name, Failed, err.Error(), fix)
}

func (d *Doctor) settings() configs.Settings {
	settings, err := configs.Load(d.SettingsPath)
	if err != nil {
		d.fail("settings", err, "Correct the file, or move it away. The checks below use the defaults.")
		return configs.Default()
	}
	if err := assembly.CheckSettings(settings); err != nil {
		d.fail("settings", err, "Correct the file. The checks below leave that setting out.")
		settings.Seat.Avoid = nil
		return settings
	}
	if err := (guard.Policy{Allow: settings.Guard.Allow}).Validate(); err != nil {
		d.fail("settings", configs.Invalidf("%w", err), "Correct it in "+d.SettingsPath+".")
		return settings
	}
	detail := d.SettingsPath
	if _, err := os.Stat(d.SettingsPath); err != nil {
		detail = "the defaults, as there is no " + d.SettingsPath
	}
	d.add("settings", Passed, detail, "")
	return settings
}

func (d *Doctor) schedule(schedule configs.Schedule) {
	if next, err := d.NextSlot(schedule, time.Now()); err != nil {
		d.fail("schedule", err, "Correct it in "+d.SettingsPath+", or the daemon will not start.")
	} else {
		d.add("schedule", Passed, fmt.Sprintf("%q, next on %s", schedule.Cron, next.Local().Format("Mon 2006-01-02 15:04")), "")
	}
}

// database opens the blackboard, has SQLite look it over, and takes the write lock once.
func (d *Doctor) database(ctx context.Context) *blackboard.Board {
	board, err := blackboard.Open(ctx, d.BoardPath)
	if err == nil {
		var verdict string
		err = board.Read(ctx, func(tx *sql.Tx) error { return tx.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict) })
		if err == nil && verdict != "ok" {
			err = fmt.Errorf("%s is damaged: %s", d.BoardPath, verdict)
		}
		if err = cmp.Or(err, board.Write(ctx, func(*sql.Tx) error { return nil })); err != nil {
			_ = board.Close() // the first error is the one to tell
		}
	}
	if err != nil {
		d.fail("database", err, "Make the file writable or restore a copy of it, or name a new one with --db.")
		return nil
	}
	d.add("database", Passed, board.Path(), "")
	return board
}

func (d *Doctor) sources(ctx context.Context, settings configs.Settings, board *blackboard.Board) []selector.Use {
	sources, err := d.Import(ctx, settings, board)
	switch {
	case err != nil:
		d.fail("sources", err, "Mend what the error names, then run `dissonance import`.")
	case len(sources.Problems) > 0:
		d.add("sources", Warned, strings.Join(sources.Problems, "\n"), "Mend or remove what is named, then run `dissonance import`.")
	case sources.Agents == 0:
		d.add("sources", Warned, "no agent did anything in the window",
			"Run this in a repository that agents work in, or name one with --project. `dissonance import PATH` reads other files.")
	default:
		d.add("sources", Passed, fmt.Sprintf("agents at work in the window: %d; model names: %d", sources.Agents, len(sources.Team)), "")
	}
	return sources.Team
}

// text says whether the text of conversations is kept.
func (d *Doctor) text(ctx context.Context, keep configs.Duration, board *blackboard.Board) {
	switch custody, err := board.Custody(ctx); {
	case err != nil:
		d.fail("text", err, "Run `dissonance check`.")
	case keep == 0:
		d.add("text", Passed, `none is kept of conversations, as sources.keep_text is "0s"`, "")
	case !custody.Agreed:
		d.add("text", Warned, "none is kept of conversations until you agree, so most findings cannot be made", "Run `dissonance keep-text`.")
	default:
		d.add("text", Passed, fmt.Sprintf("conversations are kept for %s after their import", keep), "")
	}
}

func (d *Doctor) models(ctx context.Context, settings configs.Settings, board *blackboard.Board, team []selector.Use) {
	models, err := assembly.OpenModels(ctx, board, settings)
	var host *assembly.ModelHost
	if err == nil {
		defer models.Close()
		host, err = models.Host()
	}
	if err != nil {
		d.fail("ollama", err, "Install Ollama from https://ollama.com/download or start it with `ollama serve`, then run `dissonance setup`.")
		d.add("seat", Skipped, "it needs Ollama", "")
		return
	}
	d.add("ollama", Passed, host.String(), "")
	roster, err := models.Roster(ctx, team)
	if err == nil {
		retimed := d.retime(ctx, models, roster)
		if retimed {
			roster, err = models.Roster(ctx, team)
		}
	}
	if err != nil {
		d.fail("seat", err, "Restart Ollama.")
		return
	}
	if h := roster.Hardware; len(h.Warnings) > 0 {
		d.add("hardware", Warned, strings.Join(h.Warnings, "\n"), "Mend the driver, or set ram and vram under [machine] in settings.")
	} else if h.RAMTotal > 0 {
		detail := selector.Bytes(h.RAMAvailable) + " of RAM free"
		for _, gpu := range h.GPUs {
			detail += fmt.Sprintf("; %s, %s free", gpu.Name, selector.Bytes(gpu.VRAMFree))
		}
		d.add("hardware", Passed, detail, "")
	}
	d.seat(ctx, models, roster)
	d.members(ctx, models, roster)
}

// retime calls the models that a slow timing keeps from a role. It may date from a busy day, or from before a GPU was added.
func (d *Doctor) retime(ctx context.Context, models *assembly.Models, roster assembly.Roster) (timed bool) {
	for _, c := range roster.Candidates {
		if !c.Retime || ctx.Err() != nil {
			continue
		}
		d.Calling(c.Model)
		if speed, err := models.Try(ctx, roster, c.Model); err != nil {
			d.add("speed", Warned, fmt.Sprintf("%s could not be timed anew: %s", c.Model, err), "Runs go on without it. Pull it again, or remove it.")
		} else {
			d.add("speed", Passed, fmt.Sprintf("%s reads/writes %s tokens a second, and was timed at %s before", c.Model, speed, c.Speed), "")
			timed = true
		}
	}
	return timed
}

func (d *Doctor) seat(ctx context.Context, models *assembly.Models, roster assembly.Roster) {
	seat := roster.Seat
	if seat.Model == "" {
		d.fail("seat", errors.New("no installed model can take it; `dissonance models` says why"), roster.Hint())
		return
	}
	if !seat.Remote {
		d.try(ctx, "seat", seat.Model, models, roster)
	}
	fix := strings.Join(roster.Notes, " ")
	switch seat.Tier {
	case selector.Independent:
		d.add("tier", Passed, string(seat.Tier), "")
	case selector.InLineage:
		fix += " " + roster.Hint()
		fallthrough
	default:
		d.add("tier", Warned, string(seat.Tier), fix)
	}
}

func (d *Doctor) members(ctx context.Context, models *assembly.Models, roster assembly.Roster) {
	switch members, err := roster.Members, roster.CheckMember(); {
	case err != nil:
		d.fail("members", err, "Set members.model to a chat model that `dissonance models` lists, or remove it.")
	case members.Remote:
		d.add("members", Skipped, members.Model+" is not a local model, so it was not called", "")
	case members.Model == "":
		d.add("members", Warned, "the playbook stands in, so no vote is held", "Run `dissonance setup` to get a model of a second lineage.")
	default:
		d.try(ctx, "members", members.Model, models, roster)
	}
}

func (d *Doctor) try(ctx context.Context, role, model string, models *assembly.Models, roster assembly.Roster) {
	if ctx.Err() != nil {
		return
	}
	d.Calling(model)
	if speed, err := models.Try(ctx, roster, model); err != nil {
		d.fail(role, fmt.Errorf("%s: %w", model, err), fmt.Sprintf(
			"Free some memory, upgrade Ollama or pull the model again. If it still fails, `ollama rm %s` makes way for the next.", model))
	} else {
		d.add(role, Passed, fmt.Sprintf("%s kept to the schema, and reads/writes %s tokens a second", model, speed), "")
	}
}
