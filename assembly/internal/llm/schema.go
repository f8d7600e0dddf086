package llm

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"
)

// closed parses a schema that providers can enforce: an object, in which every object requires all of its properties and allows no others.
func closed(text json.RawMessage) (*jsonschema.Schema, bool) {
	var schema jsonschema.Schema
	ok := json.Unmarshal(text, &schema) == nil && schema.Type == "object"
	walk(&schema, func(s *jsonschema.Schema) {
		if s.Type == "object" || s.Properties != nil {
			ok = ok && len(s.Required) == len(s.Properties) && s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil
		}
	})
	return &schema, ok
}

// forAnthropic leaves out the bounds that Anthropic refuses, which the prompt still states and the caller checks.
// It is nil for a schema that cannot be enforced.
func forAnthropic(text json.RawMessage) map[string]any {
	schema, ok := closed(text)
	if !ok {
		return nil
	}
	walk(schema, func(s *jsonschema.Schema) {
		s.PropertyOrder = s.Required // a model writes in this order, so its reasons stay ahead of its verdict
		s.Minimum, s.Maximum, s.MinLength, s.MaxLength, s.MaxItems, s.Pattern = nil, nil, nil, nil, nil, ""
		if s.MinItems != nil {
			s.MinItems = new(min(*s.MinItems, 1))
		}
	})
	var fields map[string]json.RawMessage
	text, err := json.Marshal(schema)
	if err == nil {
		err = json.Unmarshal(text, &fields)
	}
	if err != nil {
		return nil
	}
	format := map[string]any{}
	for name, value := range fields {
		format[name] = value
	}
	return format
}

func walk(schema *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if schema == nil {
		return
	}
	visit(schema)
	walk(schema.Items, visit)
	for _, property := range schema.Properties {
		walk(property, visit)
	}
}
