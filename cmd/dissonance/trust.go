package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/setup"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/telemetry/checks"
)

func trustCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let the guard enforce this version of the project's checks",
		Long: "Show the checks in " + checks.FileName + " and ask. The guard enforces only a version of the file that a\n" +
			"person has trusted, so that a cloned or pulled repository gains no voice in an agent's hook.",
		Args: cobra.NoArgs,
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	revoke := cmd.Flags().Bool("revoke", false, "take back the trust in every version")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		file, list, err := a.projectChecks()
		store := checks.StoreOf(a.dbPath, file.Root)
		result := struct {
			File    string         `json:"file"`
			Trusted bool           `json:"trusted"`
			Checks  []checks.Check `json:"checks"`
		}{file.Path(), !*revoke, append([]checks.Check{}, list...)}
		if *revoke {
			if err := store.Revoke(); err != nil {
				return err
			}
			return a.print(result, func() string { return "No version of " + term.Line(file.Path()) + " is trusted now." })
		}
		if err == nil && !store.Trusts(file.Text) {
			if err = a.askPerson(cmd.Context(), *yes, term.Checks(list, a.errs.Width()), "Hold agents to these checks, and tell them these rules?"); err == nil {
				err = store.Trust(file.Text)
			}
		}
		if err != nil {
			return err
		}
		_, detail, fix := a.enforcement()
		return a.print(result, func() string {
			return term.Clean("This version of " + checks.FileName + " is trusted.\nChecks: " + detail + ".\n" + fix)
		})
	}
	return cmd
}

func waiveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "waive CHECK",
		Short: "Let through, once, the next call that a check would stop",
		Long:  "Let through the next call or staged change that the check with this id would stop. A waiver lapses after a day.",
		Args:  cobra.ExactArgs(1),
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, list, err := a.projectChecks()
		if err != nil {
			return err
		}
		var ids []string
		for _, c := range list {
			ids = append(ids, c.ID)
		}
		i := slices.Index(ids, args[0])
		if i < 0 {
			return configs.Invalidf("%s has no check %q; it has %s", file.Path(), args[0], strings.Join(ids, ", "))
		}
		if err := a.askPerson(cmd.Context(), *yes, term.Checks(list[i:i+1], a.errs.Width()), "Waive this check once?"); err != nil {
			return err
		}
		if err := checks.StoreOf(a.dbPath, file.Root).Waive(ids[i]); err != nil {
			return err
		}
		return a.print(map[string]string{"waived": ids[i]}, func() string { return "The next call that " + ids[i] + " would stop goes through, within a day." })
	}
	return cmd
}

// projectChecks reads the checks of the checkout around the working directory or --project.
func (a *app) projectChecks() (checks.File, []checks.Check, error) {
	file, err := checks.Find(a.projectDir)
	if err != nil {
		return file, nil, err
	}
	if file.Text == nil {
		return file, nil, configs.Invalidf("there is no %s; `dissonance help replay` shows how to write a check", file.Path())
	}
	list, err := file.Checks()
	return file, list, err
}

// askPerson shows something and returns nil only if a person agrees to it.
func (a *app) askPerson(ctx context.Context, agreed bool, shown, question string) error {
	if agreed {
		return nil
	}
	if err := a.errs.Print(shown); err != nil {
		return err
	}
	if !a.errs.CanAsk() {
		return configs.Invalidf("a person must decide, and there is no terminal to ask on; read the above, then add --yes")
	}
	if yes, _ := a.errs.Confirm(ctx, "\n"+question); !yes {
		return errors.New("nothing was changed")
	}
	return nil
}

// enforcement says whether agents are held to the project's checks.
func (a *app) enforcement() (status setup.Status, detail, fix string) {
	file, list, err := a.projectChecks()
	switch _, absent := os.Lstat(file.Path()); {
	case absent != nil, err == nil && len(list) == 0:
		return setup.Skipped, "the project has none in " + checks.FileName, ""
	case err != nil:
		return setup.Warned, "not enforced: " + err.Error(), "Correct the file, then run `dissonance trust`."
	case !checks.StoreOf(a.dbPath, file.Root).Trusts(file.Text):
		return setup.Warned, "not enforced: this version of " + file.Path() + " has not been trusted", "Run `dissonance trust`, which shows the checks and asks."
	}
	guarded, amiss := a.paths().Guarded(file.Root)
	blocking := len(slices.DeleteFunc(slices.Clone(list), func(c checks.Check) bool { return c.Mode != checks.Block }))
	detail = fmt.Sprintf("%s (%d blocking) enforced in %s", english.Plural(len(list), "check", ""), blocking, english.WordSeries(guarded, "and"))
	switch {
	case len(guarded) == 0 && len(amiss) == 0:
		return setup.Warned, "not enforced, since no agent runs the guard", "Run `dissonance connect claude`, or the same for codex, cursor, copilot or gemini."
	case len(guarded) == 0:
		detail = "not enforced"
	case len(amiss) == 0:
		return setup.Passed, detail, ""
	}
	return setup.Warned, detail + "; " + strings.Join(amiss, "; "), "Mend that file, or run `dissonance connect` again."
}
