package toolschema

import (
	"encoding/json"
	"slices"
)

// Simple is [Plain] with only types, descriptions and lists of words. That suits
// Gemini's subset of OpenAPI, and a server that makes a grammar of the schema.
func Simple(raw json.RawMessage) json.RawMessage { return simplify(Plain(raw)) }

func simplify(raw json.RawMessage) json.RawMessage {
	var simple object
	source := parse(raw)
	for _, m := range source {
		if value := simpleValue(m, source); value != nil {
			simple.set(m.name, value)
		}
	}
	return simple.encode()
}

// simpleValue returns nil for a keyword that is to be left out.
func simpleValue(keyword member, schema object) json.RawMessage {
	switch keyword.name {
	case "description":
		if as[string](keyword.value) != "" {
			return keyword.value
		}
	case "type":
		kinds := append(as[[]string](keyword.value), as[string](keyword.value))
		if at := slices.IndexFunc(kinds, func(kind string) bool { return kind != "" && kind != "null" }); at >= 0 {
			return encode(kinds[at])
		}
	case "enum":
		if words := as[[]string](keyword.value); len(words) > 0 && !slices.Contains(words, "") {
			return keyword.value
		}
	case "required":
		properties := parse(schema.get("properties"))
		unknown := func(name string) bool { return properties.index(name) < 0 }
		if names := slices.DeleteFunc(as[[]string](keyword.value), unknown); len(names) > 0 {
			return encode(names)
		}
	case "properties":
		properties := parse(keyword.value)
		for i, property := range properties {
			properties[i].value = simplify(property.value)
		}
		return properties.encode()
	case "items":
		if items := simplify(keyword.value); len(parse(items)) > 0 {
			return items
		}
		return object{{name: "type", value: encode("string")}}.encode()
	case "anyOf":
		return simpleUnion(as[[]json.RawMessage](keyword.value))
	}
	return nil
}

func simpleUnion(alternatives []json.RawMessage) json.RawMessage {
	var simple []json.RawMessage
	for _, alternative := range alternatives {
		if as[string](parse(alternative).get("type")) != "null" {
			simple = append(simple, simplify(alternative))
		}
	}
	if len(simple) == 0 {
		return nil
	}
	return encode(simple)
}
