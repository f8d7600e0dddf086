package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
)

func settleCommand(a *app) *cobra.Command {
	var packages []int
	cmd := &cobra.Command{
		Use:   "settle ID win|mixed|loss",
		Short: "Say yourself how a ratified change turned out",
		Long:  "Say how a ratified package turned out. This overrides the measurement, and weighs its voters from then on.",
		Args:  cobra.ExactArgs(2),
	}
	cmd.Flags().IntSliceVar(&packages, "package", nil, "settle package `N`; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		_, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		r, err := assembly.FindRecommendation(ctx, board, project, args[0])
		if err != nil {
			return err
		}
		result := struct {
			Run      string      `json:"run"`
			Packages []int       `json:"packages"`
			Result   run.Outcome `json:"result"`
		}{Run: r.ID, Result: run.Outcome(strings.ToLower(args[1]))}
		if result.Packages, err = ratify.Settle(ctx, board, r.ID, packages, result.Result); err != nil {
			return err
		}
		return a.print(result, func() string {
			return fmt.Sprintf("Settled run %s as %s. `dissonance ledger` shows the weights.", r.ID, result.Result)
		})
	}
	return cmd
}
