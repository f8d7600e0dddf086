package remark

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"dissonance/telemetry/internal/table"
)

//go:embed data/words.tsv
var wordsTable string

type vocabulary struct {
	// routine has the stems of small words and of routine steering.
	routine map[string]bool
	// The others mark a standing wish: in what follows them, in what follows where they open a clause, and in their whole sentence.
	ahead, order, anywhere []string
}

var words = sync.OnceValue(func() vocabulary {
	v := vocabulary{routine: map[string]bool{}}
	for _, row := range table.Rows(wordsTable) {
		for word := range strings.SplitSeq(row[1], "|") {
			switch row[0] {
			case "ahead":
				v.ahead = append(v.ahead, " "+word+" ")
			case "order":
				for _, opening := range [...]string{",", " and", " then", " please", " let's"} {
					v.order = append(v.order, opening+" "+word+" ")
				}
			case "anywhere":
				v.anywhere = append(v.anywhere, word)
			default:
				v.routine[stem(word)] = true
			}
		}
	}
	return v
})

// A Phrase is two stems that stand together in a sentence, or four characters of a script that has no spaces.
type Phrase struct {
	Remark
	// Insists is set if it is said as a way that things are to be done, as after "always" or "make sure".
	Insists bool
}

// Phrases gives each phrase of a message's short opening sentences once, less those of routine steering.
func (m Message) Phrases() (found []Phrase) {
	const longest = 240
	for _, s := range m.opening(300) {
		if len(s.Text) > longest {
			continue
		}
		insisted := phrasesOf(insistence(s.lower))
		for _, name := range phrasesOf(s.lower) {
			if !slices.ContainsFunc(found, func(p Phrase) bool { return p.Name == name }) {
				found = append(found, Phrase{Remark{name, s.Text}, slices.Contains(insisted, name)})
			}
		}
	}
	return found
}

func phrasesOf(lower string) []string { return slices.Concat(pairs(lower), shingles(lower)) }

// insistence is the part of a sentence that says how things are to be done, if any does.
func insistence(lower string) string {
	const reach = 60
	v, padded := words(), ", "+lower+" "
	if slices.ContainsFunc(v.anywhere, func(mark string) bool { return strings.Contains(lower, mark) }) {
		return lower
	}
	for _, marks := range [...][]string{v.ahead, v.order} {
		for _, mark := range marks {
			if _, rest, found := strings.Cut(padded, mark); found {
				return rest[:min(reach, len(rest))]
			}
		}
	}
	return ""
}

// pairs joins each telling word to the next, over one routine word at most. Their order does not count.
func pairs(lower string) (found []string) {
	previous, gap := "", 0
	for field := range strings.FieldsSeq(lower) {
		word := strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) })
		word = stem(word)
		if len(word) < 2 || words().routine[word] || strings.ContainsFunc(word, func(r rune) bool { return r == '/' || unspaced(r) }) {
			gap++
			continue
		}
		if previous != "" && previous != word && gap <= 1 {
			found = append(found, min(previous, word)+" "+max(previous, word))
		}
		previous, gap = word, 0
	}
	return found
}

func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

// shingles leaves out runs that are half hiragana, which spells the endings and small words of Japanese.
func shingles(lower string) (found []string) {
	const size = 4
	for run := range strings.FieldsFuncSeq(lower, func(r rune) bool { return !unspaced(r) }) {
		for runes := []rune(run); len(runes) >= size; runes = runes[1:] {
			telling := slices.DeleteFunc(slices.Clone(runes[:size]), func(r rune) bool { return unicode.Is(unicode.Hiragana, r) || words().routine[string(r)] })
			if len(telling) >= size-1 {
				found = append(found, string(runes[:size]))
			}
		}
	}
	return found
}

// stem drops an English ending, and cuts a long word short, which serves for most other languages' endings too.
func stem(word string) string {
	for _, ending := range [...]string{"'s", "ing", "ed", "es", "s", "e"} {
		if rest, cut := strings.CutSuffix(word, ending); cut && len(rest) >= 3 {
			word = rest
			break
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && word[n-1] <= 'z' { // as in "logged"
		word = word[:n-1]
	}
	letters := 0
	for i := range word {
		letters++
		if letters > 7 {
			return word[:i]
		}
	}
	return word
}
