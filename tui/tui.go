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
	"os"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/textfile"
	"github.com/hemi/hemi/providers/tools"
	"github.com/hemi/hemi/tui/internal/attach"
)

// Options is what a chat is given. Only Message, Attached, Encoding, Notices and the demos may be left out.
type Options struct {
	// In and Out are the user's. For [Run] they are a terminal.
	In  io.Reader
	Out io.Writer

	// Settings are those to start with. The chat hands changed ones to Connect and Toolbox.
	Settings *settings.Settings
	// Store stays the caller's to close. Conversation is the one of it, new or stored, to open.
	Store        *conversation.Store
	Conversation *conversation.Conversation
	// Message is entered at once, as if it were typed.
	Message string
	// Attached is added to the first message. See [Attach].
	Attached conversation.Message
	// Encoding is that of the files that the user names, and of piped input.
	Encoding textfile.Encoding
	// Connect is called at the start and whenever the settings change, in the background, so calls
	// may overlap. If it fails, the chat says why, and offers to put it right.
	Connect func(*settings.Settings) (Connection, error)
	// Toolbox returns the working folder's tools, which stay the caller's to close.
	Toolbox func(*settings.Settings) (*tools.Toolbox, error)
	// Notices tells of such things as a tool server that failed. The line chat reads only what is buffered.
	Notices <-chan string

	// Demos are what /demo and the welcome screen offer.
	Demos []Demo
	// Demo names one of Demos, to be played at once.
	Demo string
}

func (o *Options) validate() error {
	if o.In == nil || o.Out == nil || o.Settings == nil || o.Store == nil || o.Conversation == nil || o.Connect == nil || o.Toolbox == nil {
		return errors.New("a chat needs In, Out, Settings, Store, Conversation, Connect and Toolbox in its options")
	}
	return nil
}

// Connection is an agent, with the names that the status line gives its two models.
type Connection struct {
	Agent       conversation.Agent
	Right, Left string
}

// Demo is a scripted conversation. It is never stored.
type Demo struct {
	// Name is the word that /demo takes, and Title a line about it.
	Name, Title string
	// Message begins the conversation, under Setup.
	Message string
	Setup   conversation.Setup
	// Connect stands in for [Options.Connect] while the demo is open.
	Connect func(*settings.Settings) (Connection, error)
}

// Run shows the chat on a terminal until the user quits or ctx ends. It then stops any run that is
// under way, keeps the draft, and prints how to resume. A panic ends it likewise, and is returned
// as an error.
func Run(ctx context.Context, opts Options) error {
	a, err := newApp(ctx, opts)
	if err != nil {
		return err
	}
	err = show(ctx, a, opts.In, opts.Out)
	err = errors.Join(err, core.Contain(a.close))
	if hint := a.resumeHint(); hint != "" {
		fmt.Fprintln(opts.Out, hint)
	}
	return err
}

// Attach returns a message of text and the files at paths, as @path would attach them.
// The doubts tell the user of files that may have been misread.
func Attach(text string, paths []string, encoding textfile.Encoding) (conversation.Message, []string, error) {
	home, _ := os.UserHomeDir() // without one, ~ is a name like any other
	files, err := attach.Place{Home: home, Encoding: encoding}.ReadFiles(paths)
	return conversation.Message{Text: text + files.Text, Images: files.Images}, files.Doubts, err
}
