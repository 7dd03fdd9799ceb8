package cmd

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/textfile"
)

// maxJSONInput bounds a list of tools, a graph or a hook's event.
const maxJSONInput = 32 << 20

func (a *app) leftCommands() []*cobra.Command {
	return []*cobra.Command{a.siftCommand(), a.routeCommand(), a.searchCommand(), a.mcpCommand(), a.hookCommand()}
}

// leftAlone connects the left, for a command that needs no right.
func (a *app) leftAlone(ctx context.Context) (*settings.Settings, core.Left, error) {
	s, err := a.settings()
	if err != nil {
		return nil, nil, err
	}
	left, err := providers.NewLeft(ctx, s)
	return s, left, err
}

// unlessCancelled waits for work that cannot be cancelled, such as a read. If ctx ends first, the work ends with the process.
func unlessCancelled[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

func readJSONInput(ctx context.Context, in io.Reader) (string, error) {
	return unlessCancelled(ctx, func() (string, error) { return textfile.ReadAll(in, maxJSONInput) })
}
