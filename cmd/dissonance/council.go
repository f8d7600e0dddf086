package main

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
)

func councilCommand(a *app) *cobra.Command {
	var (
		motion           = assembly.Motion{Protocol: run.Council}
		seed             seedFlag
		context, profile string
	)
	cmd := &cobra.Command{
		Use:     "council QUESTION",
		Short:   "Put a question to several models, and get a memo to decide on",
		Example: `  dissonance council "Should we split this service?" --context docs/architecture.md`,
		Args:    cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	flags.IntVar(&motion.Seats, "seats", 5, "3 or 5")
	flags.StringVar(&motion.Domain, "domain", "general", "the `subject` that the seats' believability is kept under")
	flags.StringVar(&context, "context", "", "a `file` of background for the seats")
	flags.StringVar(&profile, "profile", "", "cast the seats against a `file` of trait scores from 0 to 100")
	flags.BoolVar(&motion.FromSignals, "from-signals", false, "cast the seats against the retrospective's signals")
	seed.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		motion.Text, motion.Seed = strings.Join(args, " "), seed.given()
		var scores string
		err := errors.Join(readText(context, &motion.Context), readText(profile, &scores))
		if motion.Text == "-" {
			err = errors.Join(err, readText("-", &motion.Text))
		}
		if err == nil && profile != "" {
			motion.Profile, err = parseProfile(profile, scores)
		}
		if err == nil {
			_, err = a.deliberate(cmd.Context(), motion)
		}
		return err
	}
	return cmd
}

// traitScore matches a name and a score in TOML, YAML, JSON, CSV or a typed list.
var traitScore = regexp.MustCompile(`(?m)(\pL[\pL _-]*?)"?[ \t]*[:=,;\t ][ \t]*"?(-?\d+(?:[.,]\d+)?)(?:%|/100)?"?[ \t]*(?:[,;}]|\r?$)`)

func parseProfile(path, text string) (map[string]float64, error) {
	profile := map[string]float64{}
	for n, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		matches := traitScore.FindAllStringSubmatch(line, -1)
		if len(profile) > 0 && len(matches) == 0 && strings.ContainsAny(line, "0123456789") {
			return nil, configs.Invalidf("%s:%d: %q is not a trait and its score; write it like `Organized = 26`", path, n+1, strings.TrimSpace(line))
		}
		for _, match := range matches {
			profile[match[1]], _ = strconv.ParseFloat(strings.Replace(match[2], ",", ".", 1), 64) // the pattern has matched a number
		}
	}
	if len(profile) == 0 {
		return nil, configs.Invalidf("%s holds no trait scores; write one a line, like `Organized = 26`", path)
	}
	return profile, nil
}
