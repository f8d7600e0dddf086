package telemetry

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRedactRemovesSecrets(t *testing.T) {
	// The secrets are put together here, so that no scanner takes this file for a leak.
	body := strings.Repeat("a1B2", 9)
	for _, c := range [][3]string{
		{"key ", "sk-ant-api03-" + body, " failed"}, {"", "sk-" + body, ""}, {"(", "ghp_" + body, ")"},
		{"", "github_pat_" + body, ""}, {"id ", "AKIA" + "IOSFODNN7EXAMPLE", ""}, {"", "AIza" + body, ""},
		{"", "xoxb-12-" + body, ""}, {"", "glpat-" + body, ""}, {"", "hf_" + body, ""}, {"", "sk_live_" + body, ""},
		{"jwt ", "eyJ" + body + "." + body + "." + body, ""},
		{"postgres://app:", "p@ss!word", "@db/shop"}, {"Authorization: Basic ", "dXNlcjpwdw==", ""},
		{"-H 'authorization: Bearer ", "abc.def", "'"}, {"export DB_PASSWORD=", "hunter2", " && run"},
		{"AWS_SECRET_ACCESS_KEY = ", "wJal/K7MD+x", ""}, {`{"api_key": `, `"plain words"`, "}"},
		{"password: ", "swordfish", ""}, {"my password is ", "hunter22", ""}, {"run --token ", "t0ken", " now"},
		{"GET /v1?key=", "abcd1234", "&q=1"}, {"curl -u admin:", "letmein", " host"}, {"mysql -u root -p", "letmein", " shop"},
		{"", "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIE\n-----END RSA PRIVATE" + " KEY-----", " next"},
	} {
		want := c[0] + redacted + c[2]
		if got := Redact(c[0] + c[1] + c[2]); got != want || Redact(got) != got {
			t.Errorf("got %q, then %q; want %q", got, Redact(got), want)
		}
	}
}

func TestRedactLeavesOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"fix(token): refresh before expiry", "unexpected token: identifier", "This reverts commit 5dde00f07419d7a46ff9a1f65a3874faf0fe6db4.",
		"task-force-on-disk-usage-and-more-words", "https://example.com:8080/a@b", "max_tokens=4096", "if token == nil", "add --token flag",
		"toolu_01LyXTSFJP3ghsxkaWkoKVu7", "the password is wrong",
	} {
		if got := Redact(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestStoredEventIsShortAndHasNoSecret(t *testing.T) {
	secret := "ghp_" + strings.Repeat("x7", 18)
	atTheCut := strings.Repeat("é", maxDetail-12) + " " + secret + strings.Repeat(" more", 1000)
	e := Event{ID: secret, Agent: secret, Model: secret, Task: secret, Subject: "\x1b[31m" + secret + "\x1b[0m\n", Detail: atTheCut, Ref: secret, Files: []string{secret}}.Stored()
	if all := strings.Join([]string{e.ID, e.Agent, e.Model, e.Task, e.Subject, e.Detail, e.Ref, e.Files[0]}, ""); strings.Contains(all, "ghp_") {
		t.Errorf("the secret is in %q", all)
	}
	if e.Subject != redacted || e.ID != e.Ref || utf8.RuneCountInString(e.Detail) > maxDetail {
		t.Errorf("got %+v", e)
	}
}
