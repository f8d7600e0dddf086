package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
)

// errVerdict is a verdict that --fail-on names. It has an exit code of its own, since the run did not fail.
var errVerdict = errors.New("the verdict is")

func critiqueCommand(a *app) *cobra.Command {
	var (
		motion                           assembly.Motion
		seed                             seedFlag
		protocol, context, prior, failOn string
		evidence                         []string
	)
	cmd := &cobra.Command{
		Use:   "critique FILE",
		Short: "Have a model of another lineage attack a plan or a diff",
		Long: "Review FILE, or standard input if it is -.\n\n" +
			"  cold          one anonymous critic; for a plan that looks good to you\n" +
			"  cascade       many objections, then sifted; for an argument\n" +
			"  disagreement  built up, attacked and patched, to a verdict; for a design",
		Example: "  dissonance critique plan.md\n  git diff | dissonance critique -\n  dissonance critique design.md --protocol disagreement --fail-on redesign",
		Args:    cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&protocol, "protocol", "cold", "cold, cascade or disagreement")
	flags.StringVar(&motion.Focus, "focus", "", "what to look at above all")
	flags.StringVar(&context, "context", "", "cold: a `file` about the project, for a second role that marks false positives")
	flags.StringVar(&prior, "prior", "", "cold: a `file` of your own findings; if one is serious, no model is called")
	flags.StringArrayVar(&evidence, "evidence", nil, "cascade: a `file` to check claims against; may be repeated")
	flags.StringSliceVar(&motion.Without, "without", nil, "cascade: a `stage` to leave out; may be repeated")
	flags.StringVar(&failOn, "fail-on", "", "disagreement: exit with 5 on this `verdict` or worse (groundable or redesign)")
	seed.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		motion.Protocol, motion.Name, motion.Seed = run.Protocol(strings.ToLower(protocol)), filepath.Base(args[0]), seed.given()
		if args[0] == "-" {
			motion.Name = "standard input"
		}
		failing, err := failingVerdicts(failOn, motion.Protocol)
		motion.Evidence = make([]string, len(evidence))
		err = errors.Join(err, readText(args[0], &motion.Text), readText(context, &motion.Context), readText(prior, &motion.Prior))
		for i, path := range evidence {
			err = errors.Join(err, readText(path, &motion.Evidence[i]))
		}
		if err != nil {
			return err
		}
		r, err := a.deliberate(cmd.Context(), motion)
		if err == nil && slices.Contains(failing, r.Review.Verdict) {
			return fmt.Errorf("%w %s", errVerdict, r.Review.Verdict.Title())
		}
		return err
	}
	return cmd
}

func failingVerdicts(failOn string, protocol run.Protocol) ([]run.Verdict, error) {
	switch name := strings.ToLower(failOn); {
	case protocol == run.Council:
		return nil, configs.Invalidf("a council answers a question: use `dissonance council`")
	case name == "":
		return nil, nil
	case protocol != run.Disagreement:
		return nil, configs.Invalidf("--fail-on needs a verdict, which only --protocol disagreement gives")
	case name == string(run.Groundable):
		return []run.Verdict{run.Groundable, run.Redesign}, nil
	case strings.HasSuffix(name, string(run.Redesign)):
		return []run.Verdict{run.Redesign}, nil
	}
	return nil, configs.Invalidf("--fail-on takes groundable or redesign, not %q", failOn)
}

func (a *app) deliberate(ctx context.Context, motion assembly.Motion) (run.Run, error) {
	settings, board, project, err := a.project(ctx)
	if err != nil {
		return run.Run{}, err
	}
	sitting, err := assembly.Deliberate(ctx, board, project, settings, motion)
	if err != nil {
		return run.Run{}, err
	}
	return a.hold(ctx, sitting)
}

// readText reads a file, or standard input for "-", as far as a motion's limit and a byte. An empty path reads nothing.
func readText(path string, text *string) (err error) {
	file := os.Stdin
	if path == "" {
		return nil
	} else if path != "-" {
		if file, err = os.Open(path); err != nil {
			return configs.Invalidf("%w; check the path", err)
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), assembly.LongestMotion+1))
	*text = string(data)
	if err != nil {
		return configs.Invalidf("%w; name a text file", err)
	}
	return nil
}
