package detect

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
)

var (
	missingName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`command not found: ([\w.-]+)|([\w.-]+): command not found`)
	})
	needsConsent = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)requires? approval|requested permissions to|haven't granted`)
	})
)

// cureErrors gives a class of errors a cure only where its cases name the program or the commands at fault.
func (s *Survey) cureErrors(class string, cases []Case) []Cure {
	switch class {
	case "command not found":
		return s.missingProgram(cases)
	case "permission denied":
		return s.commandsToAllow(cases)
	}
	return nil
}

// missingProgram needs one program behind most of the cases, since the follow-up counts them all.
// Where agents found another way to start it, it is a wrong first try instead.
func (s *Survey) missingProgram(cases []Case) []Cure {
	missing := map[string]int{}
	for _, c := range cases {
		if match := missingName().FindStringSubmatch(c.Quote); match != nil {
			missing[match[1]+match[2]]++
		}
	}
	most := count.Commonest(missing, 1)
	if len(most) == 0 || 2*missing[most[0]] <= len(cases) || occurrences(cases) < 3 {
		return nil
	}
	if slices.ContainsFunc(wrongTriesIn(s.History, s.Window), func(t wrongTry) bool { return t.Wrong == most[0] && t.Right != "" }) {
		return nil
	}
	return []Cure{{
		Name: "missing", Action: AddRule, Keep: 0.5, Title: fmt.Sprintf("Say that `%s` is not installed", most[0]),
		Text: fmt.Sprintf("`%[1]s` is not on the PATH where agents run. Do not try it again once it has failed. "+
			"If the work needs `%[1]s`, ask a person to install it, and do not put another tool in its place unasked.", most[0]),
		Weakness: Weakness{
			"symptom not cause", fmt.Sprintf("If the project needs `%s`, installing it is the cure and a rule is not.", most[0]),
			fmt.Sprintf("Run `command -v %s` in the agents' shell, on each machine.", most[0]),
		},
	}}
}

// commandsToAllow names the project's own checks among the commands that kept needing approval. Any other may need it for good reason.
func (s *Survey) commandsToAllow(cases []Case) []Cure {
	denied, set := poll{}, s.TasksAt(s.Window.Until)
	for _, c := range s.Conversations {
		for _, step := range c.Steps {
			if step.Kind != conversation.Command || step.Outcome != conversation.Failed ||
				!slices.ContainsFunc(cases, func(one Case) bool { return one.Step == step.ID }) || !needsConsent().MatchString(step.Failure) {
				continue
			}
			for _, command := range shell.Parse(step.Text, step.Dir) {
				if len(set.Purposes(command)) > 0 {
					denied.add(wholeLine(command), c.ID)
				}
			}
		}
	}
	commands := count.First(denied.agreed(3), 4)
	if len(commands) == 0 {
		return nil
	}
	named := spans(commands, "and")
	return []Cure{{
		Name: "permissions", Action: AddRule, Keep: 0.5, Title: "Have a person allow " + named,
		Text: fmt.Sprintf("If you are refused permission for %s, do not try another spelling. Ask a person to allow it in the agent's permission settings, "+
			"and until then say that the check was not run.", spans(commands, "or")),
		Weakness: Weakness{
			"symptom not cause", "The refusals come from the permission settings. Allowing " + named + " there is the cure, and the rule only asks for it.",
			"See what the commands run, and allow those that are harmless.",
		},
	}}
}
