package main

import (
	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/run"
)

func conveneCommand(a *app) *cobra.Command {
	var (
		window  windowFlags
		request assembly.Request
		seed    seedFlag
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use:   "convene",
		Short: "Review the week and write a recommendation for you to decide on",
		Long: "Read the week's commits and conversations, and propose up to three changes, each with its cases.\n" +
			"A local model of another lineage objects to them; `dissonance setup` gets one. With none, code's own\n" +
			"checks object. A quiet week calls no model. Nothing in the project is changed.",
		Example: "  dissonance convene --no-model\n  dissonance convene --until 2026-05-16 --window 2w",
		Args:    cobra.NoArgs,
	}
	window.add(cmd)
	seed.add(cmd)
	cmd.Flags().BoolVar(&request.Force, "force", false, "hold an assembly even if the week is quiet")
	cmd.Flags().BoolVar(&request.NoModel, "no-model", false, "take a first look, with no model")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the seating and what would leave the machine, and call no model")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		settings, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		if request.Window, err = window.window(settings); err != nil {
			return err
		}
		request.Seed = seed.given()
		if dryRun {
			plan, err := assembly.DryRun(ctx, board, project, settings, request, func(p run.Progress) { a.errs.Notef("%s", p.Detail) })
			if err != nil {
				return err
			}
			return a.printDocument(plan, plan.Report(), false)
		}
		sitting, err := assembly.Convene(ctx, board, project, settings, request)
		if err != nil {
			return err
		}
		r, err := a.hold(ctx, sitting)
		if err != nil {
			return err
		}
		return a.pointBack(ctx, project, r.Evidence.Retrospective)
	}
	return cmd
}

// seedFlag is --seed.
type seedFlag struct {
	value int
	cmd   *cobra.Command
}

func (f *seedFlag) add(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().IntVar(&f.value, "seed", 0, "the `number` behind sampling and shuffles (default random)")
}

func (f *seedFlag) given() *int {
	if !f.cmd.Flags().Changed("seed") {
		return nil
	}
	return &f.value
}
