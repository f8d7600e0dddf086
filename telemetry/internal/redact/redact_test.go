package redact

import (
	"strings"
	"testing"
)

func TestTextRemovesSecrets(t *testing.T) {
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
		want := c[0] + Marker + c[2]
		if got := Text(c[0] + c[1] + c[2]); got != want || Text(got) != got {
			t.Errorf("got %q, then %q; want %q", got, Text(got), want)
		}
	}
}

func TestTextLeavesOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"fix(token): refresh before expiry", "unexpected token: identifier", "This reverts commit 5dde00f07419d7a46ff9a1f65a3874faf0fe6db4.",
		"task-force-on-disk-usage-and-more-words", "https://example.com:8080/a@b", "max_tokens=4096", "if token == nil", "add --token flag",
		"toolu_01LyXTSFJP3ghsxkaWkoKVu7", "the password is wrong",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
