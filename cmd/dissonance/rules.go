package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/telemetry"
)

func rulesCommand(a *app) *cobra.Command {
	var flags windowFlags
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "Show which written rules agents keep or break; needs no model",
		Long: "List the rules in AGENTS.md, CLAUDE.md and the like as kept, broken, unused, stale or unchecked,\n" +
			"by the window's conversations and commits. Only --propose calls a model.",
		Args: cobra.NoArgs,
	}
	flags.add(cmd)
	all := cmd.Flags().Bool("all", false, "list every rule and every case")
	size := cmd.Flags().Bool("size", false, "print only the size of the instructions in tokens, and its growth")
	propose := cmd.Flags().Bool("propose", false, "have a large model propose checks for the rules that have none")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		settings, board, project, err := a.project(ctx)
		if err != nil {
			return err
		}
		window, err := a.syncWindow(ctx, board, project, settings, flags)
		if err != nil {
			return err
		}
		audit, err := board.AuditRules(ctx, project, window, settings)
		if err == nil && *propose && !*size {
			var proposed []telemetry.ProposedCheck
			if proposed, err = a.proposeChecks(ctx, project.Root, settings, audit); err == nil {
				audit, err = board.AuditRules(ctx, project, window, settings, proposed...)
			}
		}
		switch {
		case err != nil:
			return err
		case *size:
			return a.print(audit.Size, func() string { return term.RuleFiles(audit, a.out.Width()) })
		case a.json:
			for _, note := range audit.Notes {
				a.errs.Notef("%s", note)
			}
		}
		return a.print(audit.Rules, func() string { return term.Rules(project.Name, audit, *all, a.out.Width()) })
	}
	return cmd
}

func (a *app) proposeChecks(ctx context.Context, root string, settings configs.Settings, audit telemetry.RuleAudit) (proposed []telemetry.ProposedCheck, err error) {
	models, err := assembly.OpenModels(ctx, a.board, settings)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, models.Close()) }()
	return models.In(root).ProposeChecks(ctx, audit, a.errs.Notef)
}
