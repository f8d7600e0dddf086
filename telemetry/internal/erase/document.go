package erase

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"
)

// JSON is [Eraser.Text] for each string of a document. Every other byte of it stays as it is.
func (e *Eraser) JSON(document string) string {
	if !e.Redacts && len(e.strings) == 0 {
		return document
	}
	return rewrite(document, func(v value) string { return e.Text(v.Str) })
}

// Run rewrites the JSON documents of one run, which was last worked on at a time. The quotation of a
// forgotten case goes whole, and its words go wherever else they stand, as do those of quotes.
func (e *Eraser) Run(documents []string, written time.Time, quotes *Quotes) []string {
	own := e.quotesIn(documents)
	clean := make([]string, len(documents))
	for i, document := range documents {
		clean[i] = rewrite(document, func(v value) string {
			if v.quotes() && e.forgotCase(v.object) {
				return Marker
			}
			return e.Text(own.Strike(quotes.Strike(v.Str, written), written))
		})
	}
	return clean
}

// quotesIn finds what only the forgotten cases of a run say, since their conversation's own text may have expired.
func (e *Eraser) quotesIn(documents []string) *Quotes {
	if !e.HasIDs() {
		return nil
	}
	quotes := NewQuotes()
	var kept []string
	for _, document := range documents {
		eachString(document, func(v value) {
			if v.quotes() && e.forgotCase(v.object) {
				quotes.Add(v.Str, time.Time{})
			} else if v.quotes() && isCase(v.object) {
				kept = append(kept, v.Str)
			}
		})
	}
	for _, text := range kept {
		quotes.Spare(text)
	}
	return quotes
}

func (e *Eraser) forgotCase(object gjson.Result) bool {
	return e.HasIDs() && slices.ContainsFunc([]string{"conversation", "step", "event", "ref"}, func(key string) bool { return e.Forgot(object.Get(key).Str) })
}

func isCase(object gjson.Result) bool {
	return slices.ContainsFunc([]string{"conversation", "commit", "event", "ref"}, func(key string) bool { return object.Get(key).Exists() })
}

// SpareJSON is [Quotes.Spare] for each string of a document.
func (q *Quotes) SpareJSON(document string) { eachString(document, func(v value) { q.Spare(v.Str) }) }

// A value is a string of a document, with the object and the key that it stands under.
type value struct {
	gjson.Result
	object gjson.Result
	key    string
}

// quotes reports whether the value is the quotation of a case or an example, if its object is one.
func (v value) quotes() bool { return (v.key == "quote" || v.key == "text") && v.Str != "" }

// ownWord reports whether the value is a time, a hash or one of the program's own words, which a document needs to be read.
func (v value) ownWord() bool {
	const keys = " action choice digest disposition domain fate fault hash kind outcome protocol remedy response severity source status tier verdict "
	if strings.Contains(keys, " "+v.key+" ") && !strings.Contains(v.Str, " ") {
		return true
	}
	_, err := time.Parse(time.RFC3339, v.Str)
	return err == nil
}

// eachString visits the strings of a document in order, less the names of its fields and the program's own words.
func eachString(document string, visit func(value)) {
	var walk func(v value)
	walk = func(v value) {
		switch {
		case v.Type == gjson.String && !v.ownWord():
			visit(v)
		case v.IsObject():
			v.ForEach(func(key, item gjson.Result) bool {
				if strings.ContainsFunc(key.Str, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) }) { // a path or a name, and no field
					visit(value{Result: key})
				}
				walk(value{item, v.Result, key.Str})
				return true
			})
		case v.IsArray():
			v.ForEach(func(_, item gjson.Result) bool { walk(value{item, v.object, v.key}); return true })
		}
	}
	walk(value{Result: gjson.Parse(document)})
}

// rewrite changes a document's strings. One that is not valid JSON is taken as one string, so that damage hides nothing.
func rewrite(document string, change func(value) string) string {
	if !gjson.Valid(document) {
		return change(value{Result: gjson.Result{Str: document}})
	}
	var out strings.Builder
	done := 0
	eachString(document, func(v value) {
		if text := change(v); text != v.Str {
			quoted, _ := json.Marshal(text) // any string can be encoded
			out.WriteString(document[done:v.Index] + string(quoted))
			done = v.Index + len(v.Raw)
		}
	})
	return out.String() + document[done:]
}
