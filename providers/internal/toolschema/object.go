package toolschema

import (
	"bytes"
	"encoding/json"
	"slices"
)

// object is a JSON object that keeps the order of its members, since a model writes arguments in that order.
type object []member

type member struct {
	name  string
	value json.RawMessage
}

// parse returns no members for anything but an object.
func parse(raw json.RawMessage) object {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return nil
	}
	var o object
	places := map[string]int{}
	for decoder.More() {
		token, err := decoder.Token()
		name, _ := token.(string)
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return nil
		}
		if at, repeated := places[name]; repeated {
			o[at].value = value
			continue
		}
		places[name] = len(o)
		o = append(o, member{name: name, value: value})
	}
	return o
}

func (o object) index(name string) int {
	return slices.IndexFunc(o, func(m member) bool { return m.name == name })
}

func (o object) get(name string) json.RawMessage {
	if at := o.index(name); at >= 0 {
		return o[at].value
	}
	return nil
}

func (o *object) set(name string, value json.RawMessage) {
	if at := o.index(name); at >= 0 {
		(*o)[at].value = value
	} else {
		*o = append(*o, member{name: name, value: value})
	}
}

// take removes a member, and returns its value.
func (o *object) take(name string) json.RawMessage {
	value := o.get(name)
	*o = slices.DeleteFunc(*o, func(m member) bool { return m.name == name })
	return value
}

// fill adds those of the other's members that o lacks.
func (o *object) fill(other object) {
	for _, m := range other {
		if o.index(m.name) < 0 {
			*o = append(*o, m)
		}
	}
}

func (o object) encode() json.RawMessage {
	encoded := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			encoded = append(encoded, ',')
		}
		encoded = append(append(append(encoded, encode(m.name)...), ':'), m.value...)
	}
	return append(encoded, '}')
}

func encode[T string | []string | []json.RawMessage](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // Text always encodes, and each raw value here has been parsed.
	return encoded
}

// as returns the zero value if raw is not a T.
func as[T string | []string | []json.RawMessage](raw json.RawMessage) T {
	var value, zero T
	if json.Unmarshal(raw, &value) != nil {
		return zero
	}
	return value
}
