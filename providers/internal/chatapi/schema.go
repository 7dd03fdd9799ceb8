package chatapi

import (
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

func walk(schema *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if schema == nil {
		return
	}
	visit(schema)
	walk(schema.Items, visit)
	for _, property := range schema.Properties {
		walk(property, visit)
	}
	for _, alternative := range schema.AnyOf {
		walk(alternative, visit)
	}
}

func isOpenObject(s *jsonschema.Schema) bool { return s.Type == "object" && s.Properties == nil }

// suitsStrictMode reports whether every object lists its members, which OpenAI's strict mode demands.
func suitsStrictMode(raw json.RawMessage) bool {
	var schema jsonschema.Schema
	suits := json.Unmarshal(raw, &schema) == nil
	walk(&schema, func(s *jsonschema.Schema) { suits = suits && !isOpenObject(s) })
	return suits
}

// forAnthropic returns the schema in the subset that Anthropic takes: no upper bounds, and no open objects.
func forAnthropic(raw json.RawMessage) (*jsonschema.Schema, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil {
		return nil, fmt.Errorf("the request's JSON schema cannot be read: %w", err)
	}
	walk(&schema, func(s *jsonschema.Schema) {
		s.MinLength, s.MaxLength, s.MaxItems, s.PropertyOrder = nil, nil, nil, s.Required
		if isOpenObject(s) {
			*s = jsonschema.Schema{Type: "string", Description: "A JSON object, written as a string."}
		}
	})
	return &schema, nil
}
