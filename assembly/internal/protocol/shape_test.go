package protocol

import (
	"encoding/json"
	"testing"
)

func TestSayingNothingIsNoSentence(t *testing.T) {
	for text, counts := range map[string]bool{
		"I have no objection to this rule.":         false,
		"I don't have any objections.":              false,
		"I see no major concerns with the package.": false,
		"I do not object to it.":                    false,
		"I am unable to review this request.":       false,
		"There are no objections.":                  false,
		"I'm sorry, but that is beyond me.":         false,

		"I have no objection to the goal, but 40 files is too low.": true,
		"There is no evidence that size caused the reverts.":        true,
		"I cannot assess whether the lock caused these failures.":   true,
		"There are no review comments on the failing tasks.":        true,
		"No comment on the revert names its cause.":                 true,
		"I cannot tell from three cases whether size matters.":      true,
	} {
		quoted, _ := json.Marshal(text)
		if err := json.Unmarshal(quoted, new(Sentence)); (err == nil) != counts {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
