package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// Call is one of hemi's own calls, which stands for a host's or for part of it.
type Call struct {
	Tool      string
	Arguments json.RawMessage
	// Like, if set, is a shell command whose risk the call has too.
	Like string
	// Inert marks a host's tool that touches nothing outside the host's own session.
	Inert bool
}

// arguments are those of all hemi's tools that a host has a twin of.
type arguments struct {
	Command string  `json:"command,omitempty"`
	Path    string  `json:"path,omitempty"`
	Pattern string  `json:"pattern,omitempty"`
	Query   string  `json:"query,omitempty"`
	URL     string  `json:"url,omitempty"`
	Old     string  `json:"old,omitempty"`
	New     *string `json:"new,omitempty"`
	Content *string `json:"content,omitempty"`
}

func (a arguments) to(tool string) Call {
	encoded, _ := json.Marshal(a) // Text always encodes.
	return Call{Tool: tool, Arguments: encoded}
}

// ShellCall returns the call that runs a command.
func ShellCall(command string) Call { return arguments{Command: command}.to("shell") }

// edit stands in a line end for an empty old text, which hosts accept and edit_file does not.
func edit(path, old, replacement string) Call {
	return arguments{Path: path, Old: cmp.Or(old, "\n"), New: &replacement}.to("edit_file")
}

// fields is a map because a struct would match "Command" to "command", which the host does not.
type fields map[string]json.RawMessage

// text returns "" for what is missing or is not text, and hemi's tool then refuses the call.
func (f fields) text(name string) (text string) {
	_ = json.Unmarshal(f[name], &text)
	return text
}

// Calls puts the event's call in hemi's terms, for a toolbox that works in root.
// A tool that hemi has no twin of keeps its name; an MCP tool becomes server.tool.
func (e Event) Calls(root string) ([]Call, error) {
	var in fields
	if err := json.Unmarshal(e.Input, &in); err != nil || in == nil {
		return nil, errors.New("the tool_input is not a JSON object")
	}
	dir := cmp.Or(e.Folder, root)
	file := under(dir, cmp.Or(in.text("file_path"), in.text("notebook_path")))
	switch e.Tool {
	case "Bash":
		command := in.text("command")
		if dir = cmp.Or(under(dir, in.text("workdir")), dir); command != "" && filepath.Clean(dir) != filepath.Clean(root) {
			command = "cd " + Quote(dir) + " && " + command
		}
		return []Call{ShellCall(command)}, nil
	case "Read":
		return []Call{arguments{Path: file}.to("read_file")}, nil
	case "view_image":
		return []Call{arguments{Path: under(dir, in.text("path"))}.to("read_file")}, nil
	case "Write":
		return []Call{arguments{Path: file, Content: new(in.text("content"))}.to("write_file")}, nil
	case "Edit", "NotebookEdit":
		return []Call{edit(file, in.text("old_string"), in.text("new_string")+in.text("new_source"))}, nil
	case "MultiEdit":
		return []Call{edit(file, "", string(in["edits"]))}, nil
	case "Glob", "LS":
		start := cmp.Or(under(dir, in.text("path")), dir)
		if pattern := in.text("pattern"); strings.Contains(pattern, "..") || strings.IndexAny(pattern, "/~") == 0 || filepath.IsAbs(pattern) {
			start = under(start, pattern)
		}
		return []Call{arguments{Path: start}.to("list_files")}, nil
	case "Grep":
		// Unlike search_files, the host's search does not skip secrets.
		start := cmp.Or(under(dir, in.text("path")), dir)
		call := arguments{Pattern: in.text("pattern"), Path: start}.to("search_files")
		call.Like = "grep -r -e text " + Quote(start)
		return []Call{call}, nil
	case "WebFetch":
		return []Call{arguments{URL: in.text("url")}.to("fetch_url")}, nil
	case "WebSearch":
		return []Call{arguments{Query: in.text("query")}.to("web_search")}, nil
	case "apply_patch":
		return patchCalls(dir, in.text("command"))
	}
	call := Call{Tool: e.Tool, Arguments: e.Input}
	if name, isMCP := strings.CutPrefix(e.Tool, "mcp__"); isMCP {
		call.Tool = strings.Replace(name, "__", ".", 1)
	}
	call.Inert = slices.Contains([]string{
		"Agent", "Task", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskUpdate", "TodoWrite", "ToolSearch", "BashOutput",
		"AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "update_plan", "request_user_input", "spawn_agent", "wait_agent",
	}, e.Tool)
	return []Call{call}, nil
}

// under does not clean the path, since ".." after a link leaves the link's target.
func under(dir, path string) string {
	if path == "" || filepath.IsAbs(path) || path == "~" || strings.HasPrefix(path, "~/") {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// Quote makes one word of text for a POSIX shell.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
