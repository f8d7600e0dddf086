package ledger

import (
	"strings"
	"testing"
)

func TestARuleIsFoundHoweverItIsLaidOut(t *testing.T) {
	const rule = "Count with `git diff --name-only`. Stop at 40. Then ask a person."
	for file, want := range map[string]bool{
		"# Rules\n\n- Count with `git diff\r\n  --name-only`. **Stop** at\n  40. Then ask a person\n": true,
		"1. Count with git diff --name-only.\n2. Stop at 40.\n3) Then ask a person.":                  true,
		"> " + rule + " And more.":            true,
		strings.Replace(rule, "40", "400", 1): false,
		"Count with `git diff --name-only`.":  false,
		"":                                    false,
	} {
		if Holds(file, rule) != want {
			t.Errorf("%q: want %v", file, want)
		}
	}
}
