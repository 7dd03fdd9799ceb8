package tui

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/safetext"
)

// command is a slash command. Help, completion and the manual all come from the table of them.
type command struct {
	name, args, does string
	aliases          []string

	// run does the work in words alone, which is all that the line chat has.
	run func(s *session, arg string) (reply, error)
	// open takes its place on the full screen when there is no argument, or with opensAlways.
	open        func(a *app, arg string) tea.Cmd
	opensAlways bool
	// choices are offered for the argument.
	choices func(s *session) []panel.Row
	// waits says that it needs the run to be over, and is queued until then.
	waits bool
}

func commands() []command {
	return []command{
		{name: "help", does: "List the keys and commands", aliases: []string{"?"}, run: (*session).help, open: (*app).openHelp},
		{name: "new", does: "Start a new conversation", aliases: []string{"clear"}, run: (*session).startNew, waits: true},
		{name: "resume", args: "[ID]", does: "Find, open, rename or delete a conversation", aliases: []string{"list"}, run: (*session).resume, open: (*app).openPicker, waits: true},
		{name: "approve", args: "[OPTION] [NOTE]", does: "Approve an option of the waiting sign-off", run: (*session).approve, choices: (*session).optionRows},
		{name: "reject", args: "[NOTE]", does: "Reject it, and have the right find another way", run: (*session).reject},
		{name: "continue", does: "Go on with a run that stopped short", run: (*session).goOn, waits: true},
		{name: "compact", args: "[FOCUS]", does: "Summarise the conversation, to make room", run: (*session).compact, waits: true},
		{name: "retry", does: "Send the last message again", run: (*session).retry, waits: true},
		{name: "edit", args: "[N TEXT]", does: "Change an earlier message, in a branch", run: (*session).edit, open: (*app).openEdit, waits: true},
		{name: "model", args: "[NAME]", does: "Switch the chat model until hemi quits", run: (*session).switchModel, open: (*app).openModels},
		{name: "settings", args: "[NAME=VALUE]", does: "Connect models, and set thresholds", run: (*session).set, open: (*app).openSettings},
		{name: "policy", args: "[TEXT]", does: "Say what may be done without you", run: (*session).setPolicy, open: (*app).openPolicy},
		{name: "context", args: "[TEXT]", does: "Give both hemispheres background", run: (*session).setContext},
		{name: "autonomy", args: "[ask|policy]", does: "Choose who signs for changes", run: (*session).setAutonomy, open: (*app).openAutonomy, choices: (*session).autonomyRows},
		{name: "rules", args: "[remove N]", does: "List and remove standing rules", run: (*session).listRules, open: (*app).openRules},
		{name: "tools", does: "List the tools, with their risk", run: (*session).listTools, open: (*app).openTools},
		{name: "undo", does: "Put back the files that the last run changed", run: (*session).undo, waits: true},
		{name: "flags", args: "[clear]", does: "Read flagged tool output, and clear the flag", run: (*session).flags, open: (*app).openFlags, waits: true},
		{name: "trace", does: "Move through steps, and see what the left saw", run: (*session).printTrace, open: (*app).browseTrace},
		{name: "map", does: "Draw the run from request to answer", run: (*session).printMap, open: (*app).openMap},
		{name: "review", args: "[KEY]", does: "Label past decisions, to measure the gate", run: (*session).review, open: (*app).openReview, opensAlways: true},
		{name: "stats", does: "See who settled the steps, and how well", run: (*session).printStats, open: (*app).openStats},
		{name: "search", args: "[TEXT]", does: "Search this conversation", run: (*session).search, open: (*app).openSearch, opensAlways: true},
		{name: "copy", args: "[N]", does: "Copy the last answer, or its Nth code block", run: (*session).printSource, open: (*app).openCopy, opensAlways: true},
		{name: "rename", args: "TITLE", does: "Name this conversation", run: (*session).rename},
		{name: "remember", args: "TEXT", does: "Keep a note for all conversations", run: (*session).remember},
		{name: "memory", args: "[forget ID]", does: "List and forget notes", run: (*session).memory, open: (*app).openMemory},
		{name: "theme", args: "[NAME]", does: "Try the themes, and keep one", run: (*session).setTheme, open: (*app).openThemes, choices: (*session).themeRows},
		{name: "mouse", does: "Leave the mouse to the terminal, or take it back", run: (*session).toggleMouse},
		{name: "demo", args: "[NAME]", does: "Play a scripted demo, offline", run: (*session).playDemo, open: (*app).openDemos, choices: (*session).demoRows, waits: true},
		{name: "quit", does: "Leave; the conversation and draft are kept", aliases: []string{"exit"}, run: (*session).quit},
	}
}

// parseCommand splits "/name argument". A line that starts with a path is a message.
func parseCommand(text string) (name, arg string, ok bool) {
	name, ok = strings.CutPrefix(strings.TrimSpace(text), "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arg = name[:end], strings.TrimSpace(name[end:])
	}
	return strings.ToLower(name), arg, ok && !strings.ContainsAny(name, "/.*")
}

func findCommand(name string) (command, error) {
	for _, c := range commands() {
		if c.name == name || slices.Contains(c.aliases, name) {
			return c, nil
		}
	}
	return command{}, fmt.Errorf("there is no command /%s; /help lists them", name)
}

func (c command) usage() string { return strings.TrimSpace("/" + c.name + " " + c.args) }

func commandRows() (rows []panel.Row) {
	for _, c := range commands() {
		rows = append(rows, panel.Row{ID: c.name, Label: c.usage(), Detail: c.does})
	}
	return rows
}

// listRows writes rows as plain text in two columns.
func listRows(rows []panel.Row) string {
	width := 0
	for _, row := range rows {
		width = max(width, cells.Width(safetext.Line(row.Label)))
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.TrimRight("  "+cells.Fit(safetext.Line(row.Label), width)+"  "+safetext.Line(row.Detail+" "+row.Badge), " ")
	}
	return strings.Join(lines, "\n")
}

// listOr is the reply that lists rows, or says empty if there are none.
func listOr(empty string, rows []panel.Row) reply {
	if len(rows) == 0 {
		return reply{text: empty}
	}
	return reply{text: listRows(rows)}
}

func (s *session) quit(string) (reply, error) { return reply{quit: true}, nil }
