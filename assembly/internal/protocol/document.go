package protocol

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"dissonance/assembly/run"
)

const bylineKeys = `authors?|by|from|owners?|committer|(?:written|drafted|prepared|proposed|created|planned|generated|submitted) by|` +
	`[a-z]+(?:-[a-z]+)*-by|agent-signature|agent|model|persona`

var (
	frontMatter = regexp.MustCompile(`(?s)\A\s*(?:---\n(?:[\w-]+:.*?)\n(?:---|\.\.\.)|\+\+\+\n.*?\n\+\+\+)[ \t]*(?:\n|\z)`)
	reasoning   = regexp.MustCompile(`(?is)<think(?:ing)?>.*?</think(?:ing)?>|<reasoning>.*?</reasoning>`)
	// byline matches a line that names an author, in a plan, a commit message or a comment, and captures the name.
	byline = regexp.MustCompile(`(?m)^[^\pL\pN\n]*(?:` +
		`(?i:` + bylineKeys + `)[*_ ]*[:|][*_ ]*(.{1,120})` + // Author: Name
		`|(?i:(?:(?:written|drafted|prepared|proposed|created|planned) )?by) ([@\p{Lu}][^\s,]*(?: (?:and |& )?\p{Lu}[^\s,]*){0,3})[*_ ]*(?:[,(·|].{0,60})?` + // By Name
		`|(?i:generated (?:with|by)) (.{1,100})` +
		`|(\S+(?: \S+){0,3}) on behalf of \S+(?: \S+)?` +
		`)$\n?|^(?:—|--) ?(\p{Lu}\S*(?: \S+){0,2})$\n?`) // a signature
	properName = regexp.MustCompile(`^\W*(\p{Lu}[\pL-]{2,})(?: (\p{Lu}[\pL-]{2,}))?`)
)

// anonymise removes front matter, bylines, trailers and a model's reasoning,
// and replaces the names found there wherever else they stand.
func anonymise(text string) string {
	text = reasoning.ReplaceAllString(text, "")
	var names []string
	for _, match := range byline.FindAllStringSubmatch(text, -1) {
		if name := properName.FindStringSubmatch(strings.Join(match[1:], "")); name != nil && name[1] != "The" {
			names = append(names, strings.TrimSpace(name[1]+" "+name[2]), name[1])
		}
	}
	return strings.TrimSpace(withoutNames(byline.ReplaceAllString(frontMatter.ReplaceAllString(text, ""), ""), names, "the author"))
}

func withoutNames(text string, names []string, instead string) string {
	for _, name := range names {
		// The digits in a model's name may have been marked as a figure.
		pattern := regexp.MustCompile(`\d`).ReplaceAllString(regexp.QuoteMeta(name), "${0}(?:"+regexp.QuoteMeta(run.UnsupportedMark)+")?")
		text = regexp.MustCompile(`(^|[^\pL\pN_])`+pattern+`($|[^\pL\pN_])`).ReplaceAllString(text, "${1}"+instead+"${2}")
	}
	return text
}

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
