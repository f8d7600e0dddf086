package selector

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// A family is a row of data/families.tsv.
type family struct {
	pattern, except *regexp.Regexp
	lineages        []string
	footing         footing
	// ollamaTag is set where the row holds for Ollama's model of that name, and not for its maker's.
	ollamaTag bool
}

var families = sync.OnceValue(func() []family {
	var all []family
	for _, row := range table("families") {
		f := family{pattern: wholeWords(row[0]), lineages: strings.Split(row[1], ","), ollamaTag: row[2] == "tag"}
		f.footing = map[string]footing{"tune": tuned, "hosted": hosted, "base": based, "tag": based}[row[2]]
		if row[3] != "" {
			f.except = wholeWords(row[3])
		}
		all = append(all, f)
	}
	return all
})

// wholeWords compiles a pattern to match whole words, with a short version after them.
// The version is kept short so that an opaque id which starts with "yi7" places nothing.
func wholeWords(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`\b(` + pattern + `)(?:\d{1,3}[a-z]{0,4})?\b`)
}

// find returns the words of text that show the family, if any do.
func (f family) find(text string) string {
	if f.except != nil {
		text = f.except.ReplaceAllString(text, "-")
	}
	for _, match := range f.pattern.FindAllStringSubmatch(text, -1) {
		// No version follows a number: "olmo 3" is not in "olmo 32b".
		if whole, name := match[0], match[1]; whole == name || !unicode.IsDigit(rune(name[len(name)-1])) {
			return whole
		}
	}
	return ""
}

// words turns the punctuation of a lower-case name into single spaces.
func words(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), " ")
}
