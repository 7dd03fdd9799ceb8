package main_test

import (
	"fmt"
	"go/importer"
	gotoken "go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A line of api.txt is a promise. With -update, new ones are added and none is taken away.
func TestThePublicAPIOnlyGrows(t *testing.T) {
	const path = "testdata/api.txt"
	text, err := os.ReadFile(path)
	check(t, err)
	promised, present := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), publicAPI(t)
	for _, line := range promised {
		if !slices.Contains(present, line) {
			t.Errorf("a program may rely on this, and it is gone or changed: %s", line)
		}
	}
	added := slices.DeleteFunc(present, func(line string) bool { return slices.Contains(promised, line) })
	if *update {
		all := slices.Sorted(slices.Values(append(promised, added...)))
		check(t, os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644))
	} else if len(added) > 0 {
		t.Errorf("if these are meant for good, run go test ./cmd/hemi -run PublicAPI -update:\n%s", strings.Join(added, "\n"))
	}
}

func publicAPI(t *testing.T) (lines []string) {
	compiled := map[string]string{}
	var public []string
	for line := range strings.Lines(goTool(t, "../..", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "./...")) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		if compiled[path] = file; strings.HasPrefix(path, module) && !strings.Contains(path, "/internal/") {
			public = append(public, path)
		}
	}
	packages := importer.ForCompiler(gotoken.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for _, path := range public {
		pkg, err := packages.Import(path)
		check(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, line := range promisesOf(object) {
					lines = append(lines, strings.TrimPrefix(path, module+"/")+"."+name+line)
				}
			}
		}
	}
	return lines
}

// promisesOf returns what follows an object's name, in a line for it and one for each field and method.
func promisesOf(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		if basic := object.Type().Underlying().(*types.Basic); basic.Info()&types.IsString != 0 && object.Val().ExactString() == object.Val().String() {
			return []string{" " + spell(object.Type()) + " = " + object.Val().String()}
		}
	case *types.TypeName:
		return promisesOfType(object.Type())
	}
	return []string{" " + spell(object.Type())}
}

func promisesOfType(named types.Type) []string {
	var lines []string
	switch shape := named.Underlying().(type) {
	case *types.Interface:
		// One more method would break those who implement it, so it is one promise.
		for method := range shape.Methods() {
			lines = append(lines, method.Name()+strings.TrimPrefix(spell(method.Type()), "func"))
		}
		return []string{" interface{ " + strings.Join(lines, "; ") + " }"}
	case *types.Struct:
		lines = []string{" struct"}
		for i := range shape.NumFields() {
			key, _, _ := strings.Cut(reflect.StructTag(shape.Tag(i)).Get("json"), ",")
			if field := shape.Field(i); field.Exported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf(".%s %s %s", field.Name(), spell(field.Type()), key)))
			}
		}
	default:
		lines = []string{" " + spell(shape)}
	}
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, "."+method.Obj().Name()+" "+spell(method.Type()))
		}
	}
	return lines
}

// spell leaves out the names of parameters, which no caller can rely on.
func spell(of types.Type) string {
	if signature, ok := of.(*types.Signature); ok && signature.TypeParams() == nil {
		unnamed := func(tuple *types.Tuple) *types.Tuple {
			var variables []*types.Var
			for variable := range tuple.Variables() {
				variables = append(variables, types.NewParam(gotoken.NoPos, nil, "", variable.Type()))
			}
			return types.NewTuple(variables...)
		}
		of = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(of, (*types.Package).Name)
}
