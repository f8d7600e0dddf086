package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
	"dissonance/cmd/dissonance/internal/setup"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
)

type applyFlags struct {
	ratify.Order
	hash     string
	yes, dry bool
}

func applyCommand(a *app) *cobra.Command {
	flags := applyFlags{Order: ratify.Order{Via: "command line"}}
	cmd := &cobra.Command{
		Use:   "apply ID",
		Short: "Write ratified rules and checks into the project, or undo that",
		Long: "Show what a run's ratified packages change in the agents' instructions and in .dissonance.toml, and ask. Then write\n" +
			"that, trust the checks and start the review period. Nothing is committed. --undo takes it all back.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.apply(cmd.Context(), args[0], flags) },
	}
	cmd.Flags().IntSliceVar(&flags.Packages, "package", nil, "only package `N`; may be repeated (default all that were ratified)")
	cmd.Flags().BoolVar(&flags.Undo, "undo", false, "take the change out again, and end its review period")
	cmd.Flags().StringArrayVar(&flags.Files, "file", nil, "put a new rule in this `file`, named from the project's root (default the one that your agents read)")
	cmd.Flags().BoolVar(&flags.dry, "dry-run", false, "only show the diff and its hash")
	cmd.Flags().StringVar(&flags.hash, "hash", "", "refuse unless the diff has this `hash`")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) apply(ctx context.Context, ref string, flags applyFlags) error {
	_, board, project, err := a.project(ctx)
	if err != nil {
		return err
	}
	r, err := assembly.FindRecommendation(ctx, board, project, ref)
	if err != nil {
		return err
	} else if r.Status == run.Pending {
		return configs.Invalidf("run %s awaits your decision; `dissonance ratify %[1]s` comes first", r.ID)
	}
	flags.Dir, flags.Watched = a.projectDir, !flags.yes && !flags.dry && a.errs.CanAsk()
	plan, err := ratify.Prepare(ctx, board, r.ID, flags.Order)
	if err == nil && flags.hash != "" {
		err = plan.Require(flags.hash)
	}
	if err != nil {
		return err
	}
	if flags.dry {
		return a.print(plan, func() string {
			return a.planText(plan, a.out) + "\nNothing was written. The diff's hash is " + plan.Hash + "."
		})
	}
	if err := a.agreeTo(ctx, plan, flags.yes); err != nil {
		return err
	}
	if err := plan.CarryOut(ctx, board); err != nil {
		return err
	}
	entries, err := a.entriesOf(ctx, r, plan.Packages)
	if err != nil {
		return err
	}
	return a.print(struct {
		ratify.Plan
		Entries []run.Entry `json:"outcomes"`
	}{plan, entries}, func() string {
		if flags.yes {
			return a.planText(plan, a.out) + "\n" + a.appliedNow(plan, entries)
		}
		return a.appliedNow(plan, entries)
	})
}

func (a *app) agreeTo(ctx context.Context, plan ratify.Plan, agreed bool) error {
	if agreed {
		return nil
	}
	if err := a.errs.Print(a.planText(plan, a.errs)); err != nil {
		return err
	}
	if !a.errs.CanAsk() {
		return configs.Invalidf("a person must agree, and there is no terminal to ask on; read the above, then add --yes --hash %.12s", plan.Hash)
	}
	question := "Write this?"
	if len(plan.Changes) == 0 {
		question = "Record that?"
	}
	if yes, _ := a.errs.Confirm(ctx, "\n"+question); !yes {
		return errors.New("nothing was changed")
	}
	return nil
}

func (a *app) planText(plan ratify.Plan, screen *term.Screen) string {
	text := "In " + term.Line(plan.Root) + ":\n"
	for _, change := range plan.Changes {
		text += "\n" + term.Diff(change.Diff)
	}
	if len(plan.Changes) == 0 {
		text += "The files are already as they should be.\n"
	}
	if plan.Trusts && len(plan.Others) > 0 {
		text += "\nThe file also has these checks, which you have not trusted. Agreeing trusts them too:\n" + term.Checks(plan.Others, screen.Width())
	}
	for _, note := range plan.Notes {
		text += "\n" + term.Line(note) + "\n"
	}
	return text
}

// appliedNow says what was done, and what is left to the person.
func (a *app) appliedNow(plan ratify.Plan, entries []run.Entry) string {
	var lines []string
	for _, e := range entries {
		switch {
		case plan.Undo && e.Applied.IsZero():
			lines = append(lines, fmt.Sprintf("Package %d is undone, and will not be measured.", e.Package))
		case plan.Undo:
			lines = append(lines, fmt.Sprintf("Package %d is undone. Its review period was over, so its outcome stands.", e.Package))
		case e.Due.IsZero():
			lines = append(lines, fmt.Sprintf("Package %d is applied.", e.Package))
		default:
			lines = append(lines, fmt.Sprintf("Package %d is applied, and is measured up to %s.", e.Package, e.Due.Format(time.DateOnly)))
		}
	}
	if !plan.Undo && slices.ContainsFunc(entries, func(e run.Entry) bool { return len(e.Work.Checks) > 0 }) {
		a.projectDir = plan.Root
		if status, detail, fix := a.enforcement(); status != setup.Skipped {
			lines = append(lines, term.Line("Checks: "+detail+". "+fix))
		}
	}
	if len(plan.Changes) > 0 {
		lines = append(lines, "Nothing was committed. Commit the change to share it with your team.")
	}
	if !plan.Undo {
		lines = append(lines, "`dissonance apply "+plan.Run+" --undo` takes it back.")
	}
	return strings.Join(lines, "\n")
}
