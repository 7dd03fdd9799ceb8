package toolschema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// examples are written with ' for ". Simple is the same as plain where it is left out.
var examples = map[string]struct{ schema, plain, simple string }{
	"none":    {plain: `{'properties':{},'type':'object'}`},
	"not one": {schema: `{'type':'string','required':null,'enum':['a']}`, plain: `{'type':'object','properties':{}}`},
	"its order": {
		schema: `{'$schema':'x','type':'object','properties':{'z':{'type':'string'},'$ref':true},'required':['z']}`,
		plain:  `{'type':'object','properties':{'z':{'type':'string'},'$ref':{}},'required':['z']}`,
	},
	"references": {
		schema: `{'$defs':{'a/b':{'type':'string','description':'Far'}},'properties':{` +
			`'p':{'$ref':'#/$defs/a~1b','description':'Near'},` +
			`'q':{'$ref':'https://elsewhere.test'},'r':{'$ref':'#'}},'type':'object'}`,
		plain: `{'properties':{'p':{'description':'Near','type':'string'},'q':{},` +
			`'r':{'type':'object'}},'type':'object'}`,
	},
	"a union": {
		schema: `{'oneOf':[{'properties':{'op':{'const':'a'},'x':{}},'required':['op','x']},` +
			`{'anyOf':[{'properties':{'op':{'const':'b'}},'required':['op']}]}]}`,
		plain: `{'properties':{'op':{'anyOf':[{'enum':['a']},{'enum':['b']}]},` +
			`'x':{}},'required':['op'],'type':'object'}`,
	},
	"all of several": {
		schema: `{'allOf':[{'properties':{'a':{}},'required':['a']},{'properties':{'b':{}},'required':['b']}]}`,
		plain:  `{'properties':{'a':{},'b':{}},'required':['a','b'],'type':'object'}`,
	},
	"what only some services take": {
		schema: `{'properties':{'n':{'type':['null','number'],'exclusiveMinimum':true,'minimum':1,'enum':[1]},` +
			`'l':{'anyOf':[{'type':'array'},{'type':'null'}]}},'required':['gone'],'additionalProperties':false}`,
		plain: `{'properties':{'n':{'type':['null','number'],'minimum':1,'enum':[1]},` +
			`'l':{'anyOf':[{'type':'array','items':{}},{'type':'null'}]}},` +
			`'required':['gone'],'additionalProperties':false,'type':'object'}`,
		simple: `{'properties':{'n':{'type':'number'},` +
			`'l':{'anyOf':[{'type':'array','items':{'type':'string'}}]}},'type':'object'}`,
	},
}

func quoted(text string) []byte { return []byte(strings.ReplaceAll(text, "'", `"`)) }

func TestSchemasAreRewritten(t *testing.T) {
	for name, example := range examples {
		if got := Plain(quoted(example.schema)); !bytes.Equal(got, quoted(example.plain)) {
			t.Errorf("%s, plain: got %s", name, got)
		}
		if example.simple == "" {
			example.simple = example.plain
		}
		if got := Simple(quoted(example.schema)); !bytes.Equal(got, quoted(example.simple)) {
			t.Errorf("%s, simple: got %s", name, got)
		}
	}
}

func TestReferencesThatMultiplyAreCutShort(t *testing.T) {
	var definitions []string
	for i := range 40 {
		const twice = `'%d':{'properties':{'a':{'$ref':'#/d/%d'},'b':{'$ref':'#/d/%[2]d'}}}`
		definitions = append(definitions, fmt.Sprintf(twice, i, i+1))
	}
	got := Plain(quoted(`{'$ref':'#/d/0','d':{` + strings.Join(definitions, ",") + `}}`))
	if len(got) > maxInlined || !json.Valid(got) {
		t.Errorf("got %d bytes: %.200s", len(got), got)
	}
}

func FuzzAnySchemaBecomesAnObject(f *testing.F) {
	for _, example := range examples {
		f.Add(quoted(example.schema))
	}
	f.Fuzz(func(t *testing.T, schema []byte) {
		for _, got := range []json.RawMessage{Plain(schema), Simple(schema)} {
			var root map[string]json.RawMessage
			err := json.Unmarshal(got, &root)
			if err != nil || string(root["type"]) != `"object"` || !bytes.HasPrefix(root["properties"], []byte("{")) ||
				root["anyOf"] != nil || root["$ref"] != nil {
				t.Errorf("got %s, %v", got, err)
			}
		}
	})
}
