package chatapi

import "github.com/google/jsonschema-go/jsonschema"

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

// isClosed reports whether every object lists its members, which OpenAI's strict mode demands.
func isClosed(schema *jsonschema.Schema) bool {
	closed := true
	walk(schema, func(s *jsonschema.Schema) { closed = closed && !isOpenObject(s) })
	return closed
}

// plain returns the schema in the subset that Anthropic takes: no upper bounds, and no open objects.
func plain(schema *jsonschema.Schema) *jsonschema.Schema {
	schema = schema.CloneSchemas()
	walk(schema, func(s *jsonschema.Schema) {
		s.MinLength, s.MaxLength, s.MaxItems = nil, nil, nil
		if isOpenObject(s) {
			*s = jsonschema.Schema{Type: "string", Description: "A JSON object, written as a string."}
		}
	})
	return schema
}
