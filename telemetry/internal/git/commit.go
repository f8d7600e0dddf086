package git

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"dissonance/telemetry"
)

// A Commit is an event that has no id yet.
type Commit struct {
	telemetry.Event
	// Bots are the names on it of those that are neither people nor agents.
	Bots []string
}

// lazily compiles a pattern on first use.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	trailer    = lazily(`^[A-Z]\w*(?:-\w+)+: `)
	revertsRef = lazily(`(?i)\bthis\s+reverts\s+(?:[a-z]+\s+){0,3}?([0-9a-f]{7,64})\b`)
)

// parseCommit reads a commit's hash, parents, time, author, address and subject, one a line, and its body.
func parseCommit(header string) (Commit, error) {
	field := strings.SplitN(header, "\n", 7)
	if len(field) < 7 {
		return Commit{}, fmt.Errorf("unexpected output %q", telemetry.Excerpt(header, 80))
	}
	for i := range field[:6] {
		field[i] = strings.Clone(field[i]) // so that the body is let go
	}
	seconds, _ := strconv.ParseInt(field[2], 10, 64) // a commit with no date falls before every window
	c := Commit{Event: telemetry.Event{
		Time: time.Unix(seconds, 0), Kind: telemetry.Commit, Source: telemetry.SourceGit, Commit: field[0], Author: field[3], Subject: field[5],
	}}
	if strings.Contains(field[1], " ") {
		c.Kind = telemetry.Merge
		return c, nil
	}
	body := strings.ReplaceAll(field[6], `\n`, "\n") // as an agent writes it through a shell that leaves it so
	c.Agent, c.Model, c.Bots = credits(field[3], field[4], c.Subject+"\n"+body)
	if telemetry.IsRevert(c.Subject) {
		c.Kind, c.Detail = telemetry.Revert, sentences(withoutTrailers(body))
		if m := revertsRef().FindStringSubmatch(field[6]); m != nil {
			c.Ref = strings.ToLower(m[1])
		}
	}
	return c, nil
}

// withoutTrailers is a commit's body less the lines that say who made it, which a squashed commit has throughout.
func withoutTrailers(body string) string {
	var kept strings.Builder
	for line := range strings.Lines(body) {
		if text := strings.TrimSpace(line); !trailer().MatchString(text) && !isSignature(text) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// sentences puts a body on one line, where the end of a paragraph ends a sentence.
func sentences(body string) string {
	var text []string
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if line != "" {
			text = append(text, line)
		} else if last := len(text) - 1; last >= 0 && !strings.HasSuffix(text[last], ".") {
			text[last] += "."
		}
	}
	return strings.Join(text, " ")
}
