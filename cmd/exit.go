package cmd

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
)

const (
	exitDone      = 0
	exitFailed    = 1
	exitUsage     = 2
	exitWaiting   = 3
	exitStopped   = 4
	exitCancelled = 130
)

// exitError is an outcome that has been reported already.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit status ", int(e)) }

// usageError is a fault in what the user asked for.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// report is where errors become messages and exit codes.
func (a *app) report(err error) int {
	var exit exitError
	switch {
	case err == nil:
		return exitDone
	case errors.As(err, &exit):
		return int(exit)
	case errors.Is(err, context.Canceled):
		return exitCancelled
	case errors.Is(err, syscall.EPIPE):
		return exitFailed
	}
	a.say("hemi: " + err.Error())
	if isUsage(err) {
		return exitUsage
	}
	return exitFailed
}

func isUsage(err error) bool {
	for _, kind := range []error{core.ErrEmptyMessage, core.ErrNoOption, conversation.ErrNotFound, conversation.ErrAmbiguous} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return errors.As(err, new(usageError)) || errors.As(err, new(*settings.Error))
}

// exitFor returns how a run's end ends the process.
func exitFor(status core.Status) error {
	switch status {
	case core.StatusDone:
		return nil
	case core.StatusNeedsHuman:
		return exitError(exitWaiting)
	case core.StatusMaxSteps, core.StatusStopped:
		return exitError(exitStopped)
	case core.StatusCancelled:
		return exitError(exitCancelled)
	}
	return exitError(exitFailed)
}
