package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/hemi/hemi/core"
)

// A Handler is a tool that is given its arguments as a checked value of type A.
type Handler[A any] interface {
	Assess(ctx context.Context, args A) (core.Assessment, error)
	Run(ctx context.Context, args A, call core.Invocation) (core.Result, error)
}

// Tool makes a tool of a handler. It refuses arguments that the schema does not name.
func Tool[A any](name, description, schema string, handler Handler[A]) core.Tool {
	return newTool(name, description, schema, func(arguments json.RawMessage) (bound, error) {
		var args A
		err := json.Unmarshal(arguments, &args)
		return bound{
			func(ctx context.Context) (core.Assessment, error) { return handler.Assess(ctx, args) },
			func(ctx context.Context, call core.Invocation) (core.Result, error) {
				return handler.Run(ctx, args, call)
			},
		}, err
	})
}

// bound is a handler with the arguments of one call.
type bound struct {
	assess func(context.Context) (core.Assessment, error)
	run    func(context.Context, core.Invocation) (core.Result, error)
}

// A tool is not generic, so that its methods are in the binary once.
type tool struct {
	spec   core.ToolSpec
	schema func() (*Schema, error)
	decode func(json.RawMessage) (bound, error)
}

func newTool(name, description, schema string, decode func(json.RawMessage) (bound, error)) core.Tool {
	t := &tool{spec: core.ToolSpec{Name: name, Description: description, Schema: json.RawMessage(schema)}, decode: decode}
	t.schema = sync.OnceValues(t.compile)
	return t
}

func (t *tool) compile() (*Schema, error) {
	compiled, err := Compile(t.spec.Schema)
	if err == nil {
		compiled.closed = true
	}
	return compiled, err
}

func (t *tool) Spec() core.ToolSpec { return t.spec }

func (t *tool) Assess(ctx context.Context, arguments json.RawMessage) (core.Assessment, error) {
	handler, err := t.bind(arguments)
	if err != nil {
		return core.Assessment{}, err
	}
	return handler.assess(ctx)
}

func (t *tool) Run(ctx context.Context, call core.Invocation) (core.Result, error) {
	handler, err := t.bind(call.Arguments)
	if err != nil {
		return core.Result{Trusted: true}, err
	}
	return handler.run(ctx, call)
}

func (t *tool) bind(arguments json.RawMessage) (bound, error) {
	schema, err := t.schema()
	if err == nil {
		err = schema.Validate(arguments)
	}
	if err != nil {
		return bound{}, err
	}
	return t.decode(OrEmpty(arguments))
}

// Shorten keeps the first characters of a text for a model, and marks a cut.
func Shorten(text string, characters int) string {
	if kept := fmt.Sprintf("%.*s", characters, text); len(kept) < len(text) {
		return kept + "…"
	}
	return text
}
