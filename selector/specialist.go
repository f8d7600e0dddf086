package selector

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// A specialty is a row of data/specialists.tsv.
type specialty struct {
	pattern, unless *regexp.Regexp
	what            string
}

var specialties = sync.OnceValue(func() []specialty {
	var all []specialty
	for _, row := range table("specialists") {
		s := specialty{pattern: wholeWords(row[0]), what: row[2]}
		if row[1] != "" {
			s.unless = wholeWords(row[1])
		}
		all = append(all, s)
	}
	return all
})

// specialty says what a model is, if it was trained for some job other than conversation.
// Under a schema it would give valid replies that mean nothing.
func (m Model) specialty() string {
	names := []string{m.Name}
	for _, origin := range m.Origins {
		if !strings.Contains(origin.Field, "base_model") { // a chat model names the base that it was tuned from
			names = append(names, origin.Name)
		}
	}
	for _, name := range names {
		text := words(strings.ReplaceAll(strings.ToLower(path.Base(name)), ":", " tag "))
		for _, s := range specialties() {
			if s.pattern.MatchString(text) && (s.unless == nil || !s.unless.MatchString(text)) {
				return s.what
			}
		}
	}
	return ""
}
