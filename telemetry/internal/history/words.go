package history

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"dissonance/telemetry/internal/table"
)

//go:embed data/commit-words.tsv
var wordsTable string

// cues has each cue's phrases, spelt as they would stand in [Words].
var cues = sync.OnceValue(func() map[string][]string {
	cues := map[string][]string{}
	for _, row := range table.Rows(wordsTable) {
		for phrase := range strings.SplitSeq(row[1], ", ") {
			spelt := spell(phrase)
			if strings.HasSuffix(phrase, "*") {
				spelt = strings.TrimSuffix(spelt, " ")
			}
			if phrase[0] == '^' {
				spelt = " ^" + spelt
			} else if strings.ContainsFunc(phrase, Unspaced) {
				spelt = strings.TrimSpace(spelt)
			}
			cues[row[0]] = append(cues[row[0]], spelt)
		}
	}
	return cues
})

// Cues lists, in order, the cues whose names start with a prefix.
func Cues(prefix string) (names []string) {
	for name := range cues() {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Unspaced reports whether a letter is of a script whose words are not set off by spaces, or take endings freely.
func Unspaced(r rune) bool {
	return r >= 0xE00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// spell gives a text's words in lower case, with a space before, between and after them.
func spell(text string) string {
	var spelt strings.Builder
	spelt.Grow(len(text) + 2)
	last := ' '
	spelt.WriteRune(last)
	for _, r := range text {
		r = unicode.ToLower(r)
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		if r != ' ' && last != ' ' && Unspaced(r) != Unspaced(last) {
			spelt.WriteByte(' ')
		}
		if r != ' ' || last != ' ' {
			spelt.WriteRune(r)
		}
		last = r
	}
	if last != ' ' {
		spelt.WriteByte(' ')
	}
	return spelt.String()
}

// Words are a line of a commit's message, read for what it says.
type Words struct {
	// Line is the text as it was written, and Gist is that less its prefix and its pull request numbers.
	Line, Gist string
	// Type is the first word of its prefix, such as "fix" in "fix(cart):", in lower case.
	Type string

	spelt string
}

// Read takes a subject, or another line of a message.
func Read(line string) Words {
	const longestPrefix = 40
	w := Words{Line: line, Gist: WithoutPulls(line)}
	prefix, rest, found := strings.Cut(strings.Replace(w.Gist, "：", ": ", 1), ": ")
	if tag, after, tagged := strings.Cut(w.Gist, "] "); tagged && line[0] == '[' {
		prefix, rest, found = tag[1:], after, true
	}
	kind, _, _ := strings.Cut(strings.TrimLeftFunc(prefix, func(r rune) bool { return !unicode.IsLetter(r) }), "(")
	kind = strings.TrimRight(kind, "! ")
	if found && len(prefix) <= longestPrefix && !strings.Contains(kind, " ") {
		w.Type, w.Gist = strings.ToLower(kind), rest
	} else {
		prefix = ""
	}
	// A prefix of "fix" starts the text too, so that "fix: types" says what "Fix types" does.
	w.spelt = " ^" + spell(w.Gist)
	if w.Type == "fix" {
		w.spelt += "^ fix" + spell(w.Gist)
	}
	w.spelt += "|" + spell(prefix)
	return w
}

// Says reports whether the words have a phrase of one of the cues, which data/commit-words.tsv lists.
func (w Words) Says(names ...string) bool {
	for _, name := range names {
		for _, phrase := range cues()[name] {
			if strings.Contains(w.spelt, phrase) {
				return true
			}
		}
	}
	return false
}

// Names reports whether the words of a name stand in the text, or in its prefix.
func (w Words) Names(name string) bool {
	spelt := spell(name)
	return spelt != " " && strings.Contains(w.spelt, spelt)
}

// Is reports whether the prefix is of one of the types.
func (w Words) Is(types ...string) bool { return slices.Contains(types, w.Type) }

// Fixes reports whether the words call the change a fix, in any language.
func (w Words) Fixes() bool {
	return fixSubject.MatchString(w.Line) || Read(w.Type).Says("fix") || !w.Is("feat", "docs", "test", "refactor", "style") && w.Says("fix")
}

// Adds reports whether the words announce something new.
func (w Words) Adds() bool {
	return w.Is("feat", "feature", "add") || !w.Is("fix") && w.Says("feature")
}

var plainWords = sync.OnceValue(func() map[string]bool {
	plain := map[string]bool{}
	for _, word := range cues()["plain"] {
		plain[strings.TrimSpace(word)] = true
	}
	return plain
})

// Plain reports whether a word in lower case could stand in any commit's subject.
func Plain(word string) bool {
	return plainWords()[word] || plainWords()[strings.TrimSuffix(word, "s")]
}

// Parts are the subjects of the commits that were squashed into this one, as GitHub and git list them in its body.
func (c *Commit) Parts() (parts []Words) {
	squashed, after := strings.HasPrefix(c.Patch.Body, "Squashed commit of"), ""
	if !squashed && !strings.HasPrefix(c.Patch.Body, "* ") {
		return nil
	}
	for line := range strings.Lines(c.Patch.Body) {
		line = strings.TrimRight(line, "\r\n")
		switch {
		case line == "":
			continue
		case squashed && strings.HasPrefix(after, "Date:"):
			parts = append(parts, Read(strings.TrimSpace(line)))
		case !squashed && strings.HasPrefix(line, "* "):
			parts = append(parts, Read(line[2:]))
		}
		after = line
	}
	return parts
}

// ByBot reports whether a program that is no coding agent made the commit.
func (c *Commit) ByBot() bool {
	name := spell(c.Author)
	return c.Agent == "" && c.Model == "" && slices.ContainsFunc(cues()["bot"], func(phrase string) bool { return strings.Contains(name, phrase) })
}
