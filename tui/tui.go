// Package tui is hemi's chat: [Run] on a full screen, and [RunLines] a line at a time.
//
// It draws events and sends commands, and decides nothing. What needs building, such as a harness,
// comes in through [Options].
//
// One model, app, routes messages to panes, which are plain structs. A session holds what both chats
// share. To add a slash command, add a row to commands; to give it a screen, set the row's open to a
// function that opens a menu, a prompt or a pager from the package panel.
package tui

import (
	"context"
	"errors"
	"fmt"
	"io"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
	"github.com/hemi/hemi/tui/internal/attach"
)

// Options is what a chat is given. Only Message, Attached, Notices and the demos may be left out.
type Options struct {
	In  io.Reader
	Out io.Writer

	Settings     *settings.Settings
	Store        *conversation.Store
	Conversation *conversation.Conversation
	// Message is sent at once.
	Message string
	// Attached is added to the first message. See [Attach].
	Attached conversation.Message
	// Connect is called at the start and whenever the settings change, in the background, so calls
	// may overlap. If it fails, the chat says why, and offers to put it right.
	Connect func(*settings.Settings) (Connection, error)
	// Toolbox returns the working folder's tools, which stay the caller's to close.
	Toolbox func(*settings.Settings) (*tools.Toolbox, error)
	// Notices tells of such things as a tool server that failed.
	Notices <-chan string

	Demos []Demo
	// Demo names one of Demos, to be played at once.
	Demo string
}

// Connection is an agent, with the names of its two models.
type Connection struct {
	Agent       conversation.Agent
	Right, Left string
}

// Demo is a scripted conversation. It is never stored.
type Demo struct {
	Name, Title string
	Message     string
	Setup       conversation.Setup
	// Connect stands in for [Options.Connect] while the demo is open.
	Connect func(*settings.Settings) (Connection, error)
}

// Run shows the chat on a terminal until the user quits or ctx ends. It then stops any run that is
// under way, keeps the draft, and prints how to resume.
func Run(ctx context.Context, opts Options) error {
	a, err := newApp(ctx, opts)
	if err != nil {
		return err
	}
	err = show(ctx, a, opts.In, opts.Out)
	err = errors.Join(err, a.close())
	if hint := a.resumeHint(); hint != "" {
		fmt.Fprintln(opts.Out, hint)
	}
	return err
}

// Attach returns a message of text and the files at paths, as @path would attach them.
func Attach(text string, paths []string) (conversation.Message, error) {
	files, err := attach.Place{}.ReadFiles(paths)
	return conversation.Message{Text: text + files.Text, Images: files.Images}, err
}

func show(ctx context.Context, model tea.Model, in io.Reader, out io.Writer) error {
	// The window's title is put on the terminal's stack, and taken off again.
	const pushTitle, popTitle = "\x1b[22;0t", "\x1b[23;0t"
	fmt.Fprint(out, pushTitle)
	defer fmt.Fprint(out, popTitle)
	// The caller owns the signals, and ends ctx on one. The program is then asked to quit, since
	// one that is killed just after an editor leaves the keyboard's modes set.
	program := tea.NewProgram(model, tea.WithInput(in), tea.WithOutput(out), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, func() { program.Send(tea.Quit()) })()
	_, err := program.Run()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
