package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/textfile"
	"github.com/hemi/hemi/providers/tools/internal/workspace"
)

const (
	maxMatches   = 150
	maxMatchLine = 240
	searchLimit  = 20 * time.Second
)

type searchArgs struct{ Pattern, Path, Glob string }

type searcher struct{ folder *workspace.Folder }

// findings are the result of one search.
type findings struct {
	lines []string
	files []workspace.Path
	note  string
}

// Assess runs the search, since the files that it would show are what the rules must see.
func (s searcher) Assess(ctx context.Context, args searchArgs) (core.Assessment, error) {
	if args.Pattern == "" {
		return core.Assessment{}, errors.New("the pattern is empty")
	}
	a := assessReading(s.folder, "search_files", args.Path)
	if a.Risk != core.RiskRead {
		a.Subjects = append(a.Subjects, s.folder.Restricted(workspace.ReadTool, s.folder.Judge(args.Path)))
		return a, nil
	}
	found, err := s.search(ctx, args)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // when it runs it may get further, and show any file
		unseen := s.folder.Restricted(workspace.ReadTool, s.folder.Judge(args.Path))
		unseen.Unknown = true
		a.Subjects = append(a.Subjects, unseen)
	}
	for _, p := range found.files {
		a.Subjects = append(a.Subjects, s.folder.Restricted(workspace.ReadTool, p), s.folder.Restricted("", p))
	}
	return a, nil
}

func (s searcher) Run(ctx context.Context, args searchArgs, _ core.Invocation) (core.Result, error) {
	found, err := s.search(ctx, args)
	if err != nil {
		return core.Result{}, err
	}
	return core.Result{Output: cmp.Or(strings.Join(found.lines, "\n"), "[no matches]") + found.note, Trusted: len(found.lines) == 0}, nil
}

func (s searcher) search(ctx context.Context, args searchArgs) (findings, error) {
	var found findings
	pattern, err := regexp.Compile(args.Pattern)
	if err != nil {
		pattern = regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(args.Pattern, "")))
		found.note = "\n[the pattern is not a valid regexp, so it was taken as plain text]"
	}
	start := s.folder.Judge(args.Path)
	if _, err := statFile(start); err == nil {
		found.scan(start, pattern)
		return found, nil
	}
	glob, narrowed := parseIgnoreRule(start.Abs, args.Glob)
	tooSlow := fmt.Errorf("the search took over %s; give a narrower path", searchLimit)
	ctx, cancel := context.WithTimeoutCause(ctx, searchLimit, tooSlow)
	defer cancel()
	err = walk(ctx, s.folder, start, func(p workspace.Path, entry fs.DirEntry) bool {
		if p.Secret || !entry.Type().IsRegular() || narrowed && glob.matches(p.Abs) == glob.negated {
			return true
		}
		return found.scan(p, pattern)
	})
	if err != nil {
		return findings{}, err
	}
	return found, nil
}

// scan adds a file's matching lines, and reports whether there is room for more.
func (f *findings) scan(p workspace.Path, pattern *regexp.Regexp) bool {
	text := searchable(p.Abs)
	if prefix, _ := pattern.LiteralPrefix(); !strings.Contains(text, prefix) {
		return true
	}
	n, before := 0, len(f.lines)
	for line := range strings.Lines(text) {
		n++
		line = strings.TrimRight(line, "\r\n")
		match := pattern.FindStringIndex(line)
		if match == nil {
			continue
		}
		if len(f.lines) == maxMatches {
			f.note += fmt.Sprintf("\n[only the first %d matches are shown; narrow the search]", maxMatches)
			return false
		}
		if len(f.lines) == before {
			f.files = append(f.files, p)
		}
		if from := match[0] - maxMatchLine/2; from > 0 && len(line) > maxMatchLine {
			line = "…" + line[from:]
		}
		f.lines = append(f.lines, fmt.Sprintf("%s:%d: %s", p.Name, n, cut(line, maxMatchLine)))
	}
	return true
}

// searchable returns a file's text, or "" if it is binary, too large or unreadable.
func searchable(abs string) string {
	if info, err := os.Stat(abs); err != nil || info.Size() > maxFile {
		return ""
	}
	data, _ := os.ReadFile(abs)
	if bytes.IndexByte(data, 0) < 0 && utf8.Valid(data) {
		return strings.TrimPrefix(string(data), byteOrderMark)
	}
	text, _ := textfile.ReadAll(bytes.NewReader(data), maxFile)
	return text
}
