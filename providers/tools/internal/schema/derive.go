package schema

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"
)

// closedSchema is the schema that the arguments of one of our own tools are checked against.
func closedSchema[A any]() *Schema {
	return &Schema{resolved: must(derive[A]().Resolve(nil)), nullIsAbsent: true}
}

// plainSchema is the schema as a model sees it. Some services refuse additionalProperties, so it has none.
func plainSchema[A any]() json.RawMessage {
	root := derive[A]()
	root.AdditionalProperties = nil
	for _, property := range root.Properties {
		property.AdditionalProperties = nil
	}
	return must(root.MarshalJSON())
}

// derive gives each field of a flat struct a single type. The library would also let a slice be null.
func derive[A any]() *jsonschema.Schema {
	root := must(jsonschema.For[A](nil))
	for _, property := range root.Properties {
		if property.Items != nil {
			property.Type, property.Types = "array", nil
		}
	}
	return root
}

// must is for errors that only a fault in an argument struct can cause, and no input.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
