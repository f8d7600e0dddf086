package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/telemetry"
)

type casesFlags struct {
	// only is nil where no package was named.
	only                *int
	right, wrong, clear []int
	judge               bool
}

func casesCommand(a *app) *cobra.Command {
	var flags casesFlags
	cmd := &cobra.Command{
		Use:   "cases [ID]",
		Short: "List a recommendation's cases, and mark them right or wrong",
		Long: "List each package's cases, with what the seat made of each and your mark. A case that you mark\n" +
			"wrong is left out of its finding from then on, and the seat is not asked again about one that\n" +
			"you mark right. The run's own text does not change.",
		Args: cobra.MaximumNArgs(1),
	}
	only := cmd.Flags().Int("package", 0, "only the cases of package `N`")
	cmd.Flags().IntSliceVar(&flags.right, "right", nil, "mark cases `N,...` as showing the trouble")
	cmd.Flags().IntSliceVar(&flags.wrong, "wrong", nil, "mark cases `N,...` as not showing it")
	cmd.Flags().IntSliceVar(&flags.clear, "clear", nil, "take back the marks of cases `N,...`")
	cmd.Flags().BoolVar(&flags.judge, "judge", false, "go through the unmarked cases one by one, each among its steps")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("package") {
			flags.only = only
		}
		return a.cases(cmd.Context(), refIn(args), flags)
	}
	return cmd
}

func (a *app) cases(ctx context.Context, ref string, flags casesFlags) error {
	_, board, project, err := a.project(ctx)
	if err != nil {
		return err
	}
	r, err := assembly.FindRecommendation(ctx, board, project, ref)
	if err != nil {
		return err
	}
	if flags.judge && !a.errs.CanAsk() {
		return configs.Invalidf("--judge needs a terminal to ask on; give the numbers with --right and --wrong")
	}
	if err := a.mark(ctx, r, flags); err != nil {
		return err
	}
	if flags.judge {
		if err := a.judge(ctx, r, flags); err != nil {
			return err
		}
	}
	docket, err := a.docket(ctx, r, flags)
	if err != nil {
		return err
	}
	return a.print(docket, func() string { return term.Docket(r, docket, a.out.Width()) })
}

func (a *app) docket(ctx context.Context, r run.Run, flags casesFlags) (run.Docket, error) {
	docket, err := assembly.Docket(ctx, a.board, r, *a.settings)
	if err != nil || flags.only == nil {
		return docket, err
	}
	return docket.Only(*flags.only)
}

// undermined has a sentence for each finding of some packages that the person's marks leave too few cases.
func (a *app) undermined(ctx context.Context, r run.Run, packages []int) (warnings []string) {
	docket, err := assembly.Docket(ctx, a.board, r, *a.settings)
	if err != nil {
		return []string{"cannot tell how its cases were marked: " + err.Error()}
	}
	for _, c := range docket.Corrections() {
		if c.TooFew && slices.Contains(packages, c.Package) {
			warnings = append(warnings, fmt.Sprintf("Package %d: %s", c.Package, c))
		}
	}
	return warnings
}

// mark records what the flags say, if they say anything.
func (a *app) mark(ctx context.Context, r run.Run, flags casesFlags) error {
	docket, err := a.docket(ctx, r, flags)
	if err != nil {
		return err
	}
	calls := map[int]telemetry.Called{}
	for _, flag := range []struct {
		called  telemetry.Called
		numbers []int
	}{{telemetry.Right, flags.right}, {telemetry.Wrong, flags.wrong}, {telemetry.Unmarked, flags.clear}} {
		for _, number := range flag.numbers {
			if _, _, err := docket.Case(number); err != nil {
				return err
			}
			if other, named := calls[number]; named && other != flag.called {
				return configs.Invalidf("case %d is named twice; give it to only one of --right, --wrong and --clear", number)
			}
			calls[number] = flag.called
		}
	}
	if len(calls) == 0 {
		return nil
	}
	return ratify.Mark(ctx, a.board, r.ID, calls)
}

// judge asks about each unmarked case, and records each answer as it is given.
// The seat's answer is shown only afterwards, so that it does not sway the mark that it is held against.
func (a *app) judge(ctx context.Context, r run.Run, flags casesFlags) error {
	docket, err := a.docket(ctx, r, flags)
	if err != nil {
		return err
	}
	project, err := a.board.Project(ctx, r.Root)
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(docket.Cases(), func(c run.ListedCase) bool { return c.Mark != telemetry.Unmarked })
	for i, c := range open {
		scene, event, err := a.board.Surroundings(ctx, project, c.Case)
		if err != nil {
			return err
		}
		if err := a.errs.Print(term.CaseToJudge(c, len(open)-i-1, scene, event, a.errs.Width())); err != nil {
			return err
		}
		answer, err := a.errs.Choose(ctx, "Is this case", "right", "wrong", "skip", "quit")
		switch {
		case err != nil || answer == "quit":
			return err
		case answer == "skip":
			continue
		}
		if err := ratify.Mark(ctx, a.board, r.ID, map[int]telemetry.Called{c.Number: telemetry.Called(answer)}); err != nil {
			return err
		}
		if c.Counted {
			a.errs.Notef("The seat: %s", c.Answer())
		}
	}
	return nil
}
