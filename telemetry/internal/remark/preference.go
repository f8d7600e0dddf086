package remark

import (
	"slices"
	"strings"
)

// A Preference is a command that a person asks for in place of another.
type Preference struct {
	// Use is exactly as they wrote it, and so is Avoid, where they named it.
	Use, Avoid string
	Quote      string
}

// rivals are programs that do one job, so that to name one is to turn down the others.
func rivals() [][]string {
	return [][]string{{"npm", "pnpm", "yarn", "bun"}, {"npx", "bunx"}, {"pip", "uv", "poetry"}, {"docker", "podman"}, {"terraform", "tofu"}, {"grep", "rg"}}
}

// Rivals gives the other programs that do a program's job.
func Rivals(program string) []string {
	for _, group := range rivals() {
		if i := slices.Index(group, program); i >= 0 {
			return slices.Delete(group, i, i+1)
		}
	}
	return nil
}

// A command is a closed code span, or a fenced block of one line. Nothing else shows where it ends.
const code = "```(?:\\w*\\n)?[^`\\n]+\\n?```|`[^`\\n]+`"

func program() string { return "(?:" + strings.Join(slices.Concat(rivals()...), "|") + `)\b` }

var (
	asked     = compiled(`(?i)(\b(?:don'?t|not|never|you|to|i|can|could) )?\b(?:use|run)(?: this| that)?(?: instead)?:?\s+(` + code + "|" + program() + ")")
	refused   = compiled(`(?i)\b(?:instead of|rather than|not|never|don'?t)(?: use| run| using| running)? (` + code + "|" + program() + ")")
	clauseEnd = compiled(`(?i)^(?:\s*$|[.,;:!)]|\n| (?:instead|not|rather|here|please|for|in|to|and|only|always)\b)`)
	insistent = compiled(`(?i)\b(?:instead|always|rather than|never|we use)\b|^no\b`)
)

// Preference finds the one command that a message asks for. A message that asks for several, or for one of several lines, gives none.
func (m Message) Preference() (p Preference, found bool) {
	if lower := strings.ToLower(m.Text); !strings.Contains(lower, "use") && !strings.Contains(lower, "run") ||
		!strings.Contains(lower, "`") && !slices.ContainsFunc(slices.Concat(rivals()...), func(name string) bool { return strings.Contains(lower, name) }) {
		return p, false
	}
	for _, match := range asked().FindAllStringSubmatch(m.Text, -1) {
		if match[1] != "" {
			continue
		}
		// Without backticks nothing shows where a command ends, so a program's name must stand alone.
		if _, rest, _ := strings.Cut(m.Text, match[0]); p.Use != "" || match[2][0] != '`' && !clauseEnd().MatchString(rest) {
			return Preference{}, false
		}
		p.Use, p.Quote = unwrapped(match[2]), match[0]
	}
	if p.Use == "" {
		return p, false
	}
	if match := refused().FindStringSubmatch(m.Text); match != nil {
		p.Avoid = unwrapped(match[1])
	}
	if i := slices.IndexFunc(m.sentences, func(s Sentence) bool { return strings.Contains(s.Text, p.Quote) }); i >= 0 {
		p.Quote = m.sentences[i].Text
	}
	bare := Rivals(p.Use) != nil && len(m.Text) < 40
	return p, p.Use != p.Avoid && (p.Avoid != "" || bare || insistent().MatchString(m.Text))
}

func unwrapped(span string) string {
	if !strings.HasPrefix(span, "`") {
		return strings.ToLower(span)
	}
	span = strings.Trim(span, "`")
	if _, line, fenced := strings.Cut(strings.TrimSuffix(span, "\n"), "\n"); fenced {
		span = line
	}
	return strings.TrimSpace(span)
}
