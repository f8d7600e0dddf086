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
// passage, by its grammar. Unlike maxLength, that never cuts a sentence in the middle.
type (
	sentence string
	passage  string
	// A stance is a sentence that may be as short as "No."
	stance string
	// A working has a sentence for each step. Left free, a small model writes a comma and guesses.
	working string
)

// oneSentence runs to the first full stop that is not inside a name such as done.go or os.Exit.
const oneSentence = `[A-Z0-9#]([^"\\.\n]|\.+[^"\\.\n A-Z}<]| [a-z]{2,4}\.[A-Z])+\.`

// citations are the ids of facts. Their schema lists the real ones.
type citations []string

// A choice narrows one type in a reply to what this question allows.
type choice struct {
	of reflect.Type
	// schema replaces the type's own. Without one, the type is a list of least to most items.
	schema      *jsonschema.Schema
	least, most int
}

// listOf bounds the length of every T, a slice type, in the reply.
func listOf[T any](least, most int) choice {
	return choice{of: reflect.TypeFor[T](), least: least, most: most}
}

// oneOf makes every T in the reply an enum.
func oneOf[T comparable](values ...T) choice {
	schema := &jsonschema.Schema{Type: "integer"}
	for _, value := range values {
		if v := reflect.ValueOf(value); v.Kind() == reflect.String {
			schema.Type, schema.Enum = "string", append(schema.Enum, v.String())
		} else {
			schema.Enum = append(schema.Enum, v.Int())
		}
	}
	return choice{of: reflect.TypeFor[T](), schema: schema}
}

// citing requires one or two of the facts.
func citing(ids []string) choice {
	return choice{of: reflect.TypeFor[citations](), schema: &jsonschema.Schema{
		Type: "array", Items: oneOf(ids...).schema, MinItems: new(1), MaxItems: new(min(len(ids), 2)),
	}}
}

// A shape is a reply's schema as it is sent, and as it is checked: the sentence limit is for the grammar only.
type shape struct {
	sent    json.RawMessage
	checked *jsonschema.Resolved
}

func newShape[T any](choices []choice, tight bool) (shape, error) {
	schema, err := schemaOf[T](choices)
	if err != nil {
		return shape{}, err
	}
	checked, err := schema.Resolve(nil)
	if err == nil && tight {
		schema, err = schemaOf[T](append([]choice{
			{of: reflect.TypeFor[sentence](), schema: &jsonschema.Schema{Type: "string", Pattern: "^" + oneSentence + "$"}},
			{of: reflect.TypeFor[stance](), schema: &jsonschema.Schema{Type: "string", Pattern: "^" + oneSentence + "$"}},
			{of: reflect.TypeFor[working](), schema: &jsonschema.Schema{Type: "string", Pattern: "^" + oneSentence + "( " + oneSentence + "){2,7}$"}},
			{of: reflect.TypeFor[passage](), schema: &jsonschema.Schema{Type: "string", Pattern: "^" + oneSentence + "( " + oneSentence + ")?$"}},
		}, choices...))
	}
	if err != nil {
		return shape{}, err
	}
	sent, err := json.Marshal(schema)
	return shape{sent, checked}, err
}

func schemaOf[T any](choices []choice) (*jsonschema.Schema, error) {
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
	return value, json.Unmarshal(data, &value)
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
	switch text = strings.TrimSpace(run.Printable(text)); {
	case evasion().MatchString(text):
		return "", errors.New("the reply declines to answer")
	case len(strings.Fields(text)) < fewestWords:
		return "", fmt.Errorf("%q is not a sentence", text)
	}
	return text, nil
}

func (s *sentence) UnmarshalJSON(data []byte) error {
	text, err := unmarshalProse(data, 3)
	*s = sentence(text)
	return err
}

func (p *passage) UnmarshalJSON(data []byte) error { return (*sentence)(p).UnmarshalJSON(data) }

func (s *stance) UnmarshalJSON(data []byte) error {
	text, err := unmarshalProse(data, 1)
	*s = stance(text)
	return err
}
