package schema

import (
	"context"
	"encoding/json"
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
	spec := core.ToolSpec{Name: name, Description: description, Schema: json.RawMessage(schema)}
	return typed[A]{spec, handler, sync.OnceValues(func() (*Schema, error) {
		compiled, err := Compile(spec.Schema)
		if err == nil {
			compiled.closed = true
		}
		return compiled, err
	})}
}

type typed[A any] struct {
	spec    core.ToolSpec
	handler Handler[A]
	schema  func() (*Schema, error)
}

func (t typed[A]) Spec() core.ToolSpec { return t.spec }

func (t typed[A]) Assess(ctx context.Context, arguments json.RawMessage) (core.Assessment, error) {
	args, err := t.decode(arguments)
	if err != nil {
		return core.Assessment{}, err
	}
	return t.handler.Assess(ctx, args)
}

func (t typed[A]) Run(ctx context.Context, call core.Invocation) (core.Result, error) {
	args, err := t.decode(call.Arguments)
	if err != nil {
		return core.Result{Trusted: true}, err
	}
	return t.handler.Run(ctx, args, call)
}

func (t typed[A]) decode(arguments json.RawMessage) (args A, err error) {
	schema, err := t.schema()
	if err == nil {
		err = schema.Validate(arguments)
	}
	if err == nil {
		err = json.Unmarshal(OrEmpty(arguments), &args)
	}
	return args, err
}
