package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/checks"
)

func forgetCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forget (--conversation ID | --text STRING)",
		Short: "Remove one conversation or one string everywhere, for good",
		Long: "Remove one conversation, or one string in any case, from every project: steps, events, what was read\n" +
			"from git, and the evidence, journals and results of runs. No import brings it back.\n\n" +
			"A run whose result changes gets a new hash. Its decision still names the old one, and a record joins\n" +
			"the two, so `check` passes. Backups, exports and the agents' own transcripts are not touched.",
		Example: "  dissonance forget --conversation 5f3c9a1e\n  dissonance forget --text -    # asks for it, so that it stays out of the shell's history",
		Args:    cobra.NoArgs,
	}
	var what blackboard.Forgetting
	cmd.Flags().StringVar(&what.Conversation, "conversation", "", "the conversation's `id`, or as much of it as a report shows")
	cmd.Flags().StringVar(&what.Text, "text", "", "the `string`, or - to read it from standard input")
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what would be removed")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if (what.Conversation == "") == (what.Text == "") {
			return configs.Invalidf("say what to forget with one of --conversation ID and --text STRING")
		}
		if what.Text == "-" {
			if what.Text, err = a.readSecret(); err != nil {
				return err
			}
		}
		erasure, err := a.forget(cmd.Context(), what, *dryRun, *yes)
		if err != nil {
			return err
		}
		return a.print(struct {
			assembly.Erasure
			DryRun bool `json:"dry_run"`
		}{erasure, *dryRun}, func() string { return erasureText(erasure, *dryRun) })
	}
	return cmd
}

func (a *app) forget(ctx context.Context, what blackboard.Forgetting, dryRun, yes bool) (assembly.Erasure, error) {
	board, err := a.openStored(ctx)
	if err != nil {
		return assembly.Erasure{}, err
	}
	a.clean(ctx)
	preview, err := assembly.PreviewForget(ctx, board, what)
	if err != nil || dryRun {
		return preview, err
	}
	if !yes {
		a.errs.Notef("%s", erasureText(preview, true))
	}
	if err := a.confirm(ctx, yes, "Forget it? This cannot be undone.", "nothing was forgotten"); err != nil {
		return preview, err
	}
	if err := checks.DiaryOf(a.dbPath).Erase(); err != nil {
		return preview, err
	}
	return assembly.Forget(ctx, board, what)
}

// readSecret takes a line that is not shown from a terminal, and everything from a pipe or a file.
func (a *app) readSecret() (string, error) {
	var text []byte
	var err error
	if input := int(os.Stdin.Fd()); xterm.IsTerminal(input) {
		a.errs.Notef("Type the string to forget. It is not shown.")
		text, err = xterm.ReadPassword(input)
	} else {
		text, err = io.ReadAll(io.LimitReader(os.Stdin, 1<<20))
	}
	return strings.TrimPrefix(string(text), "\ufeff"), err
}

func erasureText(e assembly.Erasure, preview bool) string {
	places := placesOf(e)
	lines := []string{"Removed it from " + places + ", and compacted the file. It is never stored again."}
	if places == "" {
		lines[0] = "Nothing that is stored holds it. Once forgotten, it is never stored."
	} else if preview {
		lines[0] = "Would remove it from " + places + "."
	}
	if len(e.Runs) > 0 {
		lines = append(lines, "Runs: "+strings.Join(e.Runs, ", "),
			"A run whose result changes gets a new hash. A decision keeps the old one, and a record joins the two, so `dissonance check` passes.")
	}
	for _, table := range e.Remains {
		lines = append(lines, "It is still in "+cmp.Or(map[string]string{
			"decisions":    "a decision, which is never edited.",
			"applications": "the lines that would undo an applied change, which must match your own files.",
		}[table], "the table "+table+", as part of a path, an id or one of the program's own words."))
	}
	return strings.Join(append(lines, "Backups, exports, git and the agents' own transcripts are not touched."), "\n")
}

func placesOf(e assembly.Erasure) string {
	var places []string
	if e.Steps > 0 {
		places = append(places, fmt.Sprintf("%s of %s", english.Plural(e.Steps, "step", ""), english.Plural(e.Conversations, "conversation", "")))
	}
	for _, place := range []struct {
		count int
		name  string
	}{{e.Events, "event"}, {e.Others, "cached text"}, {len(e.Runs), "run"}} {
		if place.count > 0 {
			places = append(places, english.Plural(place.count, place.name, ""))
		}
	}
	return english.WordSeries(places, "and")
}

// clean does what is owed to stored text. A blackboard that cannot be written can still be read, so failing is a warning.
func (a *app) clean(ctx context.Context) {
	erasure, err := assembly.Clean(ctx, a.board)
	if places := placesOf(erasure); err == nil && places != "" {
		a.errs.Notef("Secrets or forgotten text were taken out of %s. Backups are not touched.", places)
	} else if err != nil && ctx.Err() == nil {
		a.errs.Notef("warning: stored text has yet to be cleaned of secrets and of what was forgotten: %s", err)
	}
}
