package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/attach"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/lineinput"
	"github.com/hemi/hemi/tui/internal/signoff"
	"github.com/hemi/hemi/tui/internal/trace"
	"github.com/hemi/hemi/tui/internal/transcript"
	"github.com/hemi/hemi/tui/safetext"
)

// LineOptions are what only the line chat is given.
type LineOptions struct {
	// Log, if set, is called with each event of a run, and then notices are left to it.
	Log func(core.Event)
	// Echo writes each line after its prompt, for input that no terminal shows.
	Echo bool
}

// RunLines is the chat in plain lines, with no colour and no cursor movement. It ends with its
// input, with /quit or with ctx, and returns the record of the last run, which is zero if there was none.
// A panic is returned as an error.
func RunLines(ctx context.Context, opts Options, lineOpts LineOptions) (core.Record, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, err := newSession(ctx, opts)
	if err != nil {
		return core.Record{}, err
	}
	chat := lineChat{session: s, LineOptions: lineOpts}
	err = core.Contain(chat.converse)
	chat.print(s.resumeHint())
	return s.last, errors.Join(err, s.close())
}

type lineChat struct {
	*session
	LineOptions
}

func (c *lineChat) converse() error {
	c.printRequest()
	if first := c.opening(); first != "" {
		c.print("you> " + c.echo(first))
		if c.answer(plainInput(first)) {
			return nil
		}
	}
	messages, stop := lineinput.Read(c.ctx, c.opts.In, c.opts.Encoding)
	defer stop()
	for c.ctx.Err() == nil {
		c.printNotices()
		if _, err := io.WriteString(c.opts.Out, "you> "); err != nil {
			return err
		}
		select {
		case <-c.ctx.Done():
			fmt.Fprintln(c.opts.Out)
		case m, open := <-messages:
			if c.Echo || !open {
				fmt.Fprintln(c.opts.Out, c.echo(m.Text))
			}
			if m.Doubt != "" {
				c.print(attach.DoubtNotice("The input", m.Doubt))
			}
			if m.Cut {
				c.print("error: the terminal cut that line at 4,095 bytes, so it was not sent. Attach it as a file, or pipe it")
				continue
			}
			if !open || m.Err != nil || c.answer(input{m.Text, m.Typed}) {
				return m.Err
			}
		}
	}
	return c.ctx.Err()
}

// echo is a line as it may be shown: without a setting's value, which may be a key.
func (c *lineChat) echo(line string) string {
	if mayHoldKey(line) {
		line, _, _ = strings.Cut(line, "=")
	}
	return c.settings.Redact(safetext.Strip(line))
}

// answer carries out what was entered, and reports whether it was the last.
func (c *lineChat) answer(in input) (quit bool) {
	if strings.TrimSpace(in.text) == "" {
		return false
	}
	_ = c.settle() // whatever needs a model says why there is none
	r, err := c.enter(in)
	if err != nil {
		c.print("error: " + c.settings.Redact(err.Error()))
		return false
	}
	c.print(r.text)
	switch {
	case r.run != nil:
		c.follow(r.run)
	case r.changed && !c.conversation.Stored():
		c.print("This is a new conversation.")
	case r.changed:
		c.print("This is conversation " + c.conversation.ID() + ".")
		c.printRequest()
	}
	return r.quit
}

func (c *lineChat) follow(run *activeRun) {
	for event := range run.Events() {
		if c.Log != nil {
			c.Log(event)
		} else if notice, ok := event.Data.(core.Notice); ok {
			c.print("note: " + notice.Text)
		}
	}
	record := c.finish(run)
	if run.compacts {
		return
	}
	if answer := record.Text(); answer != "" {
		c.print("agent> " + answer)
	}
	if record.Flagged() {
		c.print("note: some output seems to give the assistant orders; /flags shows it.")
	}
	if record.End != nil {
		record.End = &core.End{Status: record.End.Status, Error: record.End.Error} // a partial answer is not printed here
	}
	if problem, remedy := transcript.Ending(&record); problem != "" {
		label := "note: "
		if record.End != nil && record.End.Status == core.StatusFailed {
			label = "error: "
		}
		c.print(label + problem + "\n" + remedy)
	}
	c.printRequest()
}

func (c *lineChat) printRequest() {
	request, waiting := c.last.Waiting()
	if !waiting {
		return
	}
	c.print(plainText(func(theme *themes.Theme, width int) []string {
		lines := []string{"Sign-off needed (" + request.ID + "). Nothing has been done yet."}
		for _, option := range request.Step.Proposal.Options {
			name := safetext.Reveal(option.ID)
			if option.ID == request.Verdict.Option {
				name += " (recommended)"
			}
			details, _ := signoff.Details(theme, request, option, width-4)
			lines = append(append(lines, "  "+name), cells.Indent("    ", details)...)
		}
		if request.Behind > 0 {
			lines = append(lines, "Waiting behind it: "+trace.Count(request.Behind, "more call")+".")
		}
		return append(lines, "Answer with /approve OPTION [NOTE] or /reject [NOTE].")
	}))
}

func (c *lineChat) printNotices() {
	for len(c.opts.Notices) > 0 {
		c.print("note: " + <-c.opts.Notices)
	}
}

// print writes a line. If the output has closed, the next prompt finds out.
func (c *lineChat) print(text string) {
	if text != "" {
		fmt.Fprintln(c.opts.Out, safetext.Strip(text))
	}
}
