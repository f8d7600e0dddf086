package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

func checkCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Look for damage in the database",
		Long: "Read the whole blackboard, and test its tables, its hashes and each run's record. Exit with 1 on a problem.\n" +
			"To hold a change to the project's checks, use `dissonance verify`.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			board, err := a.openStored(cmd.Context())
			if err != nil {
				return err
			}
			audit, err := assembly.Check(cmd.Context(), board)
			if err != nil {
				return err
			}
			result := struct {
				OK bool `json:"ok"`
				assembly.Audit
			}{len(audit.Breaches) == 0, audit}
			if err := a.print(result, func() string { return auditText(audit) }); err != nil || result.OK {
				return err
			}
			return fmt.Errorf("the blackboard %s is damaged or was edited (%s); keep a copy of it, and restore a backup that passes `dissonance check --db BACKUP`",
				audit.Blackboard, english.Plural(len(audit.Breaches), "problem", ""))
		},
	}
}

// openStored opens the blackboard for a command that needs no settings. It refuses a path
// given with --db that names nothing, which would otherwise pass as a sound, empty blackboard.
func (a *app) openStored(ctx context.Context) (_ *blackboard.Board, err error) {
	if _, err := os.Stat(a.dbPath); errors.Is(err, fs.ErrNotExist) && a.dbPath != configs.BlackboardPath() {
		return nil, configs.Invalidf("there is no blackboard at %s; check the path in --db", a.dbPath)
	}
	a.board, err = blackboard.Open(ctx, a.dbPath)
	return a.board, err
}

func auditText(audit assembly.Audit) string {
	if len(audit.Breaches) == 0 {
		return fmt.Sprintf("%s is sound · %s checked", term.Line(audit.Blackboard), english.Plural(audit.Runs, "run", ""))
	}
	var lines []string
	for _, breach := range audit.Breaches {
		where := breach.Check
		if breach.Run != "" {
			where = "run " + breach.Run + ", " + where
		}
		lines = append(lines, term.Line(where+": "+breach.Detail))
	}
	return strings.Join(lines, "\n")
}
