package run

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// UnsupportedMark follows a figure that the evidence does not hold, wherever it is shown.
const UnsupportedMark = "[?]"

// "One" and "two" are left out: in prose they are seldom figures.
const numberWords = "three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen " +
	"sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand"

// figurePattern matches a commit hash, a fact id, a number with its percent sign, or a number in words.
var figurePattern = regexp.MustCompile(`\b[0-9a-f]{7,40}\b|\b[FRP]\d+\b|\b\d+(?:[.,]\d+)*(?: ?%| per ?cent\b)?|` +
	`(?i:\b(?:` + strings.ReplaceAll(numberWords, " ", "|") + `)\b(?: per ?cent\b)?)`)

// Unsupported returns the figures, hashes and fact ids in texts that evidence does not hold.
// It cannot tell when a true figure is attached to the wrong thing.
func Unsupported(evidence string, texts ...string) []string {
	known := map[string]bool{}
	for _, figure := range figurePattern.FindAllString(evidence, -1) {
		known[canonical(figure)] = true
	}
	var missing []string
	for _, figure := range figurePattern.FindAllString(strings.Join(texts, "\n"), -1) {
		if value := canonical(figure); value != "" && !known[value] && !slices.Contains(missing, figure) {
			missing = append(missing, figure)
		}
	}
	return missing
}

// canonical spells a figure one way, or returns "" for a word that only looks like a hash.
func canonical(figure string) string {
	value := strings.NewReplacer(",", "", " ", "").Replace(strings.ToLower(figure))
	value = strings.Replace(value, "percent", "%", 1)
	number, percent := strings.CutSuffix(value, "%")
	switch i := slices.Index(strings.Fields(numberWords), number); {
	case i >= 25:
		number = []string{"100", "1000"}[i-25]
	case i >= 17:
		number = strconv.Itoa((i - 15) * 10)
	case i >= 0:
		number = strconv.Itoa(i + 3)
	case !strings.ContainsAny(number, "0123456789"):
		return ""
	case len(number) > 7 && strings.ContainsAny(number, "abcdef"):
		number = number[:7]
	case strings.Count(number, ".") == 1:
		number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	if percent {
		return number + "%"
	}
	return number
}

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
