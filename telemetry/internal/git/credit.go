package git

import (
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/table"
)

//go:embed data/authors.tsv
var authorsTable string

type authorRule struct {
	class, agent string
	pattern      *regexp.Regexp
}

var authorRules = sync.OnceValue(func() (rules []authorRule) {
	for _, row := range table.Rows(authorsTable) {
		rules = append(rules, authorRule{row[0], row[1], regexp.MustCompile(row[2])})
	}
	return rules
})

// Identify gives the agent and the model behind a name and an address. Both are empty for a person.
func Identify(name, address string) (agent, model string) {
	_, agent, model = classify(name, address)
	return agent, model
}

func classify(name, address string) (class, agent, model string) {
	signature := strings.ToLower(name + " <" + address + ">")
	i := slices.IndexFunc(authorRules(), func(rule authorRule) bool { return rule.pattern.MatchString(signature) })
	if i < 0 {
		return "", "", ""
	}
	switch rule := authorRules()[i]; rule.class {
	case "author", "app":
		agent = strings.TrimSuffix(name, "[bot]")
	case "model":
		agent, model = rule.agent, strings.TrimSuffix(name, "[bot]")
	case "harness": // the model may follow in brackets: aider (gemini/gemini-2.5-pro)
		agent = rule.agent
		if _, inside, ok := strings.Cut(name, " ("); ok && !strings.HasPrefix(inside, "aider)") {
			model = strings.TrimSuffix(inside, ")")
		}
	}
	return authorRules()[i].class, agent, model
}

// toolName is a name such as "Claude Code" or "GPT-5.2-Codex", and then its end or the start of a remark.
const toolName = `\[?(\w[\w./-]*(?: [\w./-]+){0,3}?)(?:\.?$|[\],;]| ?[()]| on behalf | [-–—] )`

var (
	coAuthor   = lazily(`(?i)\bco-authored-by: *([^<\n]*?) *(?:<([^>\n]*)>|$)`)
	signedBy   = lazily(`(?i)^(?:_|agent-signature: *)(.{3,60}?) on behalf of |^(?:assisted-by|generated-by|ai-model): *([^<]{3,60})`)
	executedBy = lazily(`(?i)^executed-by: *(\S+)`)
	// madeWith is a signature on a line of its own, and endsWith one that follows a subject.
	madeWith = lazily(`^\W*(?:(?i:generated|made)[ -](?i:with)|(?:Generated|Written|Created) (?:with|by|using)):? ` + toolName)
	endsWith = lazily(`(?:🤖 *(?:(?i:generated|made) (?:with|by|using) )?|(?:[ (\[]G|[(\[]g)enerated (?:with|by|using) )` + toolName)
)

// mayCredit spares most lines the patterns, which makes reading a long history's messages five times as fast.
func mayCredit(line string) bool {
	lower := strings.ToLower(line)
	return slices.ContainsFunc([]string{"-by:", "behalf", "model:", "generated", "made", "written ", "created ", "🤖"},
		func(hint string) bool { return strings.Contains(lower, hint) })
}

func isSignature(line string) bool {
	if !mayCredit(line) {
		return false
	}
	agent, _ := toolIn(line, madeWith())
	return agent != "" || coAuthor().MatchString(line) || signedBy().MatchString(line) || executedBy().MatchString(line)
}

// toolIn gives the agent and the model that a signature names. Words that go on from a name make it prose.
func toolIn(line string, signature *regexp.Regexp) (agent, model string) {
	m := signature.FindStringSubmatch(line)
	if m == nil {
		return "", ""
	}
	prose := func(word string) bool {
		return unicode.IsLower(rune(word[0])) && word != "code" && word != "cli" && word != "codex" && word != "copilot"
	}
	if slices.ContainsFunc(strings.Fields(m[1])[1:], prose) {
		return "", ""
	}
	if class, agent, model := classify(strings.TrimSuffix(m[1], "."), ""); class == "model" || class == "harness" {
		return agent, model
	}
	return "", ""
}

// A creditList is who a commit says made it.
type creditList struct {
	agent, role  string
	models, bots []string
}

// credits finds the agent and the models behind a commit, and the bots that it names.
func credits(author, address, message string) (agent, models string, bots []string) {
	var c creditList
	app := c.name(author, address)
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		if mayCredit(line) {
			c.read(line)
		}
	}
	if app != "" && c.agent != "" {
		c.agent = app
	}
	// "Claude" beside "Claude Opus 4.6" is the same model, less exactly named.
	names := slices.DeleteFunc(slices.Clone(c.models), func(name string) bool {
		return slices.ContainsFunc(c.models, func(other string) bool {
			return other != name && strings.HasPrefix(other, strings.TrimSuffix(name, " Code")) && (name == "Claude Code" || other != "Claude Code")
		})
	})
	slices.Sort(names)
	return cmp.Or(c.role, c.agent), strings.Join(names, telemetry.ModelSeparator), c.bots
}

func (c *creditList) read(line string) {
	if found := coAuthor().FindAllStringSubmatch(line, -1); found != nil {
		for _, m := range found {
			c.name(m[1], m[2])
		}
	} else if m := signedBy().FindStringSubmatch(line); m != nil {
		model := strings.TrimSpace(m[1] + m[2])
		harness, _, _ := strings.Cut(strings.ToLower(strings.NewReplacer(" ", "-", ":", "-").Replace(model)), "-")
		known, _ := Identify(harness, "")
		c.add(cmp.Or(known, harness), model)
	} else if m := executedBy().FindStringSubmatch(line); m != nil {
		c.role = m[1]
	} else {
		c.add(toolIn(line, madeWith()))
		c.add(toolIn(line, endsWith()))
	}
}

// name takes an author or a co-author. If that is an app, which may or may not be an agent, it returns it.
func (c *creditList) name(name, address string) (app string) {
	class, agent, model := classify(name, address)
	if class == "bot" || class == "app" {
		c.bots = append(c.bots, strings.TrimSuffix(name, "[bot]"))
		return agent
	}
	c.add(agent, model)
	return ""
}

func (c *creditList) add(agent, model string) {
	c.agent = cmp.Or(c.agent, agent)
	if model != "" && !slices.Contains(c.models, model) {
		c.models = append(c.models, model)
	}
}
