// Package files holds the tools that read, list, search, write and edit files.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/host/workspace"
	"github.com/hemi/hemi/providers/tools/internal/process"
	"github.com/hemi/hemi/providers/tools/internal/schema"
	"github.com/hemi/hemi/providers/tools/internal/undo"
)

const (
	maxOutput = 48 << 10 // what one call returns
	maxFile   = 16 << 20 // a file that is written, edited or searched with its folder
)

const editTool = "edit_file"

// Tools returns the file tools for a folder. With no journal, changes cannot be undone.
func Tools(folder *workspace.Folder, journal *undo.Journal, secrets *process.Vault) []core.Tool {
	saver := saver{folder, journal, secrets}
	return []core.Tool{
		schema.Tool(workspace.ReadTool, "Read path, or several paths. offset is the first line, limit the line count.",
			`{"type":"object","properties":{"path":{"type":"string"},"paths":{"type":"array","items":{"type":"string"}},`+
				`"offset":{"type":"integer"},"limit":{"type":"integer"}}}`, reader{folder}),
		schema.Tool("list_files", "List files below path, skipping ignored ones.",
			`{"type":"object","properties":{"path":{"type":"string"}}}`, lister{folder}),
		schema.Tool("search_files", "Find lines matching a regexp below path, in files matching glob.",
			`{"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"},"glob":{"type":"string"}},"required":["pattern"]}`,
			searcher{folder}),
		schema.Tool(workspace.WriteTool, "Create or replace a file.",
			`{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]}`,
			writer{saver}),
		schema.Tool(editTool, "Replace old, which must occur once unless all is true, with new.",
			`{"type":"object","properties":{"path":{"type":"string"},"old":{"type":"string"},"new":{"type":"string"},"all":{"type":"boolean"}},`+
				`"required":["path","old","new"]}`, editor{saver}),
	}
}

// assessReading grades a call that only reads the paths.
func assessReading(folder *workspace.Folder, tool string, names ...string) core.Assessment {
	a := core.Assessment{Risk: core.RiskRead}
	var summary []string
	for _, name := range names {
		p := folder.Judge(name)
		summary = append(summary, p.Name)
		a.Subjects = append(a.Subjects, folder.Subject(p))
		if danger := p.Danger(false); danger != "" {
			a.Risk, a.Why = core.RiskDestructive, danger
		}
	}
	if a.Summary = strings.Join(summary, ", "); a.Risk == core.RiskDestructive {
		a.Grants = []core.Rule{core.ExactRule(tool, a.Summary)}
	}
	return a
}

// Stat refuses whatever is not a plain file: opening a pipe or a device could block for ever.
func Stat(p workspace.Path) (fs.FileInfo, error) {
	info, err := os.Stat(p.Abs)
	switch {
	case err != nil:
		return nil, explain(p, err)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder", p.Name)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file", p.Name)
	}
	return info, nil
}

// openPlain opens a file that [Stat] accepts.
func openPlain(p workspace.Path) (*os.File, error) {
	if _, err := Stat(p); err != nil {
		return nil, err
	}
	file, err := os.Open(p.Abs)
	if err != nil {
		return nil, explain(p, err)
	}
	return file, nil
}

// explain names the path as the model knows it.
func explain(p workspace.Path, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", p.Name, err)
}

// cut shortens text to about limit bytes, on a character's edge.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
