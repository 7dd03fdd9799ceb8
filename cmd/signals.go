package cmd

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// cleanUpPatience is how long hemi may take to end after a signal.
const cleanUpPatience = 10 * time.Second

// untilSignalled returns a context that ends on a signal. Later ones change
// nothing, since they often come in pairs, and would cut short the putting back
// of the terminal. If cleaning up hangs, the process ends without it.
func untilSignalled() (ctx context.Context, stop func()) {
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT)
	// A closed pipe then fails the write, and hemi can end its children before it goes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	finished := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		select {
		case <-finished:
		case <-time.After(cleanUpPatience):
			os.Exit(exitCancelled)
		}
	})
	return ctx, func() {
		disarm()
		close(finished)
		release()
	}
}
