package selector

import (
	"strings"
	"sync"
)

// A specialty is a row of data/specialists.tsv.
type specialty struct {
	family
	what string
}

var specialties = sync.OnceValue(func() []specialty {
	var all []specialty
	for _, row := range table("specialists") {
		all = append(all, specialty{family{pattern: wholeWords(row[0])}, row[1]})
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
		for _, s := range specialties() {
			if s.find(words(strings.ToLower(name))) != "" {
				return s.what
			}
		}
	}
	return ""
}
