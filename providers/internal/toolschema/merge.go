package toolschema

import (
	"bytes"
	"encoding/json"
	"slices"
)

// merge adds to a schema what another demands as well. Where both have a keyword, the first one's stands.
func merge(schema *object, other object) {
	if more := other.get("properties"); more != nil {
		properties := parse(schema.get("properties"))
		properties.fill(parse(more))
		schema.set("properties", properties.encode())
	}
	require(schema, as[[]string](other.get("required")))
	schema.fill(other)
}

func require(schema *object, names []string) {
	required := as[[]string](schema.get("required"))
	for _, name := range names {
		if !slices.Contains(required, name) {
			required = append(required, name)
		}
	}
	if len(required) > 0 {
		schema.set("required", encode(required))
	}
}

// flatten replaces a union by one object, which has the properties of all
// its alternatives, and requires what each of them does.
func flatten(schema *object) {
	own := parse(schema.get("properties"))
	var offered object
	var common []string
	for i, raw := range as[[]json.RawMessage](schema.take("anyOf")) {
		alternative := parse(raw)
		flatten(&alternative)
		for _, property := range parse(alternative.get("properties")) {
			offered.set(property.name, either(offered.get(property.name), property.value))
		}
		required := as[[]string](alternative.get("required"))
		if i == 0 {
			common = required
		}
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(required, name) })
	}
	own.fill(offered)
	schema.set("properties", own.encode())
	require(schema, common)
}

// either returns a schema that allows what the first, which may be nil, or the second does.
func either(first, second json.RawMessage) json.RawMessage {
	if first == nil {
		return second
	}
	alternatives := []json.RawMessage{first}
	if union := parse(first); len(union) == 1 && union[0].name == "anyOf" {
		alternatives = as[[]json.RawMessage](union[0].value)
	}
	if slices.ContainsFunc(alternatives, func(known json.RawMessage) bool { return bytes.Equal(known, second) }) {
		return first
	}
	return object{{name: "anyOf", value: encode(append(alternatives, second))}}.encode()
}
