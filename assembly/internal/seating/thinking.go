package seating

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"

	"dissonance/selector"
)

// thinkingOf reads the controls that the server lists for a model. An older server lists none, and a newer one not for every template.
func thinkingOf(shown *api.ShowResponse) selector.Thinking {
	switch {
	case !slices.Contains(shown.Capabilities, model.CapabilityThinking): // the server would refuse any level
		return selector.Thinking{}
	case shown.Thinking.Valid():
		values := shown.Thinking.Values
		return selector.Thinking{Can: len(values) > 1 || values[0] != false, Must: !shown.Thinking.Supports(false), Level: lowestLevel(values)}
	case strings.ReplaceAll(cmp.Or(header(shown.ModelInfo).text("general.architecture"), shown.Details.Family), "-", "") == "gptoss":
		return selector.Thinking{Can: true, Must: true, Level: "low"}
	}
	return selector.Thinking{Can: true, Must: opensThinking(shown.Template)}
}

// lowestLevel goes by the usual names, and else takes the first: the server lists them from the lowest up.
func lowestLevel(values []any) string {
	for _, value := range slices.Concat([]any{"minimal", "low"}, values) {
		if level, named := value.(string); named && slices.Contains(values, value) {
			return level
		}
	}
	return ""
}

var thinkingSwitch = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.Think\b|enable_thinking`) })

// opensThinking reports whether a template leaves the model inside a thought, whatever the request says.
func opensThinking(template string) bool {
	return strings.LastIndex(template, "<think>") > strings.LastIndex(template, "</think>") && !thinkingSwitch().MatchString(template)
}
