package remark

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/table"
)

// A wording is one way to say a thing. Its patterns are tried only on text that holds one of its cues, which is far quicker.
type wording struct {
	name         string
	cues         []string
	fits, unless func() *regexp.Regexp
}

// wordings are the rows of a data file: a name, cues, a pattern and perhaps one that rules it out, all in lower case.
// A row of two fields names a pattern, which later rows use as <NAME>.
type wordings []wording

func readWordings(text string) (all wordings) {
	var named []string
	for _, row := range table.Rows(text) {
		for i := 1; i < len(row); i++ {
			for j := 0; j < len(named); j += 2 {
				row[i] = strings.ReplaceAll(row[i], named[j], named[j+1])
			}
		}
		if len(row) == 2 {
			named = append(named, "<"+row[0]+">", "(?:"+row[1]+")")
			continue
		}
		w := wording{name: row[0], cues: strings.Split(row[1], "|"), fits: compiled(row[2])}
		if len(row) > 3 {
			w.unless = compiled(row[3])
		}
		all = append(all, w)
	}
	return all
}

func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (w wording) says(lower string) bool {
	cued := slices.ContainsFunc(w.cues, func(cue string) bool { return strings.Contains(lower, cue) })
	return cued && w.fits().MatchString(lower) && (w.unless == nil || !w.unless().MatchString(lower))
}

// in gives each thing that the sentences say, with the first that says it.
func (all wordings) in(sentences []Sentence) (found []Remark) {
	for _, s := range sentences {
		for _, w := range all {
			if !Has(found, w.name) && w.says(s.lower) {
				found = append(found, Remark{Name: w.name, Quote: s.Text})
			}
		}
	}
	return found
}

// Has reports whether one of the remarks has a name.
func Has(remarks []Remark, name string) bool {
	return slices.ContainsFunc(remarks, func(r Remark) bool { return r.Name == name })
}
