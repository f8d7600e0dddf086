package e2e

import (
	"strings"
	"testing"
)

func TestACritiqueGetsAllTheCodeAndNoSecret(t *testing.T) {
	t.Parallel()
	const header, footer, keyLine = "-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE" + " KEY-----", "Zq8XvK3pJ7wQ1mN5bT9cR2yH6dF0gL4sZq8XvK3pJ7wQ1mN5bT9cR2yH6dF0gL4s"
	code := []string{
		"@@ -1,2 +1,12 @@", "+const token = await refresh(user);", "+const password = new Secret(raw);", "+  model: Invoice",
		`+if (pem.startsWith("` + header + `")) {`, "+  dropTheOldTable(Invoice)",
	}
	secrets := []string{"-DB_PASSWORD=hunter22", " next()", "+" + header, "+" + keyLine, "+" + footer, "+andTheRest()"}
	w := troubled(t, twoModels)
	w.Ollama.Script(func(c chat) string { return c.Reply("quote", `"andTheRest"`) })
	context := w.Write("context.md", "Staging has\napi_key = "+keyLine)
	report, _ := w.Pipe(strings.Join(append(code, secrets...), "\r\n"), 0, "critique", "-", "--context", context)

	mustContain(t, w.Ollama.Chats("findings")[0].Text(), strings.Join(strings.Fields(strings.Join(code, " ")), " "), "next()", "andTheRest()")
	mustLack(t, w.Ollama.Chats("findings")[0].Text()+w.Ollama.Chats("ruling")[0].Text()+report, "hunter22", keyLine, "Left out")
	mustContain(t, report, "withheld from the models, as [redacted], at lines 7, 9-11 of the document; line 2 of the context.")
}
