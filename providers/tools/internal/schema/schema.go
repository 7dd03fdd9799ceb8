// Package schema checks a tool's arguments against its JSON schema.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxDepth bounds how deeply arguments may nest.
const maxDepth = 64

// A Schema is a compiled JSON schema.
type Schema struct {
	resolved *jsonschema.Resolved
	// closed is set for our own tools, which name every argument that they take.
	closed bool
}

// Compile compiles a schema of any draft. It fetches nothing.
func Compile(raw json.RawMessage) (*Schema, error) {
	var root jsonschema.Schema
	if err := json.Unmarshal(raw, &root); err != nil {
		return nil, err
	}
	if !strings.Contains(root.Schema, "2020-12") && root.Schema != "" {
		root.Schema = "http://json-schema.org/draft-07/schema#" // the nearest that the validator knows
	}
	if refersToItself(raw) {
		return nil, errors.New("the schema is defined by itself")
	}
	resolved, err := root.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return &Schema{resolved: resolved}, nil
}

// Validate says what is wrong with the arguments. None at all count as an empty object.
func (s *Schema) Validate(arguments json.RawMessage) error {
	arguments = OrEmpty(arguments)
	if err := CheckKeys(arguments); err != nil {
		return fmt.Errorf("the arguments are not usable JSON: %w", err)
	}
	var object map[string]any // the validator's own form
	if err := json.Unmarshal(arguments, &object); err != nil {
		return errors.New("the arguments must be one JSON object")
	}
	for name, value := range object {
		if s.closed && s.resolved.Schema().Properties[name] == nil {
			return fmt.Errorf("there is no argument named %q", name)
		}
		if s.closed && value == nil { // how models often leave an argument out
			delete(object, name)
		}
	}
	if err := s.resolved.Validate(object); err != nil {
		return fmt.Errorf("the arguments do not fit the schema: %.500s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return nil
}

// OrEmpty turns missing arguments into an empty object.
func OrEmpty(arguments json.RawMessage) json.RawMessage {
	if text := bytes.TrimSpace(arguments); len(text) == 0 || string(text) == "null" {
		return json.RawMessage("{}")
	}
	return arguments
}

// CheckKeys refuses JSON that nests too deeply, or repeats a key: two readers could each take a different one.
func CheckKeys(data []byte) error { return checkKeys(json.NewDecoder(bytes.NewReader(data)), 0) }

func checkKeys(dec *json.Decoder, depth int) error {
	token, err := dec.Token()
	if _, opens := token.(json.Delim); err != nil || !opens {
		return err
	}
	if depth >= maxDepth {
		return fmt.Errorf("values nest more than %d deep", maxDepth)
	}
	seen := map[json.Token]bool{}
	for dec.More() {
		if token == json.Delim('{') {
			key, err := dec.Token()
			if err != nil {
				return err
			}
			if seen[key] {
				return fmt.Errorf("the key %q is repeated", key)
			}
			seen[key] = true
		}
		if err := checkKeys(dec, depth+1); err != nil {
			return err
		}
	}
	_, err = dec.Token()
	return err
}
