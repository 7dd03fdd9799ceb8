package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/textfile"
	"github.com/hemi/hemi/tui"
)

const (
	// maxJSONInput bounds a list of tools, a graph or a hook's event.
	maxJSONInput = 32 << 20
	// maxSuiteBytes bounds a file of scenarios or tasks.
	maxSuiteBytes = 64 << 20
)

// unlessCancelled waits for work that cannot be cancelled, such as a read. If ctx ends first, the work ends with the process.
func unlessCancelled[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		done <- core.Contain(func() (err error) {
			value, err = work()
			return err
		})
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

// addEncodingFlag adds --encoding, which holds for all the text that a command is given, but not for settings.
func (a *app) addEncodingFlag(flags *pflag.FlagSet) {
	const usage = "read files and piped text as `NAME`, such as gbk (default: found)"
	flags.Func("encoding", usage, func(name string) (err error) {
		a.encoding, err = textfile.Named(name)
		return err
	})
}

// noteDoubt tells the user of text that may have been misread.
func (a *app) noteDoubt(name, doubt string) {
	if doubt != "" {
		a.notify(name + " " + doubt + "; --encoding NAME reads it another way")
	}
}

// readInput reads all of standard input.
func (a *app) readInput(ctx context.Context, limit int64) (string, error) {
	doc, err := unlessCancelled(ctx, func() (textfile.Document, error) { return a.encoding.ReadAll(a.in, limit) })
	a.noteDoubt("standard input", doc.Doubt)
	return doc.Text, err
}

func (a *app) readFile(ctx context.Context, path string, limit int64) (string, error) {
	doc, err := unlessCancelled(ctx, func() (textfile.Document, error) { return a.encoding.Read(path, limit) })
	a.noteDoubt(path, doc.Doubt)
	return doc.Text, err
}

// attach returns a message of text and the files at paths.
func (a *app) attach(text string, paths []string) (conversation.Message, error) {
	message, doubts, err := tui.Attach(text, paths, a.encoding)
	for _, doubt := range doubts {
		a.notify(doubt)
	}
	return message, err
}

// parseFile reads a user's file, and blames it for any fault.
func parseFile[T any](ctx context.Context, a *app, path string, parse func([]byte) (T, error)) (parsed T, err error) {
	text, err := a.readFile(ctx, path, maxSuiteBytes)
	if err != nil {
		return parsed, usageError{err}
	}
	if parsed, err = parse([]byte(text)); err != nil {
		err = usagef("%s: %w", path, err)
	}
	return parsed, err
}

// decodeJSON names a value of the wrong type by its key, and not by its Go type.
func decodeJSON[T any](text string, into *T) error {
	err := json.Unmarshal([]byte(text), into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		key := mistyped.Field[strings.LastIndexByte(mistyped.Field, '.')+1:]
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(key, "it"), mistyped.Value)
	}
	return err
}

// writeNewFile never replaces a file.
func writeNewFile(path, text string, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return usagef("%s exists already; give another name", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// textOrFile returns text, or the content of the file if it is @FILE.
func (a *app) textOrFile(ctx context.Context, text string, limit int64) (string, error) {
	if path, isFile := strings.CutPrefix(text, "@"); isFile {
		return a.readFile(ctx, path, limit)
	}
	return text, nil
}

// realPath is a folder as its runs are stored under it.
func realPath(folder string) string {
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		return resolved
	}
	return folder
}
