package detect

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/table"
)

//go:embed data/reasons.tsv
var reasonsTable string

type cue struct {
	weight  int
	pattern *regexp.Regexp
}

var cues = sync.OnceValue(func() (cues []cue) {
	for _, row := range table.Rows(reasonsTable) {
		weight, _ := strconv.Atoi(row[0])
		cues = append(cues, cue{weight, regexp.MustCompile("(?i)" + row[1])})
	}
	return cues
})

var (
	sentenceEnd = regexp.MustCompile(`[.!?:] +(?:(?:\d+\.|[-*]) +)|[.!?] +| [-*] `)
	// bookkeeping is a sentence that says only what was reverted.
	bookkeeping = regexp.MustCompile(`(?i)^(?:(?:this )?revert(?:s|ed)?\b|restores\b|[0-9a-f]{7,40}\b|files changed|signed-off)`)
)

// bestReason is the sentence, in all these reverts' messages, that most reads like a cause.
func bestReason(reverts []*history.Commit) *Example {
	var best *Example
	most := 0
	for _, revert := range reverts {
		for _, sentence := range sentenceEnd.Split(revert.Detail, -1) {
			sentence = strings.Trim(sentence, " .")
			if strings.Count(sentence, " ") < 2 || bookkeeping.MatchString(sentence) {
				continue
			}
			score := 1
			for _, cue := range cues() {
				if cue.pattern.MatchString(sentence) {
					score += cue.weight
				}
			}
			if len(sentence) > longestExample {
				score = (score + 1) / 2 // it would be cut short
			}
			if score > most {
				best, most = new(example(&revert.Event, sentence)), score
			}
		}
	}
	return best
}
