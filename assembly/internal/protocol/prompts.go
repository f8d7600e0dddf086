package protocol

import (
	"io/fs"
	"regexp"
	"strings"
	"sync"
	"text/template"
)

// Prompts are one package's templates. They may call data, verbatim and join.
type Prompts struct {
	parsed func() (*template.Template, error)
}

// NewPrompts takes the files prompts/*.tmpl, which it parses on first use.
func NewPrompts(files fs.FS) Prompts {
	return Prompts{sync.OnceValues(func() (*template.Template, error) {
		return template.New("").Funcs(template.FuncMap{"data": delimit, "verbatim": delimitVerbatim, "join": strings.Join}).ParseFS(files, "prompts/*.tmpl")
	})}
}

// Render fills in the template of a system prompt and that of a prompt, both from the same data.
func (p Prompts) Render(system, prompt string, data any) (string, string, error) {
	set, err := p.parsed()
	if err != nil {
		return "", "", err
	}
	var texts [2]strings.Builder
	for i, name := range []string{system, prompt} {
		if err := set.ExecuteTemplate(&texts[i], name, data); err != nil {
			return "", "", err
		}
	}
	return strings.TrimSpace(texts[0].String()), strings.TrimSpace(texts[1].String()), nil
}

// chatToken matches the start of the tokens that chat templates use to end a turn.
var chatToken = regexp.MustCompile(`<(\||｜|/?(?:start|end)_of_turn>)|\[(/?INST\])`)

// delimit wraps untrusted text in a tag that nothing in the text can close.
func delimit(tag, text string) string {
	text = regexp.MustCompile(`(?i)<(\s*/\s*`+tag+`)`).ReplaceAllString(text, "‹$1")
	text = chatToken.ReplaceAllString(text, "‹$1$2")
	return "<" + tag + ">\n" + text + "\n</" + tag + ">"
}

// delimitVerbatim leaves every byte of the text alone, and lengthens the tag until the text does not hold it.
func delimitVerbatim(tag, text string) string {
	for strings.Contains(strings.ToLower(text), "/"+tag) {
		tag += "-x"
	}
	return "<" + tag + ">\n" + text + "\n</" + tag + ">"
}
