package main

import (
	"context"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/selector"
)

func evalCommand(a *app) *cobra.Command {
	var (
		x              assembly.Experiment
		seed, inFull   int
		traces, labels string
		forget         bool
	)
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Measure whether the seat helps, on your own models",
		Long: "Puts items with known answers to the seat and to its rivals, and prints what each found.\n" +
			"If it is interrupted, the same command goes on from where it stopped.\n\n" +
			"  cases      real cases with their decoys: your own marks, or the labelled ones in --clones\n" +
			"  packages   synthetic weeks and packages, half with a planted flaw\n" +
			"  traces     reasoning from a BIG-Bench Mistake file\n" +
			"  answers    the members' own answers to sums\n" +
			"  documents  synthetic plans: the cascade against one critic, best of N and its ablations\n" +
			"  questions  sums: the council against one model",
		Example: "  dissonance eval --set cases\n  dissonance eval --swap\n  dissonance eval --set all --traces tracking_shuffled_objects.jsonl\n  dissonance eval --audition qwen3:8b",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&x.Sets, "set", nil, "a `set` to measure, or all; may be repeated (default packages)")
	flags.StringVar(&traces, "traces", "", "a `file` of BIG-Bench Mistake, for the traces set")
	flags.StringVar(&x.Clones, "clones", "", "a `folder` with clones of the labelled repositories, for the cases set")
	flags.StringVar(&x.Teams, "teams", "", "with --clones: `which` teams, of tuning, held-out or all (default all)")
	flags.StringVar(&labels, "labels", "", "with --clones: a `file` of labels, in place of the built-in ones")
	flags.IntVar(&x.Items, "items", 0, "the `number` of items in each set (default 24, but 4 documents and 12 questions)")
	flags.IntVar(&inFull, "in-full", 0, "take only this `number` of items on to the members' decision, which is slow (default all)")
	flags.IntVar(&seed, "seed", 1000, "the `number` that picks the items; those from 1000 up were never tuned on")
	flags.StringVar(&x.Members, "members", "", "the members' `model` (default as in an assembly)")
	flags.StringVar(&x.Seat, "seat", "", "the `model` in the seat (default as in an assembly)")
	flags.StringVar(&x.Judge, "judge", "", "a `model` of a third lineage to judge free text (default the largest installed)")
	flags.BoolVar(&x.Swap, "swap", false, "measure again with the two models exchanged")
	flags.StringVar(&x.Audition, "audition", "", "try this `model` in the seat; one that fails is seated only for want of another")
	flags.BoolVar(&forget, "forget", false, "with --audition: remove the model's audition instead")
	for _, name := range []string{"set", "traces", "clones", "teams", "labels", "items", "in-full", "members", "seat", "judge", "swap"} {
		cmd.MarkFlagsMutuallyExclusive("audition", name)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if forget {
			return a.forgetAudition(cmd.Context(), x.Audition)
		}
		x.Seed = &seed
		if flags.Changed("in-full") {
			x.InFull = &inFull
		}
		if err := readText(traces, &x.Traces); err != nil {
			return err
		} else if len(x.Traces) > assembly.LongestMotion || traces != "" && x.Traces == "" {
			return configs.Invalidf("%s is empty or over the limit of %d MiB; name one file of BIG-Bench Mistake", traces, assembly.LongestMotion>>20)
		}
		if err := readText(labels, &x.Labels); err != nil {
			return err
		} else if len(x.Labels) > assembly.LongestMotion || labels != "" && x.Labels == "" {
			return configs.Invalidf("%s is empty or over the limit of %d MiB; name a file of labels", labels, assembly.LongestMotion>>20)
		}
		sitting, err := a.evaluate(cmd.Context(), x)
		if err == nil {
			_, err = a.hold(cmd.Context(), sitting)
		}
		return err
	}
	return cmd
}

func (a *app) evaluate(ctx context.Context, x assembly.Experiment) (*assembly.Sitting, error) {
	settings, board, project, err := a.project(ctx)
	if err != nil {
		return nil, err
	}
	return assembly.Evaluate(ctx, board, project, settings, x)
}

func (a *app) forgetAudition(ctx context.Context, model string) error {
	if model == "" {
		return configs.Invalidf("--forget needs --audition MODEL")
	}
	return a.withModels(ctx, windowFlags{}, configs.Machine{}, func(models *assembly.Models, _ []selector.Use) error {
		if err := models.ForgetAudition(ctx, model); err != nil {
			return err
		}
		return a.print(struct {
			Forgotten string `json:"forgotten"`
		}{model}, func() string { return "The audition is forgotten." })
	})
}
