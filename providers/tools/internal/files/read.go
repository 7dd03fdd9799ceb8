package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/host/workspace"
	"github.com/hemi/hemi/providers/textfile"
)

const maxPaths = 20

type readArgs struct {
	Path   string   `json:"path,omitempty" jsonschema:"The file, relative to the working folder"`
	Paths  []string `json:"paths,omitempty" jsonschema:"Several files, in place of path"`
	Offset int      `json:"offset,omitempty" jsonschema:"Only for a very long file: the first line"`
	Limit  int      `json:"limit,omitempty" jsonschema:"Only for a very long file: how many lines"`
	Column int      `json:"column,omitempty" jsonschema:"Only for a line that was cut: where to go on"`
}

func (a readArgs) names() []string {
	if a.Path == "" || slices.Contains(a.Paths, a.Path) {
		return a.Paths
	}
	return append([]string{a.Path}, a.Paths...)
}

type reader struct{ folder *workspace.Folder }

func (r reader) Assess(_ context.Context, args readArgs) (core.Assessment, error) {
	switch n := len(args.names()); {
	case n == 0:
		return core.Assessment{}, errors.New("path is missing; give path (string), or paths (array of strings)")
	case n > maxPaths:
		return core.Assessment{}, fmt.Errorf("read at most %d paths at a time", maxPaths)
	case args.Offset < 0 || args.Limit < 0 || args.Column < 0:
		return core.Assessment{}, errors.New("offset, limit and column cannot be negative; the first line is 1")
	}
	return assessReading(r.folder, workspace.ReadTool, args.names()...), nil
}

func (r reader) Run(ctx context.Context, args readArgs, call core.Invocation) (core.Result, error) {
	names := args.names()
	var out strings.Builder
	var failures []error
	for i, name := range names {
		p := r.folder.Judge(name)
		wanted := page{
			path: p, first: max(args.Offset, 1), count: args.Limit, column: max(args.Column, 1),
			// What one file leaves unused goes to the next.
			room: max(maxOutput-out.Len(), 1<<10) / (len(names) - i),
		}
		text, err := wanted.read(ctx)
		switch {
		case errors.Is(err, errFolder):
			failures = append(failures, fmt.Errorf("%w; see what it holds with %s", err, listTool))
		case err != nil:
			failures = append(failures, withSimilarPaths(ctx, err, r.folder, p, call))
		case len(names) == 1:
			out.WriteString(text)
		default:
			fmt.Fprintf(&out, "==> %s <==\n%s\n", p.Name, text)
		}
	}
	return core.Result{Output: out.String()}, errors.Join(failures...)
}

// A page is the part of one file that a call asks for. Lines and columns count from 1.
type page struct {
	path         workspace.Path
	first, count int // with a count of zero, as many lines as fit
	column       int // the character of the first line to start at
	room         int // in bytes
}

// read returns the page, and how to get the next, in memory that does not grow with the file.
func (pg page) read(ctx context.Context) (string, error) {
	file, err := openPlain(pg.path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	lines := bufio.NewReader(textfile.NewReader(file))
	var out strings.Builder
	for n := 1; ctx.Err() == nil; n++ {
		if n == pg.first {
			if err := skipToColumn(lines, pg.column); err != nil {
				return "", explain(pg.path, err)
			}
		}
		line, err := nextLine(lines, pg.room)
		switch {
		case err != nil:
			return "", explain(pg.path, err)
		case line == "" && n == 1:
			return "[the file is empty]", nil
		case line == "" && n <= pg.first:
			return "", fmt.Errorf("%s has only %s", pg.path.Name, inLines(n-1))
		case line == "":
			return out.String(), nil
		case n < pg.first:
		case n == pg.first && len(line) > pg.room:
			return pg.cutLine(line), nil
		case n > pg.first && (n-pg.first == pg.count || out.Len()+len(line) > pg.room):
			next := readArgs{Path: pg.path.Name, Offset: n, Limit: pg.count}
			return fmt.Sprintf("%s[lines %d-%d; %s]", &out, pg.first, n-1, forMore(workspace.ReadTool, next)), nil
		default:
			out.WriteString(line)
		}
	}
	return "", context.Cause(ctx)
}

// cutLine returns what fits of a first line that is longer than the page.
func (pg page) cutLine(line string) string {
	kept := strings.ToValidUTF8(line[:pg.room], "")
	next := readArgs{
		Path: pg.path.Name, Offset: pg.first, Limit: pg.count, Column: pg.column + utf8.RuneCountInString(kept),
	}
	return fmt.Sprintf("%s\n[line %d is cut here; %s, or skip the rest of it with offset %d]",
		kept, pg.first, forMore(workspace.ReadTool, next), pg.first+1)
}

// skipToColumn reads up to a character of the line that r is at the start of.
func skipToColumn(r *bufio.Reader, column int) error {
	for range column - 1 {
		char, _, err := r.ReadRune()
		if err == nil && char != '\n' {
			_, err = r.Peek(1)
		}
		if char == '\n' || errors.Is(err, io.EOF) {
			return fmt.Errorf("the line ends before column %d; leave column out", column)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextLine returns a line with its end, or "" after the last.
// Of one that is over the limit it returns only the start, which is over the limit too.
func nextLine(r *bufio.Reader, limit int) (string, error) {
	var line []byte
	for {
		piece, err := r.ReadSlice('\n')
		if slices.Contains(piece, 0) {
			return "", textfile.ErrNotText
		}
		if len(line) <= limit {
			line = append(line, piece...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && !errors.Is(err, io.EOF):
			return "", err
		default:
			return string(line), nil
		}
	}
}
