package telemetry

import (
	"cmp"
	"regexp"
	"strings"

	"dissonance/configs"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// An intake fills a history from stored events, as the settings would have them read.
type intake struct {
	history      *history.History
	settings     configs.Settings
	aliases      map[string]string
	deliberation *regexp.Regexp
}

func newIntake(window Window, settings configs.Settings) (intake, error) {
	if !window.Since.Before(window.Until) {
		return intake{}, configs.Invalidf("the window is empty; give a length such as --window 7d")
	}
	pattern, err := regexp.Compile("(?i)" + settings.Retrospective.Deliberation)
	if err != nil {
		return intake{}, configs.Invalidf("retrospective.deliberation: %w", err)
	}
	in := intake{history: history.New(settings.Lineages), settings: settings, aliases: map[string]string{}, deliberation: pattern}
	for _, agent := range count.Keys(settings.Retrospective.Aliases) {
		in.aliases[strings.ToLower(agent)] = agent
		for _, alias := range settings.Retrospective.Aliases[agent] {
			in.aliases[strings.ToLower(alias)] = agent
		}
	}
	return in, nil
}

func (in intake) agentName(agent, author string) string {
	if len(in.aliases) == 0 {
		return agent
	}
	return cmp.Or(in.aliases[strings.ToLower(author)], in.aliases[strings.ToLower(agent)], agent)
}

func (in intake) read(e Event) history.Event {
	e.Agent = in.agentName(e.Agent, e.Author)
	return e.read()
}

func (in intake) deliberates(e Event) bool {
	return e.Kind == Deliberation || e.Kind == Operation && e.Delegate != "" && e.Outcome != Rejected &&
		in.settings.Retrospective.Deliberation != "" && in.deliberation.MatchString(e.Delegate)
}

func (in intake) add(e Event) {
	in.history.Add(in.read(e))
	if in.deliberates(e) {
		in.history.Deliberations = append(in.history.Deliberations, new(in.read(e)))
	}
}

func (in intake) review(r Review) {
	in.history.Review(history.Review{Event: in.read(r.Event), LastWork: r.LastWork})
}

func (in intake) tally(w Window, t Tally) {
	if t.Kind.Counts() || t.Kind == CIRun {
		in.history.Count(history.Window(w), history.Bucket{
			Day: t.Day, Kind: history.Kind(t.Kind), Outcome: history.Outcome(t.Outcome), Source: t.Source,
			Agent: in.agentName(t.Agent, ""), Model: t.Model, Harnessed: t.Subagent || t.Agent == t.Source,
		}, t.Count)
	}
}
