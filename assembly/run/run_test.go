package run

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestUnsupported(t *testing.T) {
	const evidence = "F1: 3 fixes of 44 to 1,167 files were reverted (0.50 a week before). The median fix touches 2 files.\n" +
		"- 7a65abb: 30% of 20 calls · 9 reverts"
	for text, want := range map[string]string{
		"Three commits of 1167 files, in one week": "Three commits of 1167 files, in one week",
		"F1 shows 0.5 and thirty percent":          "F1 shows 0.5 and thirty percent",
		"See 7a65abb9c, one of two, effaced":       "See 7a65abb9c, one of two, effaced",
		"It touches only one file":                 "It touches only one file[?]",
		"9 fixes and 9 reverts":                    "9 fixes[?] and 9 reverts",
		"44% of 45, or 44":                         "44%[?] of 45[?], or 44",
		"F7 and deadbeef1 show forty":              "F7[?] and deadbeef1[?] show forty[?]",
		"a 50-file limit for Two Weeks":            "a 50-file[?] limit for Two Weeks[?]",
	} {
		if got := Mark(text, Unsupported(evidence, text)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCount(t *testing.T) {
	vote := func(choice Disposition, confidence, believability float64) Vote {
		return Vote{Choice: choice, Confidence: confidence, Believability: believability}
	}
	for name, c := range map[string]struct {
		votes []Vote
		want  Disposition
	}{
		"weight, not heads":      {[]Vote{vote(Drop, .3, .5), vote(Drop, .3, .5), vote(Adopt, .9, .5)}, Adopt},
		"believability counts":   {[]Vote{vote(Drop, .6, .75), vote(Adopt, .9, .25)}, Drop},
		"a tie defers":           {[]Vote{vote(Drop, .9, .5), vote(Adopt, .9, .5)}, Defer},
		"a tie despite rounding": {[]Vote{vote(Drop, .3, .5), vote(Drop, .6, .5), vote(Adopt, .9, .5)}, Defer},
		"a tie with defer":       {[]Vote{vote(Defer, .9, .5), vote(Adopt, .9, .5)}, Defer},
	} {
		if got := Count(c.votes, nil).Outcome; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	tally := Count([]Vote{vote(Adopt, .9, .9), vote(Drop, .3, .5), vote(Defer, .6, .5)}, make([]Absence, 3))
	if tally.Quorate() || tally.StrongestLoser().Choice != Defer {
		t.Errorf("half is no quorum, and defer is the strongest loser: %+v", tally)
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	document := Document{
		{Kind: Line, Text: "# BD_BRANCH _is_ <b>*set*</b>\n[here](x)"},
		{Kind: Line, Text: "1. first"},
		{Kind: Line, Text: "run `ls **/*.go`, not `<b>"},
		{Kind: Line, Text: "\x1b# $5 or $6"},
		{Kind: Verbatim, Label: "Paste", Text: "`\x1b``\n# out"},
	}
	want := "\\# BD_BRANCH \\_is\\_ \\<b\\>\\*set\\*\\</b\\> \\[here\\](x)\n\n1\\. first\n\nrun `ls **/*.go`, not \\`\\<b\\>\n\n\\# \\$5 or \\$6\n\n**Paste:**\n\n````text\n```\n# out\n````\n"
	if got := document.Markdown(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEvidenceSupportsItself(t *testing.T) {
	words := strings.Fields("3 44 0.25 1,167 12% one two forty files fix week F1 7a65abb of . and #1611:")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "words"), " ")
		if missing := Unsupported(text, text); missing != nil {
			t.Fatalf("%q lacks %q", text, missing)
		}
	})
}
