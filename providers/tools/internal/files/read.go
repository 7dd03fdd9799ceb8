package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/host/workspace"
	"github.com/hemi/hemi/providers/textfile"
)

const maxPaths = 20

type readArgs struct {
	Path          string
	Paths         []string
	Offset, Limit int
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
		return core.Assessment{}, errors.New("give path or paths")
	case n > maxPaths:
		return core.Assessment{}, fmt.Errorf("read at most %d paths at a time", maxPaths)
	case args.Offset < 0 || args.Limit < 0:
		return core.Assessment{}, errors.New("offset and limit cannot be negative")
	}
	return assessReading(r.folder, workspace.ReadTool, args.names()...), nil
}

func (r reader) Run(ctx context.Context, args readArgs, _ core.Invocation) (core.Result, error) {
	names := args.names()
	var out strings.Builder
	var failures []error
	for i, name := range names {
		p := r.folder.Judge(name)
		// What one file leaves unused goes to the next.
		text, err := readLines(ctx, p, max(args.Offset, 1), args.Limit, max(maxOutput-out.Len(), 1<<10)/(len(names)-i))
		switch {
		case err != nil:
			failures = append(failures, err)
		case len(names) == 1:
			out.WriteString(text)
		default:
			fmt.Fprintf(&out, "==> %s <==\n%s\n", p.Name, text)
		}
	}
	return core.Result{Output: out.String()}, errors.Join(failures...)
}

// readLines returns count lines from the first, or as many as fit, in memory that does not grow with the file.
func readLines(ctx context.Context, p workspace.Path, first, count, room int) (string, error) {
	file, err := openPlain(p)
	if err != nil {
		return "", err
	}
	defer file.Close()
	lines := bufio.NewReader(textfile.NewReader(file))
	var out strings.Builder
	for n := 1; ctx.Err() == nil; n++ {
		line, err := nextLine(lines, room)
		switch {
		case err != nil:
			return "", explain(p, err)
		case line == "" && n == 1:
			return "[the file is empty]", nil
		case line == "" && n <= first:
			return "", fmt.Errorf("%s has only %d lines", p.Name, n-1)
		case line == "":
			return out.String(), nil
		case n < first:
		case n > first && (n-first == count || out.Len()+len(line) > room):
			return fmt.Sprintf("%s[lines %d-%d; go on with offset %d]", &out, first, n-1, n), nil
		default:
			out.WriteString(line)
		}
	}
	return "", context.Cause(ctx)
}

// nextLine returns a line with its end, or "" after the last. One over the limit is cut, with a note.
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
		case len(line) > limit:
			return cut(string(line), limit) + "[the line goes on]\n", nil
		default:
			return string(line), nil
		}
	}
}
