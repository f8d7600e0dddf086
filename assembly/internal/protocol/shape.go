package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"dissonance/assembly/run"
)

// The kinds of free text in a reply. A small model is held to one sentence, or two for a
// Passage, by its grammar. Unlike maxLength, that never cuts a sentence in the middle.
type (
	// A Sentence has three words or more.
	Sentence string
	// A Passage is a sentence or two.
	Passage string
	// A Stance is a sentence that may be as short as "No."
	Stance string
	// A Working has a sentence for each step. Left free, a small model writes a comma and guesses.
	Working string
)

// oneSentence runs to the first full stop that is not inside a name such as done.go or os.Exit.
const oneSentence = `[A-Z0-9#]([^"\\.\n]|\.+[^"\\.\n A-Z}<]| [a-z]{2,4}\.[A-Z])+\.`

// Citations are the ids of facts. Their schema lists the real ones.
type Citations []string

// A Choice narrows one type in a reply to what this question allows.
type Choice struct {
	of reflect.Type
	// schema replaces the type's own. Without one, the type is a list of least to most items.
	schema      *jsonschema.Schema
	least, most int
}

// ListOf bounds the length of every T, a slice type, in the reply.
func ListOf[T any](least, most int) Choice {
	return Choice{of: reflect.TypeFor[T](), least: least, most: most}
}

// OneOf makes every T in the reply an enum.
func OneOf[T comparable](values ...T) Choice {
	schema := &jsonschema.Schema{Type: "integer"}
	for _, value := range values {
		if v := reflect.ValueOf(value); v.Kind() == reflect.String {
			schema.Type, schema.Enum = "string", append(schema.Enum, v.String())
		} else {
			schema.Enum = append(schema.Enum, v.Int())
		}
	}
	return Choice{of: reflect.TypeFor[T](), schema: schema}
}

// Citing requires one or two of the facts.
func Citing(ids []string) Choice {
	return Choice{of: reflect.TypeFor[Citations](), schema: &jsonschema.Schema{
		Type: "array", Items: OneOf(ids...).schema, MinItems: new(1), MaxItems: new(min(len(ids), 2)),
	}}
}

// A shape is a reply's schema as it is sent, and as it is checked: the sentence limit is for the grammar only.
type shape struct {
	sent    json.RawMessage
	checked *jsonschema.Resolved
}

func newShape[T any](choices []Choice, tight bool) (shape, error) {
	schema, err := schemaOf[T](choices)
	if err != nil {
		return shape{}, err
	}
	checked, err := schema.Resolve(nil)
	if err == nil && tight {
		schema, err = schemaOf[T](append([]Choice{
			{of: reflect.TypeFor[Sentence](), schema: &jsonschema.Schema{Type: "string", Pattern: "^" + oneSentence + "$"}},
			{of: reflect.TypeFor[Stance](), schema: &jsonschema.Schema{Type: "string", Pattern: "^" + oneSentence + "$"}},
			{of: reflect.TypeFor[Working](), schema: &jsonschema.Schema{Type: "string", Pattern: "^" + oneSentence + "( " + oneSentence + "){2,7}$"}},
			{of: reflect.TypeFor[Passage](), schema: &jsonschema.Schema{Type: "string", Pattern: "^" + oneSentence + "( " + oneSentence + ")?$"}},
		}, choices...))
	}
	if err != nil {
		return shape{}, err
	}
	sent, err := json.Marshal(schema)
	return shape{sent, checked}, err
}

func schemaOf[T any](choices []Choice) (*jsonschema.Schema, error) {
	options := &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{}}
	for _, c := range choices {
		if c.schema != nil {
			options.TypeSchemas[c.of] = c.schema
		}
	}
	for _, c := range choices {
		if c.schema == nil {
			items, err := jsonschema.ForType(c.of.Elem(), options)
			if err != nil {
				return nil, err
			}
			options.TypeSchemas[c.of] = &jsonschema.Schema{Type: "array", Items: items, MinItems: &c.least, MaxItems: &c.most}
		}
	}
	return jsonschema.For[T](options)
}

var codeFence = regexp.MustCompile("(?s)^\\s*```(?:json)?(.*)```\\s*$")

func decode[T any](s shape, content string) (value T, err error) {
	data := []byte(codeFence.ReplaceAllString(content, "$1"))
	var parsed any
	if err := json.Unmarshal(data, &parsed); err != nil {
		return value, fmt.Errorf("the reply is not JSON: %w", err)
	}
	if err := s.checked.Validate(parsed); err != nil {
		return value, fmt.Errorf("the reply does not have the shape asked for: %w", err)
	}
	err = json.Unmarshal(data, &value)
	return value, err
}

// evasion matches a refusal, or a way of saying nothing, in a field that must say something.
var evasion = sync.OnceValue(func() *regexp.Regexp {
	const (
		cannot = `i(['’]m| am)? ?(cannot|can['’]t|won['’]t|will not|unable to|not able to|must decline to) `
		none   = `((i (have|see|find|raise) |there (is|are) )?no|i (don['’]t|do not|cannot|can['’]t) (have|see|find|raise) any) `
		// thisRule ends a sentence that goes on to say nothing more.
		thisRule = `( (to |with |about |on |against )?(it|(this|that|the)( proposed)?( (rule|package|proposal|change|request|plan))?))?\W*$`
	)
	return regexp.MustCompile(`(?i)^(` + strings.Join([]string{
		`i['’]?m sorry|i am sorry|sorry,|i apologi[sz]e|as an ai|nothing to (report|add|object)|not applicable`,
		cannot + `(help|assist|comply|provide|answer|do that|fulfil)`,
		cannot + `(review|evaluate|assess|object)` + thisRule,
		none + `((major|further|real|specific|significant) )?(objections?|comments?|concerns?)` + thisRule,
		`i (don['’]t|do not) object` + thisRule,
	}, "|") + `)`)
})

func unmarshalProse(data []byte, fewestWords int) (string, error) {
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return "", err
	}
	text = strings.TrimSpace(run.Printable(text))
	switch {
	case evasion().MatchString(text):
		return "", errors.New("the reply declines to answer")
	case len(strings.Fields(text)) < fewestWords:
		return "", fmt.Errorf("%q is not a sentence", text)
	}
	return text, nil
}

// UnmarshalJSON refuses a reply that says nothing.
func (s *Sentence) UnmarshalJSON(data []byte) error {
	text, err := unmarshalProse(data, 3)
	*s = Sentence(text)
	return err
}

// UnmarshalJSON refuses what a sentence does.
func (p *Passage) UnmarshalJSON(data []byte) error { return (*Sentence)(p).UnmarshalJSON(data) }

// UnmarshalJSON refuses what a sentence does, but takes one word.
func (s *Stance) UnmarshalJSON(data []byte) error {
	text, err := unmarshalProse(data, 1)
	*s = Stance(text)
	return err
}
