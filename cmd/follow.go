package cmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/spf13/pflag"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/cmd/internal/runlog"
	"github.com/hemi/hemi/core"
)

// outputFlags say how a headless run is shown.
type outputFlags struct{ trace, json bool }

func (f *outputFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&f.trace, "trace", false, "log every step to standard error")
	flags.BoolVar(&f.json, "json", false, "print events, one JSON object a line, in place of the answer")
}

// newLog returns a log that has colour only on a terminal.
func newLog(w io.Writer) *runlog.Log {
	return runlog.New(w, isTerminal(w) && colorprofile.Detect(w, os.Environ()) >= colorprofile.ANSI)
}

// follow shows a headless run to its end, and returns how hemi should exit.
// earlier is the run so far, if it is one that goes on.
func (a *app) follow(ctx context.Context, output outputFlags, earlier core.Record, start func(context.Context) (*core.Run, error)) error {
	var log *runlog.Log
	if output.trace {
		log = newLog(a.errOut)
		log.GoOnFrom(earlier)
	}
	record, err := watch(ctx, start, func(event core.Event) error {
		if log == nil {
			a.mention(event)
		} else if err := log.Print(event); err != nil {
			return err
		}
		if output.json && !event.Transient() {
			return jsonout.Write(a.out, event)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if record.Answer != nil && !output.json {
		if err := a.print(record.Answer.Text); err != nil {
			return err
		}
	}
	a.explainEnd(record)
	return exitFor(record.End.Status)
}

// watch starts a run, and shows each event. If showing fails nobody is watching, so it stops the run.
func watch(ctx context.Context, start func(context.Context) (*core.Run, error), show func(core.Event) error) (core.Record, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	run, err := start(ctx)
	if err != nil {
		return core.Record{}, err
	}
	for event := range run.Events() {
		if err = show(event); err != nil {
			cancel()
			break
		}
	}
	// How the run went is in the record.
	record, _ := run.Wait()
	return record, err
}

// mention passes on the little that a quiet run still has to say.
func (a *app) mention(event core.Event) {
	switch data := event.Data.(type) {
	case core.Notice:
		a.notify(data.Text)
	case core.Decision:
		if data.Error != "" {
			a.notify("the left gave no reading: " + data.Error)
		}
	case core.Screen:
		if data.Flagged {
			a.notify("some output seems to give the assistant orders, so changes and web requests now need a person")
		}
	case core.Activity:
		if !data.RetryAt.IsZero() {
			a.notify(fmt.Sprintf("%s; trying again in %s", data.Detail, data.RetryAt.Sub(event.Time).Round(100*time.Millisecond)))
		}
	}
}

// explainEnd says on standard error what a run that is not done needs next.
func (a *app) explainEnd(record core.Record) {
	switch end := record.End; end.Status {
	case core.StatusFailed:
		a.say("hemi: " + end.Error)
	case core.StatusNeedsHuman:
		request, _ := record.Waiting()
		a.say(runlog.Request(request) + answerHint(request))
	case core.StatusMaxSteps, core.StatusStopped:
		a.say(fmt.Sprintf("hemi: stopped short (%s); to go on: hemi --resume %s", strings.ReplaceAll(end.Reason, "_", " "), record.Conversation))
	}
}

// answerHint gives commands that are safe to paste: an option's id is the right's text.
func answerHint(request core.Request) string {
	option := request.Verdict.Option
	if option == "" || option[0] == '-' || strings.Trim(strings.ToLower(option), "abcdefghijklmnopqrstuvwxyz0123456789_.-") != "" {
		option = "OPTION"
	}
	return fmt.Sprintf("\n  hemi approve %s %s [NOTE]\n  hemi reject %s [NOTE]", request.ID, option, request.ID)
}
