package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dissonance/cmd/dissonance/internal/term"
	"dissonance/telemetry/checks"
)

func verifyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify [BASE..TIP]",
		Short: "Hold a change to the project's checks, in a git hook or CI",
		Long: "Run the checks that git alone can judge, and name those that it cannot. They are read from the last\n" +
			"commit, or from the base of the range, so that a change cannot loosen its own.\n" +
			"Exit with 1 if a check in block mode is broken.",
		Example: "  dissonance verify\n  dissonance verify origin/main..HEAD",
		Args:    cobra.MaximumNArgs(1),
	}
	strict := cmd.Flags().Bool("strict", false, "fail on a check in warn mode too")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var v checks.Verification
		if len(args) == 0 {
			v, err = checks.VerifyStaged(cmd.Context(), a.dbPath, a.projectDir)
		} else {
			v, err = checks.VerifyRange(cmd.Context(), a.projectDir, args[0])
		}
		if err != nil {
			return err
		}
		if len(v.Notes) > 0 {
			if _, board, project, err := a.project(cmd.Context()); err == nil {
				_, _ = board.Record(cmd.Context(), project, v.Notes) // the verdict stands without its record
			}
		}
		var failed []string
		for _, c := range v.Checks {
			if c.Status == checks.Broken && (c.Mode == checks.Block || *strict) {
				failed = append(failed, c.ID)
			}
		}
		if err := a.print(v, func() string { return term.Verification(v, a.out.Width()) }); err != nil || failed == nil {
			return err
		}
		return fmt.Errorf("the change breaks %s", strings.Join(failed, ", "))
	}
	return cmd
}
