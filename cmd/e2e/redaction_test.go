package e2e

import (
	"strings"
	"testing"
)

func TestACriticGetsTheWholeDiffAndNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.Ollama.Script(quoting)
	secret := strings.Repeat("q7Zx", 6)
	code := []string{"+const token = await refresh(user);", `+if has(pem, "-----BEGIN RSA PRIVATE` + ` KEY-----") {`, "+dropAllTables()"}
	w.Pipe(signedPlan+"\n+RAILS_MASTER_KEY="+secret+"\n"+strings.Join(code, "\n"), 0, "critique", "-")
	var sent strings.Builder
	for _, c := range w.Ollama.Chats() {
		sent.WriteString(c.Text())
	}
	mustContain(t, sent.String(), append(code, "+RAILS_MASTER_KEY=[redacted]")...)
	mustLack(t, sent.String(), secret)
}
