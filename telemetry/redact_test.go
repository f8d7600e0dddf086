package telemetry

import (
	"strings"
	"testing"
	"unicode/utf8"

	"dissonance/telemetry/internal/redact"
)

func TestStoredEventIsShortAndHasNoSecret(t *testing.T) {
	secret := "ghp_" + strings.Repeat("x7", 18)
	atTheCut := strings.Repeat("é", maxDetail-12) + " " + secret + strings.Repeat(" more", 1000)
	e := Event{ID: secret, Agent: secret, Model: secret, Task: secret, Subject: "\x1b[31m" + secret + "\x1b[0m\n", Detail: atTheCut, Ref: secret, Files: []string{secret}}.Stored()
	if all := strings.Join([]string{e.ID, e.Agent, e.Model, e.Task, e.Subject, e.Detail, e.Ref, e.Files[0]}, ""); strings.Contains(all, "ghp_") {
		t.Errorf("the secret is in %q", all)
	}
	if e.Subject != redact.Marker || e.ID != e.Ref || utf8.RuneCountInString(e.Detail) > maxDetail {
		t.Errorf("got %+v", e)
	}
}
