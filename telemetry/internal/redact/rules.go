package redact

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed data/secrets.tsv
	shapesTable string
	//go:embed data/leads.tsv
	leadsTable string
	//go:embed data/names.tsv
	namesTable string
	//go:embed data/words.txt
	commonWords string
)

// revision is raised when the code, rather than a table, comes to find more.
const revision = "1"

// Version is a digest of the rules. Text that was redacted under another may hold a secret that these would find.
func Version() string {
	sum := sha256.Sum256([]byte(revision + shapesTable + leadsTable + namesTable + commonWords))
	return hex.EncodeToString(sum[:8])
}

// A trigram is three bytes, folded so that both cases of a letter are the same.
type trigram uint16

const trigrams = 1 << 15

func (t trigram) then(b byte) trigram { return (t<<5 | trigram(b&0x1f)) % trigrams }

// A hint is a piece of text, three bytes or longer, at which a finder should look.
type hint struct {
	text   string
	finder int
}

// rules are the tables, read. Each pattern is compiled when it is first hinted.
type rules struct {
	finders []finder
	// starts has, for each trigram that hints begin with, their place in hints. The first place is empty.
	starts [trigrams]uint16
	hints  [][]hint
	kinds  map[string]kind
	common map[string]bool
}

var loaded = sync.OnceValue(func() *rules {
	r := &rules{hints: make([][]hint, 1), kinds: map[string]kind{}, common: map[string]bool{}}
	for row := range rows(shapesTable) {
		r.add(shape{grade(row[1]), pattern(row[2])}.find, strings.Split(row[0], ",")...)
	}
	for row := range rows(leadsTable) {
		r.add(lead{grade(row[1]), pattern("^(?:" + strings.ReplaceAll(row[2], "…", arguments) + ")")}.find, strings.Split(row[0], ",")...)
	}
	var telling []string
	for row := range rows(namesTable) {
		for word := range strings.FieldsSeq(row[1]) {
			r.kinds[strings.ReplaceAll(word, "_", "")] = kind(row[0])
			if kind(row[0]).tells() {
				telling = append(telling, slices.MaxFunc(strings.Split(word, "_"), func(a, b string) int { return len(a) - len(b) }))
			}
		}
	}
	for row := range rows(commonWords) {
		for word := range strings.FieldsSeq(row[0]) {
			r.common[word] = true
		}
	}
	r.add((*search).named, telling...)
	r.add((*search).privateKey, "-----begin ", "---- begin ", "private-lines:")
	r.add((*search).cookies, "cookie:")
	r.add((*search).manifest, "kind: secret")
	return r
})

func (r *rules) add(find finder, hints ...string) {
	for _, text := range hints {
		start := &r.starts[trigram(0).then(text[0]).then(text[1]).then(text[2])]
		if *start == 0 {
			*start, r.hints = uint16(len(r.hints)), append(r.hints, nil)
		}
		r.hints[*start] = append(r.hints[*start], hint{text, len(r.finders)})
	}
	r.finders = append(r.finders, find)
}

// rows yields the tab-separated fields of each line that is not blank or a comment.
func rows(table string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(table) {
			line = strings.TrimRight(line, "\r\n")
			if line != "" && line[0] != '#' && !yield(strings.Split(line, "\t")) {
				return
			}
		}
	}
}

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}
