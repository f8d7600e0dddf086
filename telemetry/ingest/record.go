package ingest

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

//go:embed data/words.tsv
var wordsTable string

var words = sync.OnceValue(func() map[[2]string]string {
	meanings := map[[2]string]string{}
	for _, row := range tableRows(wordsTable) {
		for spelling := range strings.FieldsSeq(strings.Join(row[1:], " ")) {
			meanings[[2]string{row[0], spelling}] = row[1]
		}
	}
	return meanings
})

// meaning looks a word up in one of the tables of data/words.tsv, however it is cased or spaced.
func meaning(table, word string) string {
	const longest = 1000
	if len(word) > longest {
		return ""
	}
	if meant, ok := words()[[2]string{table, word}]; ok {
		return meant
	}
	return words()[[2]string{table, spelling(word)}]
}

func spelling(word string) string {
	word = strings.TrimRight(strings.ToLower(norm.NFKC.String(word)), ".:")
	return strings.Join(strings.Fields(strings.ReplaceAll(word, "-", " ")), "_")
}

// A record is an event's fields as text, by their own names: a JSON line, a CSV row or a query's row.
type record map[string]string

// set takes a field under any of its spellings, its own name before the others, and ignores an unknown one.
func (r record) set(name, value string) {
	field, value := meaning("field", name), norm.NFC.String(strings.TrimSpace(value))
	if field != "" && value != "" && (r[field] == "" || spelling(name) == field) {
		r[field] = value
	}
}

// namesEvent reports whether these column names are enough for an event.
func namesEvent(names []string) bool {
	has := func(field string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return meaning("field", name) == field })
	}
	return has("time") && has("kind")
}

// ParseEvent makes an event of fields that are named and spelt as in an event file.
func ParseEvent(fields map[string]string) (telemetry.Event, error) {
	r := record{}
	for name, value := range fields {
		r.set(name, value)
	}
	return r.event()
}

func (r record) event() (e telemetry.Event, err error) {
	e = telemetry.Event{
		ID: r["id"], Kind: telemetry.Kind(meaning("kind", r["kind"])), Agent: r["agent"], Model: r["model"], Task: r["task"],
		Subject: r["subject"], Detail: r["detail"], Commit: r["commit"], Ref: r["ref"],
	}
	switch {
	case r["time"] == "":
		return e, errors.New("it has no time")
	case e.Kind == "":
		return e, fmt.Errorf("the kind %.200q is none of operation, verdict, commit, revert, deliberation, turn and note", r["kind"])
	}
	if e.Files, err = splitFiles(r["files"]); err != nil {
		return e, err
	}
	if e.Time, err = telemetry.ParseTime(r["time"]); err != nil {
		return e, err
	}
	if e.Outcome, err = outcomeOf(e.Kind, r["outcome"]); err != nil {
		return e, err
	}
	if e.InputTokens, err = parseTokens(r["input_tokens"]); err != nil {
		return e, err
	}
	if e.Kind == telemetry.Commit && telemetry.IsRevert(e.Subject) {
		e.Kind = telemetry.Revert
	}
	if e.ID == "" && (e.Kind == telemetry.Commit || e.Kind == telemetry.Revert) && fullHash.MatchString(e.Commit) {
		e.ID = blackboard.GitPrefix + e.Commit // so that it is one event with the same commit read from git
	}
	e.OutputTokens, err = parseTokens(r["output_tokens"])
	return e, err
}

var fullHash = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

func outcomeOf(kind telemetry.Kind, word string) (telemetry.Outcome, error) {
	outcome := telemetry.Outcome(meaning(string(kind), word))
	switch {
	case kind == telemetry.Verdict && word == "":
		return telemetry.Unknown, nil
	case kind == telemetry.Verdict && outcome == "":
		return "", fmt.Errorf("the outcome %.200q of a verdict is none of block, pass and unknown", word)
	case kind == telemetry.Operation && outcome == "" && word != "":
		return "", fmt.Errorf("the outcome %.200q of an operation is none of ok, error and rejected", word)
	}
	return outcome, nil
}

// maxTokens is more than any one reply has, and keeps sums from overflowing.
const maxTokens = 1e10

var groupedDigits = regexp.MustCompile(`^\d{1,3}(?:[,.' \x{a0}\x{202f}]\d{3})+$`)

func parseTokens(text string) (int64, error) {
	digits := cmp.Or(text, "0")
	if len(digits) > 4 && len(digits) < 100 && groupedDigits.MatchString(digits) { // tokens are whole, so 1.234 is no fraction
		digits = strings.Join(strings.FieldsFunc(digits, func(r rune) bool { return r < '0' || r > '9' }), "")
	}
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(n >= 0 && n <= maxTokens) || n != float64(int64(n)) {
		return 0, fmt.Errorf("%.200q is not a number of tokens", text)
	}
	return int64(n), nil
}

// splitFiles reads a JSON array of paths, or paths separated by semicolons, commas, bars or line ends.
func splitFiles(text string) (files []string, err error) {
	add := func(file string) bool {
		files = append(files, file)
		return len(files) <= maxItems
	}
	if strings.HasPrefix(text, `["`) || strings.HasPrefix(text, "[") && strings.Count(text, "[") < maxDepth && gjson.Valid(text) {
		gjson.Parse(text).ForEach(func(_, file gjson.Result) bool { return add(file.String()) })
	} else {
		for file := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";,|\n", r) }) {
			file = strings.TrimSpace(file)
			if file != "" && !add(file) {
				break
			}
		}
	}
	if len(files) > maxItems {
		return nil, errTooWide
	}
	return files, nil
}
