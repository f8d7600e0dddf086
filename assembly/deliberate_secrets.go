package assembly

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dissonance/telemetry"
)

// redact takes the secrets out of a motion's texts, and says for the report where they were.
func (m *Motion) redact() (note string) {
	m.Evidence = slices.Clone(m.Evidence)
	names := []string{"the document", "its name", "the focus", "the context", "the prior findings"}
	var places []string
	for i, text := range m.texts() {
		given := strings.ReplaceAll(*text, "\r\n", "\n")
		*text = telemetry.Redact(given)
		if *text == given {
			continue
		}
		name := fmt.Sprint("evidence ", i-len(names)+1)
		if i < len(names) {
			name = names[i]
		}
		places = append(places, changedLines(given, *text)+" of "+name)
	}
	if places == nil {
		return ""
	}
	return "What looked like a secret was withheld from the models, as [redacted], at " + firstFew(places, "; ") + "."
}

// changedLines names the lines of a text that its redacted form lacks, as in "lines 3, 7-9".
func changedLines(given, redacted string) string {
	kept := map[string]int{}
	for line := range strings.Lines(redacted) {
		kept[line]++
	}
	var runs []string
	number, first, last := 0, 0, -1
	for line := range strings.Lines(given) {
		number++
		if kept[line] > 0 {
			kept[line]--
			continue
		}
		if number == last+1 {
			runs[len(runs)-1] = fmt.Sprintf("%d-%d", first, number)
		} else {
			runs, first = append(runs, strconv.Itoa(number)), number
		}
		last = number
	}
	if len(runs) == 1 && first == last {
		return "line " + runs[0]
	}
	return "lines " + firstFew(runs, ", ")
}

func firstFew(items []string, between string) string {
	const shown = 20
	if len(items) <= shown {
		return strings.Join(items, between)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], between), len(items)-shown)
}
