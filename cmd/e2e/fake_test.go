package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// twoModels are a seat and a smaller member model, both foreign to a Claude team.
const twoModels = "granite3.3:2b 2.5 granite\nsmollm2:1.7b 1.7 llama\n"

// largeSeat is a seat that objects to any package in its own words, and a small member model.
const largeSeat = "gemma3:12b 12 gemma3\nsmollm2:1.7b 1.7 llama\n"

// A chat is one request that a fake model was sent.
type chat struct {
	// N counts from 1.
	N                     int
	Model, System, Prompt string
	Schema                gjson.Result
	// MayThink is set where the request leaves thinking to the model.
	MayThink bool
	// OneToken is set where it asks for a yes or a no with its probability.
	OneToken bool
	// Request is all that an Ollama was sent.
	Request gjson.Result
}

// Asks reports whether the reply must have this field.
func (c chat) Asks(field string) bool { return c.Schema.Get("properties." + field).Exists() }

// Text is all that the model reads.
func (c chat) Text() string { return c.System + "\n" + c.Prompt }

// Reply is a valid reply: the first of each choice and a stock sentence, with fields
// replaced as given in pairs of name and JSON value.
func (c chat) Reply(fields ...string) string {
	if c.OneToken {
		return "Yes"
	}
	return validValue(c.Schema, "", fields)
}

// Excerpt is the one that a narrow question is about.
func (c chat) Excerpt() string {
	_, rest, _ := strings.Cut(c.Prompt, "<excerpt>\n")
	excerpt, _, _ := strings.Cut(rest, "\n</excerpt>")
	return excerpt
}

func validValue(schema gjson.Result, name string, fields []string) string {
	if i := slices.Index(fields, name); i >= 0 && i%2 == 0 {
		return fields[i+1]
	}
	var parts []string
	switch kind := schema.Get("type").String(); {
	case schema.Get("enum").Exists():
		return schema.Get("enum.0").Raw
	case kind == "object":
		schema.Get("properties").ForEach(func(key, property gjson.Result) bool {
			value := validValue(property, key.String(), fields)
			if name != "" && key.String() == "harm" { // each of a cascade's objections must differ
				value = validValue(property, name+" harm", fields)
			}
			parts = append(parts, key.Raw+":"+value)
			return true
		})
		return "{" + strings.Join(parts, ",") + "}"
	case strings.Contains(kind, "array"):
		for i := range max(1, int(schema.Get("minItems").Int())) {
			parts = append(parts, validValue(schema.Get("items"), name+" "+string(rune('a'+i)), fields))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case kind == "boolean":
		return "false"
	case name == "objection": // one that names nothing in its evidence is asked for again
		return `"This is the scripted objection to T-10, T-20, Bash, deliberation and Anthropic."`
	}
	return fmt.Sprintf(`"This is the scripted %s."`, name)
}

// A script gives the content of a fake model's reply. Five replies are special: one starting "HTTP 500" or any other
// status is that error, "CUT " is cut off, "THINK" is cut off in its thinking, "HANG" never comes, and "BELIEF 0.9" is one token with that probability of yes.
type script func(chat) string

// A fakeOllama has the models of a shelf, and answers their chats by script.
type fakeOllama struct {
	// Close leaves nothing at its address.
	Close func()

	URL string
	// Hanging receives a value each time that a reply is withheld.
	Hanging chan struct{}

	mutex  sync.Mutex
	shelf  *shelf
	script script
	chats  []chat
	paths  []string
}

// newFakeOllama serves models, given as for a shelf. Until it has a script, every reply is valid.
func newFakeOllama(t testing.TB, models string) *fakeOllama {
	f := &fakeOllama{shelf: newShelf(models, io.Discard), Hanging: make(chan struct{}, 100)}
	server := httptest.NewServer(f)
	f.Close = server.Close
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

func (f *fakeOllama) Script(s script) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.script = s
}

func (f *fakeOllama) Install(models string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.shelf = newShelf(models, io.Discard)
}

// Chats returns the requests so far that ask for all these fields.
func (f *fakeOllama) Chats(fields ...string) []chat {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(f.chats), func(c chat) bool {
		return slices.ContainsFunc(fields, func(field string) bool { return !c.Asks(field) })
	})
}

// Paths returns each request's path and model, as in "/api/chat granite3.3:2b".
func (f *fakeOllama) Paths() []string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.paths)
}

func (f *fakeOllama) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := gjson.ParseBytes(body)
	f.mutex.Lock()
	f.paths = append(f.paths, r.URL.Path+" "+request.Get("model").String())
	shelf, script := f.shelf, f.script
	if r.URL.Path != "/api/chat" {
		f.mutex.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		shelf.ServeHTTP(w, r)
		return
	}
	c := chat{
		N: len(f.chats) + 1, Model: request.Get("model").String(), Schema: request.Get("format"), MayThink: !request.Get("think").Exists(),
		OneToken: request.Get("logprobs").Bool(), Request: request,
		System: request.Get(`messages.#(role=="system").content`).String(), Prompt: request.Get(`messages.#(role=="user").content`).String(),
	}
	f.chats = append(f.chats, c)
	f.mutex.Unlock()

	content := c.Reply()
	if script != nil {
		content = script(c)
	}
	f.answer(w, r, c, content)
}

func (f *fakeOllama) answer(w http.ResponseWriter, r *http.Request, c chat, content string) {
	var status int
	if _, err := fmt.Sscanf(content, "HTTP %d", &status); err == nil {
		http.Error(w, fmt.Sprintf(`{"error": %q}`, content), status)
		return
	}
	if content == "HANG" {
		f.Hanging <- struct{}{}
		<-r.Context().Done()
		return
	}
	var belief float64
	if _, err := fmt.Sscanf(content, "BELIEF %g", &belief); err == nil {
		fmt.Fprintf(w, `{"message": {"content": %q}, "done": true, "done_reason": "length", "eval_count": 1, `+
			`"logprobs": [{"top_logprobs": [{"token": "Yes", "logprob": %g}, {"token": " no", "logprob": %g}, {"token": "The", "logprob": -3}]}]}`,
			map[bool]string{true: "Yes", false: " no"}[belief >= 0.5], math.Log(0.9*belief), math.Log(0.9*(1-belief)))
		return
	}
	if content == "THINK" {
		fmt.Fprint(w, `{"message": {"thinking": "Let me see."}, "done": true, "done_reason": "length"}`)
		return
	}
	reason := "stop"
	if rest, cut := strings.CutPrefix(content, "CUT "); cut {
		content, reason = rest, "length"
	}
	quoted, _ := json.Marshal(content)
	fmt.Fprintf(w, `{"message": {"content": %s}, "done": true, "done_reason": %q, "prompt_eval_count": %d, "eval_count": %d}`,
		quoted, reason, len(c.Text())/4, len(content)/4)
}
