package cmd

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
)

// toolboxes stay open until hemi ends. The chat asks for them from several goroutines.
type toolboxes struct {
	mu   sync.Mutex
	open map[toolboxKey]*tools.Toolbox
}

// toolboxKey keeps an errand's toolbox apart from its folder's own, whose tools the settings may have turned off.
type toolboxKey struct {
	folder                string
	errand, errandServers bool
}

func (t *toolboxes) get(key toolboxKey, opts tools.Options) (*tools.Toolbox, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if box := t.open[key]; box != nil {
		return box, nil
	}
	box, err := tools.Open(opts)
	if err != nil {
		return nil, usageError{err}
	}
	if t.open == nil {
		t.open = map[toolboxKey]*tools.Toolbox{}
	}
	t.open[key] = box
	return box, nil
}

func (t *toolboxes) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, box := range t.open {
		box.Close()
	}
}

// toolbox returns the tools for a folder.
func (a *app) toolbox(s *settings.Settings, folder string) (*tools.Toolbox, error) {
	opts := tools.OptionsFrom(s)
	opts.Folder, opts.Notify = folder, a.notify
	opts.Remember = func(ctx context.Context, text string) error {
		_, err := a.store.Remember(ctx, text)
		return err
	}
	box, err := a.toolboxes.get(toolboxKey{folder: realPath(folder)}, opts)
	if err == nil {
		// The chat may have been given a key since the toolbox was opened.
		box.Withhold(s.Secrets())
	}
	return box, err
}

func (a *app) errandToolbox(withServers bool) (*tools.Toolbox, error) {
	s, err := a.settings()
	if err != nil {
		return nil, err
	}
	opts := tools.OptionsFrom(s)
	if opts.Groups, opts.Notify = nil, a.notify; withServers {
		opts.Groups = []string{"mcp"}
	}
	return a.toolboxes.get(toolboxKey{errand: true, errandServers: withServers}, opts)
}

// serverPatience is how long a headless run lets MCP servers list their tools before it starts.
const serverPatience = 5 * time.Second

// readyToolbox returns the working folder's tools, once its MCP servers have had
// a moment to list theirs. It names those that need longer.
func (a *app) readyToolbox(ctx context.Context, s *settings.Settings) (*tools.Toolbox, error) {
	box, err := a.toolbox(s, s.Paths.WorkDir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	for _, server := range box.WaitForServers(ctx) {
		if server.State == tools.ServerStarting {
			a.notify(fmt.Sprintf("the MCP server %s is still starting, so its tools are not offered yet", server.Name))
		}
	}
	return box, nil
}
