package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
)

func ratifyCommand(a *app) *cobra.Command {
	flags := decisionFlags{Choice: ratify.Choice{Verdict: run.Ratified}}
	cmd := &cobra.Command{
		Use:   "ratify ID",
		Short: "Accept a recommendation, or some of it, and print the hand-off",
		Long: "Accept the adopted packages, or exactly those named with --package, and print a hand-off in\n" +
			"Markdown for whoever will make the changes. Nothing in the project is changed until `dissonance apply`.\n" +
			"ID is any unique prefix, or `latest`.\n" +
			"To ratify a rule in your own words, or with another check or mode, use --edit, or --text, --check and --mode.",
		Example: "  dissonance ratify latest\n  dissonance ratify latest --package 1 --mode block",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := a.decide(cmd.Context(), args[0], flags)
			if err != nil {
				return err
			}
			defer a.warnOfHook(cmd.Context(), r)
			return a.printHandoff(r)
		},
	}
	flags.add(cmd, "a note on what is ratified, for the hand-off and for later assemblies")
	cmd.Flags().IntSliceVar(&flags.Packages, "package", nil, "ratify package `N`; may be repeated (default the adopted ones)")
	cmd.Flags().BoolVar(&flags.AcceptDegraded, "accept-degraded", false, "ratify although the seat was not independent")
	flags.editing.add(cmd)
	return cmd
}

// warnOfHook says so if on_ratify failed. The decision stands, so the command still succeeds.
func (a *app) warnOfHook(ctx context.Context, r run.Run) {
	list, err := ratify.UndeliveredSince(context.WithoutCancel(ctx), a.board, r.Decision.Time)
	if err != nil {
		a.errs.Notef("warning: cannot tell how hooks.on_ratify went: %s", err)
	}
	for _, undelivered := range list {
		if undelivered.Run == r.ID {
			a.errs.Notef("warning: %s", undelivered)
		}
	}
}

// decisionFlags are what ratify and reject share.
type decisionFlags struct {
	ratify.Choice
	yes     bool
	editing editFlags
}

func (f *decisionFlags) add(cmd *cobra.Command, reason string) {
	cmd.Flags().StringVar(&f.Reason, "reason", "", reason)
	cmd.Flags().StringVar(&f.Hash, "hash", "", "refuse unless the text has this `hash`")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
}

// decide shows what would be decided, asks, and records the decision on the very text that was shown.
func (a *app) decide(ctx context.Context, ref string, flags decisionFlags) (run.Run, error) {
	settings, board, project, err := a.project(ctx)
	if err != nil {
		return run.Run{}, err
	}
	r, err := assembly.FindRecommendation(ctx, board, project, ref)
	if err != nil {
		return r, err
	}
	flags.Via, flags.OnRatify = "command line", settings.Hooks.OnRatify
	flags.Advice = ratify.Advice{
		Reason:         "give it with --reason",
		AcceptDegraded: "add --accept-degraded to ratify it all the same",
		Packages:       "name those that you want with --package, or reject it",
	}
	decision, err := flags.Draft(r)
	if err != nil {
		return r, err
	}
	if flags.Edits, err = flags.editing.edits(ctx, r, flags.Choice, decision.Packages); err == nil {
		decision, err = flags.Draft(r)
	}
	if err != nil {
		return r, err
	}
	overtaken, err := assembly.Overtaken(ctx, board, r)
	if err != nil {
		overtaken = []string{"cannot tell what has been decided since: " + err.Error()}
	}
	for _, warning := range append(overtaken, a.undermined(ctx, r, decision.Packages)...) {
		a.errs.Notef("warning: %s", warning)
	}
	if !flags.yes {
		if !a.errs.CanAsk() {
			return r, configs.Invalidf("a person must decide, and there is no terminal to ask on; read `dissonance show %s`, then add --yes", r.ID)
		}
		if err := a.errs.Print(term.Document(r.Preview(decision), a.errs.Width())); err != nil {
			return r, err
		}
		if yes, _ := a.errs.Confirm(ctx, "\nRecord this decision? It cannot be changed."); !yes {
			return r, errors.New("nothing was decided")
		}
	}
	flags.Hash = r.Hash
	return ratify.Decide(ctx, board, r.ID, flags.Choice)
}
