package files

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/host/workspace"
)

// The ways in which an edit can miss. They give away no more of the file than that.
var (
	errNoFile     = errors.New("it does not exist")
	errOldMissing = errors.New("old was not found")
	errOldRepeats = errors.New("old occurs more than once")
)

type writeArgs struct {
	Path    string `json:"path" jsonschema:"The file. Missing folders are made"`
	Content string `json:"content" jsonschema:"The whole text of the file"`
}

func (a writeArgs) apply(doc document, _ bool) (string, error) {
	if strings.HasSuffix(a.Path, "/") {
		return "", errors.New("the path ends in a slash; name a file, and its folders are made too")
	}
	return doc.withLineEnds(a.Content), nil
}

func (a writeArgs) report(name string, pl plan) string {
	now := inLines(countLines(pl.newText))
	if !pl.Existed {
		return fmt.Sprintf("Created %s, with %s.", name, now)
	}
	return fmt.Sprintf("Replaced all of %s. It had %s, and now has %s.", name, inLines(countLines(pl.oldText)), now)
}

type writer struct{ saver }

func (w writer) Assess(_ context.Context, args writeArgs) (core.Assessment, error) {
	if strings.TrimSpace(args.Path) == "" {
		return core.Assessment{}, errEmptyPath
	}
	p := w.folder.Judge(args.Path)
	pl, err := makePlan(p, args)
	return w.assess(workspace.WriteTool, p, pl, err), nil
}

func (w writer) Run(_ context.Context, args writeArgs, call core.Invocation) (core.Result, error) {
	return w.save(w.folder.Judge(args.Path), args, call)
}

type editArgs struct {
	Path string `json:"path" jsonschema:"The file"`
	Old  string `json:"old" jsonschema:"Text copied exactly from the file, enough to occur only once"`
	New  string `json:"new" jsonschema:"Text to put in its place"`
	All  bool   `json:"all,omitempty" jsonschema:"Replace every occurrence"`
}

func (a editArgs) apply(doc document, exists bool) (string, error) {
	if !exists {
		return "", fmt.Errorf("%w; to create it, use %s", errNoFile, workspace.WriteTool)
	}
	if unixLines(a.Old) == unixLines(a.New) {
		return "", errors.New("old and new are the same, so nothing would change")
	}
	replacement := doc.withLineEnds(a.New)
	switch n := doc.count(a.Old); {
	case n == 0:
		return "", fmt.Errorf("%w; it must match the file exactly, white space too", errOldMissing)
	case n > 1 && !a.All:
		return "", fmt.Errorf("%w (%d times); add the lines around it to old and new, or set all to true",
			errOldRepeats, n)
	case len(replacement) > maxFile/n:
		return "", errTooLarge
	}
	return doc.replace(a.Old, replacement), nil
}

func (a editArgs) report(name string, pl plan) string {
	now := inLines(countLines(pl.newText))
	before := asRead(pl.oldText)
	line := lineAt(before, commonPrefix(before, asRead(pl.newText)))
	if n := pl.doc.count(a.Old); n > 1 {
		return fmt.Sprintf("Changed %s in %d places, from line %d. It now has %s.", name, n, line, now)
	}
	return fmt.Sprintf("Changed %s at line %d. It now has %s.", name, line, now)
}

type editor struct{ saver }

func (e editor) Assess(ctx context.Context, args editArgs) (core.Assessment, error) {
	switch {
	case strings.TrimSpace(args.Path) == "":
		return core.Assessment{}, errEmptyPath
	case args.Old == "":
		return core.Assessment{}, errors.New("old is empty; to add text, put a line next to it in both old and new, " +
			"and to create or replace a file, use " + workspace.WriteTool)
	}
	p := e.folder.Judge(args.Path)
	pl, err := makePlan(p, args)
	a := e.assess(editTool, p, pl, err)
	switch {
	case a.Failure == nil:
	case errors.Is(err, errNoFile):
		showSimilarPaths(a.Failure, similarPaths(ctx, e.folder, p, nil))
	case errors.Is(err, errOldMissing):
		showNearest(a.Failure, e.quotable(pl), asRead(args.Old), asRead(args.New))
	case errors.Is(err, errOldRepeats):
		showMatches(a.Failure, e.quotable(pl), asRead(args.Old))
	}
	return a, nil
}

// quotable is the file as an excerpt may show it. Keys are blanked before any cut, which could leave part of one.
func (e editor) quotable(pl plan) string { return e.secrets.Redact(asRead(pl.oldText)) }

func (e editor) Run(ctx context.Context, args editArgs, call core.Invocation) (core.Result, error) {
	p := e.folder.Judge(args.Path)
	result, err := e.save(p, args, call)
	if errors.Is(err, errNoFile) && p.Danger(true) == "" {
		if similar := similarPaths(ctx, e.folder, p, call.Restricted); len(similar) > 0 {
			return core.Result{}, fmt.Errorf("%w; or %s", err, didYouMean(similar))
		}
	}
	return result, err
}
