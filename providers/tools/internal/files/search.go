package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/host/workspace"
	"github.com/hemi/hemi/providers/textfile"
)

const (
	maxMatches   = 150
	maxMatchLine = 240
	searchLimit  = 20 * time.Second
)

type searchArgs struct {
	Pattern string `json:"pattern" jsonschema:"Text or regular expression to find"`
	Path    string `json:"path,omitempty" jsonschema:"Folder or file. Default: everywhere"`
	Glob    string `json:"glob,omitempty" jsonschema:"Only these files, such as *.py"`
}

type searcher struct{ folder *workspace.Folder }

// findings are the result of one search.
type findings struct {
	lines  []string
	files  []workspace.Path
	note   string
	missed skipped
}

// Assess runs the search, since the files that it would show are what the rules must see.
func (s searcher) Assess(ctx context.Context, args searchArgs) (core.Assessment, error) {
	if args.Pattern == "" {
		return core.Assessment{}, errors.New("the pattern is empty; to find files by name, use " + listTool)
	}
	a := assessReading(s.folder, searchTool, args.Path)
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

func (s searcher) Run(ctx context.Context, args searchArgs, call core.Invocation) (core.Result, error) {
	found, err := s.search(ctx, args)
	if err != nil {
		return core.Result{}, withSimilarPaths(ctx, err, s.folder, s.folder.Judge(args.Path), call)
	}
	output := cmp.Or(strings.Join(found.lines, "\n"), "[no matches]") + found.note + found.missed.note()
	return core.Result{Output: output, Trusted: len(found.lines)+len(found.missed.reasons) == 0}, nil
}

func (s searcher) search(ctx context.Context, args searchArgs) (findings, error) {
	var found findings
	pattern, err := regexp.Compile(args.Pattern)
	if err != nil {
		pattern = regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(args.Pattern, "")))
		found.note = "\n[the pattern is not a valid regexp, so it was taken as plain text]"
	}
	tooSlow := fmt.Errorf("the search took over %s; give a narrower path", searchLimit)
	ctx, cancel := context.WithTimeoutCause(ctx, searchLimit, tooSlow)
	defer cancel()
	start := s.folder.Judge(args.Path)
	if _, err = Stat(start); err == nil {
		err = found.inFile(ctx, start, pattern)
	} else {
		err = found.inFolder(ctx, s.folder, start, pattern, args.Glob)
	}
	if err != nil {
		return findings{}, err
	}
	return found, nil
}

// inFile searches a file of any size, a line at a time.
func (f *findings) inFile(ctx context.Context, p workspace.Path, pattern *regexp.Regexp) error {
	file, err := os.Open(p.Abs)
	if err != nil {
		return explain(p, err)
	}
	defer file.Close()
	lines := bufio.NewReader(textfile.NewReader(file))
	for n := 1; ctx.Err() == nil; n++ {
		line, err := nextLine(lines, maxFile)
		if err != nil {
			return explain(p, err)
		}
		if len(line) > maxFile {
			f.missed.add(fmt.Errorf("%s:%d: all but the first %d MiB of the line", p.Name, n, maxFile>>20))
			line = line[:maxFile]
		}
		if line == "" || !f.match(p, n, line, pattern) {
			return nil
		}
	}
	return context.Cause(ctx)
}

func (f *findings) inFolder(ctx context.Context, folder *workspace.Folder, start workspace.Path, pattern *regexp.Regexp, only string) error {
	glob, narrowed := parseIgnoreRule(start.Abs, only)
	prefix, _ := pattern.LiteralPrefix()
	anyFile := false
	err := walk(ctx, folder, start, &f.missed, func(p workspace.Path, entry fs.DirEntry) bool {
		if p.Secret || !entry.Type().IsRegular() || narrowed && glob.matches(p.Abs) == glob.negated {
			return true
		}
		anyFile = true
		text, err := searchable(p.Abs)
		if err != nil && !errors.Is(err, textfile.ErrNotText) {
			f.missed.add(explain(p, err))
		}
		if !strings.Contains(text, prefix) {
			return true
		}
		n := 0
		for line := range strings.Lines(text) {
			if n++; !f.match(p, n, line, pattern) {
				return false
			}
		}
		return true
	})
	switch {
	case narrowed && !anyFile:
		f.note += "\n[the glob, which is read as a line of .gitignore, leaves no file to search]"
	case len(f.lines) == 0:
		f.note += "\n[secrets, links, binary files and what git ignores are not searched]"
	}
	return err
}

// match adds line n of a file if it matches, and reports whether there is room for more.
func (f *findings) match(p workspace.Path, n int, line string, pattern *regexp.Regexp) bool {
	line = strings.TrimRight(line, "\r\n")
	match := pattern.FindStringIndex(line)
	if match == nil {
		return true
	}
	if len(f.lines) == maxMatches {
		f.note += fmt.Sprintf("\n[only the first %d matches are shown; narrow the search]", maxMatches)
		return false
	}
	if len(f.files) == 0 || f.files[len(f.files)-1].Abs != p.Abs {
		f.files = append(f.files, p)
	}
	if from := match[0] - maxMatchLine/2; from > 0 && len(line) > maxMatchLine {
		line = "…" + line[from:]
	}
	f.lines = append(f.lines, fmt.Sprintf("%s:%d: %s", p.Name, n, cut(line, maxMatchLine)))
	return true
}

// searchable returns the text of a file in a folder. It refuses a huge one, which could use up the whole search's time.
func searchable(abs string) (string, error) {
	if info, err := os.Stat(abs); err == nil && info.Size() > maxFile {
		return "", cmp.Or(sniff(abs), fmt.Errorf("it is over %d MiB, so give it as the path to search it", maxFile>>20))
	}
	data, err := os.ReadFile(abs)
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(data, 0) < 0 && utf8.Valid(data) {
		return strings.TrimPrefix(string(data), byteOrderMark), nil
	}
	return textfile.ReadAll(bytes.NewReader(data), maxFile)
}

// sniff fails unless a file starts as text.
func sniff(abs string) error {
	file, err := os.Open(abs)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(io.Discard, textfile.NewReader(file), 8<<10)
	return err
}
