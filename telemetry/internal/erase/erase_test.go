package erase

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func forgetting(t rapid.TB, texts ...string) *Eraser {
	e := New([]byte("salt"))
	for _, text := range texts {
		entries, err := e.String(text)
		if err != nil {
			t.Fatal(err)
		}
		e.Add(entries...)
	}
	return e
}

func TestAStringGoesHoweverItIsWritten(t *testing.T) {
	e := forgetting(t, "Blue Heron", "Żuraw", `a<b "c"`, "k9-0123456789abcdefghijklmnop")
	for text, want := range map[string]string{
		"the BLUE\n  heron deal":          "the [forgotten] deal",
		"blue heronblue heron, żURAW":     "[forgotten], [forgotten]",
		`{"x":"a\u003cb \"c\""} a<b "c"`:  `{"x":"[forgotten]"} [forgotten]`,
		"key k9-0123456789abcdefg…":       "key [forgotten]…",
		"key k9-0123456789abcdefg is new": "key k9-0123456789abcdefg is new",
		"blue\xff heron, blue heron\xff":  "blue\xff heron, [forgotten]\xff",
	} {
		if got := e.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestNoTextKeepsAForgottenString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-cİ"][a-cİ" \n\\]{2,30}[a-cİ"]{3}`).Draw(t, "secret")
		text := rapid.String().Draw(t, "before") + secret + rapid.String().Draw(t, "after")
		document, _ := json.Marshal(map[string]any{"list": []any{1, map[string]string{"text": text}}})
		var got struct{ List [2]any }
		if err := json.Unmarshal([]byte(forgetting(t, secret).JSON(string(document))), &got); err != nil {
			t.Fatal(err)
		}
		if kept := got.List[1].(map[string]any)["text"].(string); strings.Contains(kept, secret) || !strings.Contains(kept, Marker) {
			t.Fatalf("%q became %q", text, kept)
		}
	})
}

func TestADocumentKeepsItsShape(t *testing.T) {
	const document = ` {"status": "pending", "n": 1.50, "time": "2026-03-06T00:00:00Z", "files": {"pending.md": "é pending in 2026"}}`
	const want = ` {"status": "pending", "n": 1.50, "time": "2026-03-06T00:00:00Z", "files": {"[forgotten].md": "é [forgotten] in [forgotten]"}}`
	if got := forgetting(t, "pending", "2026").JSON(document); got != want {
		t.Errorf("got %s", got)
	}
}

func TestOnlyWhatAForgottenConversationAloneSaidIsStruck(t *testing.T) {
	now := time.Now()
	quotes := NewQuotes()
	quotes.Add("the supplier in Ghent was paid twice, so run the whole suite before you commit", now)
	quotes.Add("mind the otter", now)
	quotes.Add("go on", now)
	quotes.Add("what was said only after the run", now.Add(time.Hour))
	quotes.Spare("Please, so run the whole suite before you commit.")
	for text, want := range map[string]string{
		"F1: The supplier in Ghent was paid tw…":      "F1: [forgotten]…",
		"Rule: run the whole suite before you commit": "Rule: run the whole suite before you commit",
		"go on, and mind the otter.":                  "go on, and [forgotten].",
		"what was said only after the run":            "what was said only after the run",
	} {
		if got := quotes.Strike(text, now); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
