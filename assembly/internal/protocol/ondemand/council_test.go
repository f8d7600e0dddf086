package ondemand

import "testing"

func TestOpenQuestions(t *testing.T) {
	for question, want := range map[string]bool{
		"A queue holds 44 jobs. It doubles. How many does it hold now?": true,
		"Which parser should replace cart/parse.go?":                    true,
		"what should we drop first":                                     true,
		"Should we drop the table?":                                     false,
		"What a week. Should we ship?":                                  false,
		"When the cache is cold, is it safe to deploy?":                 false,
	} {
		if isOpen(question) != want {
			t.Errorf("isOpen(%q) is not %v", question, want)
		}
	}
}
