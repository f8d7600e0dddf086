package detect

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// A term is a word of a subject that may name a theme, with the stem that its other forms share.
type term struct{ stem, word string }

// termsIn gives each stem once, in the order of the subject. Chinese and Japanese have no spaces, so a run of one script is a word there, and hiragana is grammar.
func termsIn(w history.Words) (terms []term) {
	seen := map[string]bool{}
	for _, word := range splitWords(w.Gist) {
		first, _ := utf8.DecodeRuneInString(word)
		short := utf8.RuneCountInString(word) < 3 && !history.Unspaced(first) || utf8.RuneCountInString(word) < 2
		lower := strings.ToLower(word)
		if stem := stemOf(lower); !short && !seen[stem] && unicode.IsLetter(first) && !unicode.Is(unicode.Hiragana, first) && !history.Plain(lower) && !history.Plain(stem) {
			seen[stem] = true
			terms = append(terms, term{stem, word})
		}
	}
	return terms
}

func splitWords(text string) []string {
	script := func(r rune) [3]bool {
		unspaced := history.Unspaced(r)
		return [3]bool{unspaced, unspaced && unicode.Is(unicode.Han, r), unspaced && unicode.Is(unicode.Hiragana, r)}
	}
	var spaced strings.Builder
	last := ' '
	for _, r := range text {
		if script(r) != script(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// stemOf takes off the commonest endings of English.
func stemOf(word string) string {
	for _, ending := range []string{"ications", "ication", "ations", "ation", "ions", "ion", "ies", "iers", "ier", "ing", "ers", "er", "ed", "es", "s", "e", "y"} {
		if stem, cut := strings.CutSuffix(word, ending); cut && len(stem) >= 3 && (ending != "s" || !strings.HasSuffix(stem, "s")) && (len(stem) > 3 || len(ending) == 1) {
			return stem
		}
	}
	return word
}

func themeWords(w history.Words) (stems []string) {
	for _, t := range termsIn(w) {
		stems = append(stems, t.stem)
	}
	return stems
}

// themeOf gives up to three words that so many of the commits' subjects share, in the order and the spelling of the subject that has most of them.
func themeOf(commits []*history.Commit, atLeast int) (words []string) {
	shared := map[string]int{}
	for _, k := range commits {
		for _, t := range termsIn(k.Words) {
			shared[t.stem]++
		}
	}
	stems := slices.DeleteFunc(count.Commonest(shared, 3), func(stem string) bool { return shared[stem] < atLeast })
	for _, k := range commits {
		var has []string
		for _, t := range termsIn(k.Words) {
			if slices.Contains(stems, t.stem) {
				has = append(has, t.word)
			}
		}
		if len(has) > len(words) {
			words = has
		}
	}
	return words
}

// codeNames gives the names in some lines that have several parts, such as retryCount or max_age.
func codeNames(lines []string, take func(name string)) {
	const shortest = 7
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if line == "" || strings.ContainsRune("#*", rune(line[0])) || strings.HasPrefix(line, "//") {
			continue
		}
		for name := range strings.FieldsFuncSeq(line, notInName) {
			if len(name) >= shortest && strings.ContainsFunc(name[1:], func(r rune) bool { return r == '_' || unicode.IsUpper(r) }) && !unicode.IsDigit(rune(name[0])) {
				take(name)
			}
		}
	}
}

// sharedNames gives up to three names from the code that half of the commits added to source files, and that little other work did.
// Two commits may share a name by chance, so it must then hold a word of their theme.
func sharedNames(s *Survey, commits []*history.Commit, theme []string) []string {
	added := map[string]int{}
	for _, k := range commits {
		for name := range namesAdded(s.History, k, nil) {
			added[name]++
		}
	}
	names := slices.DeleteFunc(count.Commonest(added, 12), func(name string) bool {
		apt := slices.ContainsFunc(theme, func(word string) bool { return strings.Contains(strings.ToLower(name), stemOf(strings.ToLower(word))) })
		return added[name] < 2 || added[name] == 2 && !apt || 2*added[name] < len(commits)
	})
	others := map[string]int{}
	for _, k := range s.Log.In(s.Window) {
		if len(names) > 0 && !slices.Contains(commits, k) {
			for name := range namesAdded(s.History, k, names) {
				others[name]++
			}
		}
	}
	return count.First(slices.DeleteFunc(names, func(name string) bool { return others[name] > added[name]/2 }), 3)
}

// namesAdded gives the names that a commit added to source files: any, or those among some.
func namesAdded(h *history.History, k *history.Commit, among []string) map[string]bool {
	names := map[string]bool{}
	for _, c := range k.Patch.Changes {
		if h.Role(c.Path) != history.Source {
			continue
		}
		if among == nil {
			codeNames(c.Added, func(name string) { names[name] = true })
		}
		for _, name := range among {
			if slices.ContainsFunc(c.Added, func(line string) bool { return strings.Contains(line, name) }) {
				names[name] = true
			}
		}
	}
	return names
}
