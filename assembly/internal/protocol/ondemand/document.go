package ondemand

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var sentenceEnd = regexp.MustCompile(`[.!?]\s+|\n\s*\n|\n\s*(?:[-*+#]|\d+\.)+\s`)

// locate finds a quotation in a document, whatever its case, punctuation and line breaks.
// For a near miss, it returns the document's own sentence in its place.
func locate(quotation, document string) (string, bool) {
	const nearMiss = 0.8
	wanted := wordsOf(quotation)
	if len(wanted) == 0 {
		return quotation, false
	}
	if strings.Contains(" "+strings.Join(wordsOf(document), " ")+" ", " "+strings.Join(wanted, " ")+" ") {
		return quotation, true
	}
	for _, sentence := range sentenceEnd.Split(document, -1) {
		has := wordsOf(sentence)
		found := slices.DeleteFunc(slices.Clone(wanted), func(word string) bool { return !slices.Contains(has, word) })
		if len(wanted) > 3 && len(has) < 4*len(wanted) && float64(len(found)) >= nearMiss*float64(len(wanted)) {
			return strings.Join(strings.Fields(sentence), " "), true
		}
	}
	return quotation, false
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// split cuts a document between lines into parts of at most size bytes. A longer line is a part by itself.
func split(document string, size int) []string {
	parts := []string{""}
	for line := range strings.Lines(document) {
		if last := parts[len(parts)-1]; last != "" && len(last)+len(line) > size {
			parts = append(parts, "")
		}
		parts[len(parts)-1] += line
	}
	return parts
}
