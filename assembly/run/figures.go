package run

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// UnsupportedMark follows a figure that the evidence does not hold, wherever it is shown.
const UnsupportedMark = "[?]"

const (
	numberWords = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen " +
		"sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand"
	// units are the things that evidence counts. A figure with one must be found with it.
	units = "file|fix|commit|revert|task|error|call|line|minute|hour|day|week|month"
)

var (
	// figurePattern matches a commit hash or a fact id, or else a number with its percent sign or its unit.
	figurePattern = regexp.MustCompile(`\b([0-9a-f]{7,40}|[FRP]\d+)\b|(?i:\b(\d+(?:[.,]\d+)*|(?:` +
		strings.ReplaceAll(numberWords, " ", "|") + `)\b)(?:( ?%| per ?cent\b)|[ -](` + units + `)(?:e?s)?\b)?)`)
	unitPattern = regexp.MustCompile(`(?i)\b(an? )?(` + units + `)`)
	clauseEnd   = regexp.MustCompile(`\n|\. | · `)
)

// A figure is a number, hash or id in one spelling, with the unit that it was given, if any.
type figure struct{ value, unit string }

// Unsupported returns the figures, hashes and fact ids in texts that evidence does not hold.
// A figure with a unit, such as "3 files", must share a sentence of the evidence with that unit.
// Beyond that, it cannot tell when a true figure is attached to the wrong thing.
func Unsupported(evidence string, texts ...string) []string {
	known := figuresOf(evidence)
	var missing []string
	for _, match := range figurePattern.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		if f, ok := readFigure(match); ok && !known[f] && !slices.Contains(missing, match[0]) {
			missing = append(missing, match[0])
		}
	}
	return missing
}

func figuresOf(evidence string) map[figure]bool {
	known := map[figure]bool{}
	for _, clause := range clauseEnd.Split(evidence, -1) {
		counted := []string{""}
		for _, match := range unitPattern.FindAllStringSubmatch(clause, -1) {
			counted = append(counted, unitOf(match[2]))
			if match[1] != "" { // "a week" is one week
				known[figure{"1", unitOf(match[2])}] = true
			}
		}
		for _, match := range figurePattern.FindAllStringSubmatch(clause, -1) {
			f, _ := readFigure(match)
			for _, unit := range counted {
				known[figure{f.value, unit}] = true
			}
		}
	}
	return known
}

// readFigure reports false for a word that only looks like a hash, and for a
// bare "one" or "two", which in prose are seldom figures.
func readFigure(match []string) (figure, bool) {
	if name := match[1]; name != "" {
		if strings.Trim(name, "0123456789") != "" {
			name = name[:min(len(name), 7)]
		}
		return figure{value: name}, strings.ContainsAny(match[1], "0123456789")
	}
	value := strings.ToLower(strings.ReplaceAll(match[2], ",", ""))
	word := slices.Index(strings.Fields(numberWords), value) + 1
	switch {
	case word > 27:
		value = []string{"100", "1000"}[word-28]
	case word > 20:
		value = strconv.Itoa((word - 18) * 10)
	case word > 0:
		value = strconv.Itoa(word)
	case strings.Count(value, ".") == 1:
		value = strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
	}
	if match[3] != "" {
		value += "%"
	}
	return figure{value, unitOf(match[4])}, word == 0 || word > 2 || match[0] != match[2]
}

// unitOf lets a fix be called a commit.
func unitOf(word string) string { return strings.Replace(strings.ToLower(word), "fix", "commit", 1) }

// Mark puts [UnsupportedMark] after each of the figures in text.
func Mark(text string, unsupported []string) string {
	if len(unsupported) == 0 {
		return text
	}
	return figurePattern.ReplaceAllStringFunc(text, func(figure string) string {
		if slices.Contains(unsupported, figure) {
			return figure + UnsupportedMark
		}
		return figure
	})
}
