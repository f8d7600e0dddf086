package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"dissonance/configs"
	"dissonance/telemetry/ingest"
)

const whatIsKept = "what people typed, the commands that agents ran, the telling lines of failures, paths, and the ends of replies"

func keepTextCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keep-text",
		Short: "Let an earlier version's database keep conversations' text",
		Long: "Earlier versions kept no text of conversations, so their blackboards keep none until you agree.\n" +
			"This asks, and then reads again the transcripts that are still on disk. To stop keeping text, and\n" +
			"remove what is kept, set sources.keep_text to \"0s\".",
		Args: cobra.NoArgs,
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		settings, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		keep := settings.Sources.KeepText
		if keep == 0 {
			return configs.Invalidf("sources.keep_text is \"0s\" in %s, so no text would be kept; take that out, and run this again", a.configPath)
		}
		custody, err := board.Custody(ctx)
		if err == nil && !custody.Agreed {
			a.errs.Notef("The blackboard would keep %s, for every project.\nThey are redacted, and go %s after their import.", whatIsKept, keep)
			err = a.confirm(ctx, *yes, "Keep the text of conversations?", "no text is kept")
		}
		if err == nil {
			err = board.AgreeToText(ctx)
		}
		if err != nil {
			return err
		}
		a.errs.Notef("The text of conversations is kept for %s.", keep)
		return a.printImport(ingest.Discover(ctx, board, project, settings))
	}
	return cmd
}

// confirm asks a person, unless --yes has answered. Its error says what a refusal leaves.
func (a *app) confirm(ctx context.Context, yes bool, question, otherwise string) error {
	if yes {
		return nil
	}
	if !a.errs.CanAsk() {
		return configs.Invalidf("a person must agree, and there is no terminal to ask on, so %s; add --yes", otherwise)
	}
	if agreed, _ := a.errs.Confirm(ctx, question); !agreed {
		return errors.New(otherwise)
	}
	return nil
}

// tellOfText says once that text is kept, when there first is some, or that an upgraded blackboard keeps none.
// A failure is left for the command's own work to meet.
func (a *app) tellOfText(ctx context.Context, settings configs.Settings) {
	custody, err := a.board.Custody(ctx)
	if err != nil || custody.Told || settings.Sources.KeepText == 0 || custody.Agreed && !custody.HoldsText || unheard() {
		return
	}
	notice := "This version can find what went wrong in conversations, if it may keep their text. This blackboard keeps none until you agree: run `dissonance keep-text`."
	if custody.Agreed {
		notice = fmt.Sprintf("dissonance keeps the text of conversations for %s, redacted, in %s: %s. To keep none, set sources.keep_text to \"0s\".",
			settings.Sources.KeepText, a.board.Path(), whatIsKept)
	}
	a.errs.Notef("%s", notice)
	_ = a.board.NoteTold(ctx)
}

// unheard reports whether standard error is thrown away, as it is for an import that a hook started.
func unheard() bool {
	stderr, err := os.Stderr.Stat()
	null, other := os.Stat(os.DevNull)
	return err == nil && other == nil && os.SameFile(stderr, null)
}
