package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"dissonance/telemetry"
)

var (
	verdictLabel = regexp.MustCompile(`^(?:\d+\. )?(?:(?:final|overall|review|my|code review) )*(verdict|review result|result|decision|recommendation|assessment|status)(?: ?[:=–—-] ?(.*))?$`)
	reviewerRole = regexp.MustCompile(`(?i)review|verif|audit|judge|\bqa\b`)
	// A qualifier leaves a verdict as it is. Anything else after the word, as in "pass 2 of 3", makes it no verdict.
	qualifier = regexp.MustCompile(`^(?:$|[.,;:!(–—-]|with\b|for merge\b|to merge\b)`)
)

// verdictIn reads a reviewer's verdict from its prose, with the sentence that follows it.
// The outcome is empty where the text gives none, and unknown where it is unclear or says both.
func verdictIn(text string, reviewer bool) (outcome telemetry.Outcome, reason string) {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	for i, line := range lines {
		answer, explicit, used := answerAt(lines[i:])
		said := verdictWord(answer)
		if !explicit && (said == "" || !reviewer) {
			continue
		}
		if outcome == "" {
			reason = reasonAfter(line, lines[i+used:])
		}
		switch {
		case outcome == "" || outcome == telemetry.Unknown:
			outcome = cmp.Or(said, telemetry.Unknown)
		case said != "" && said != outcome:
			return telemetry.Unknown, reason
		}
	}
	return outcome, reason
}

// answerAt finds what the first line offers as a verdict: after a label, below a heading, or alone in bold.
// It is explicit if the label can mean nothing else. Used is the number of lines that it takes up.
func answerAt(lines []string) (answer string, explicit bool, used int) {
	bare := func(line string) string {
		line = strings.ReplaceAll(line[:min(len(line), 120)], "_", " ")
		return strings.ToLower(strings.Join(strings.Fields(strings.Map(undecorated, line)), " "))
	}
	start := strings.ToLower(lines[0][:min(len(lines[0]), 48)])
	bold := strings.Contains(start, "**") && strings.HasSuffix(strings.TrimRight(lines[0], "."), "**")
	if !bold && !slices.ContainsFunc([]string{"verdict", "result", "decision", "recommendation", "assessment", "status"},
		func(label string) bool { return strings.Contains(start, label) }) {
		return "", false, 1
	}
	line := strings.TrimPrefix(bare(lines[0]), "- ")
	m := verdictLabel.FindStringSubmatch(line)
	if m == nil {
		if bold && lines[0] == strings.ToUpper(lines[0]) {
			return line, strings.HasPrefix(line, "approved") || strings.Contains(line, "changes") && verdictWord(line) != "", 1
		}
		return "", false, 1
	}
	explicit = m[1] == "verdict" || strings.Contains(line, "review result")
	if m[2] == "" && len(lines) > 1 {
		return bare(lines[1]), explicit, 2
	}
	return m[2], explicit, 1
}

// undecorated drops Markdown's marks, and symbols other than dashes.
func undecorated(r rune) rune {
	if strings.ContainsRune("*_#`>[]", r) || r > unicode.MaxASCII && r != '–' && r != '—' {
		return -1
	}
	return r
}

// verdictWord is the outcome that an answer starts with, if it has one.
func verdictWord(answer string) telemetry.Outcome {
	if strings.ContainsAny(answer[:min(len(answer), 20)], "/|") { // a template: APPROVE / REQUEST CHANGES
		return ""
	}
	for end := min(len(answer), 20); end > 0; end-- {
		said := telemetry.Outcome(meaning("verdict", answer[:end]))
		if (said == telemetry.Block || said == telemetry.Pass) && qualifier.MatchString(strings.TrimSpace(answer[end:])) {
			return said
		}
	}
	return ""
}

// reasonAfter is the first prose below a verdict, or else the verdict's own line.
func reasonAfter(line string, below []string) string {
	for _, next := range below {
		if len(line) < 60 && next[0] != '#' && strings.Count(next, " ") >= 3 && !strings.HasPrefix(next, "agentId:") {
			line = next
			break
		}
	}
	return strings.TrimLeft(strings.ReplaceAll(line, "**", ""), "-*# ")
}
