package files

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/host/workspace"
)

type writeArgs struct{ Path, Content string }

func (a writeArgs) apply(doc document, _ bool) (string, error) {
	return doc.withLineEnds(a.Content), nil
}

type writer struct{ saver }

func (w writer) Assess(_ context.Context, args writeArgs) (core.Assessment, error) {
	return w.assess(workspace.WriteTool, args.Path, args.apply)
}

func (w writer) Run(_ context.Context, args writeArgs, call core.Invocation) (core.Result, error) {
	return w.save(args.Path, args.apply, call)
}

type editArgs struct {
	Path, Old, New string
	All            bool
}

// apply matches line ends loosely, since the model reads every file with "\n".
func (a editArgs) apply(doc document, exists bool) (string, error) {
	if !exists {
		return "", errors.New("it does not exist; create it with write_file")
	}
	old, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(unixLines(a.Old)), "\n", `(?:\r\n|\n|\r)`))
	if err != nil {
		return "", errors.New("old is too long; replace the whole file with write_file")
	}
	replacement := doc.withLineEnds(a.New)
	switch n := len(old.FindAllStringIndex(doc.text, -1)); {
	case n == 0 && strings.Contains(squeeze(doc.text), squeeze(a.Old)):
		return "", errors.New("old was found only with different white space; read the file and copy it exactly")
	case n == 0:
		return "", errors.New("old was not found; read the file again")
	case n > 1 && !a.All:
		return "", fmt.Errorf("old occurs %d times; add the lines around it, or set all", n)
	case n*len(replacement) > maxFile:
		return "", errTooLarge
	}
	return old.ReplaceAllLiteralString(doc.text, replacement), nil
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

type editor struct{ saver }

func (e editor) Assess(_ context.Context, args editArgs) (core.Assessment, error) {
	if args.Old == "" {
		return core.Assessment{}, errors.New("old is empty; to create or replace a file, use write_file")
	}
	return e.assess(editTool, args.Path, args.apply)
}

func (e editor) Run(_ context.Context, args editArgs, call core.Invocation) (core.Result, error) {
	return e.save(args.Path, args.apply, call)
}
