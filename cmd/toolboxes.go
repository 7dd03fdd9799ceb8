package cmd

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
)

// toolboxes stay open until their settings change or hemi ends. The chat asks for them from several goroutines.
type toolboxes struct {
	mu   sync.Mutex
	open map[toolboxKey]openToolbox
	// running is set while a run is under way, whose servers must not be closed under it.
	running atomic.Bool
}

// runWatch is a journal that tells the toolboxes whether a run is under way.
type runWatch struct {
	toolboxes *toolboxes
	next      core.Journal
}

func (w runWatch) Append(ctx context.Context, event core.Event) error {
	_, ended := event.Data.(core.End)
	if w.toolboxes.running.Store(!ended); w.next == nil {
		return nil
	}
	return w.next.Append(ctx, event)
}

// toolboxKey keeps an errand's toolbox apart from its folder's own, whose tools the settings may have turned off.
type toolboxKey struct {
	folder                string
	errand, errandServers bool
}

type openToolbox struct {
	*tools.Toolbox
	opts tools.Options
}

// get returns the toolbox under key. If the settings have changed its options, that is a new one, unless a run is under way.
func (t *toolboxes) get(ctx context.Context, key toolboxKey, opts tools.Options) (*tools.Toolbox, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if box, found := t.open[key]; found {
		if t.running.Load() || sameTools(box.opts, opts) {
			box.Withhold(opts.Secrets)
			return box.Toolbox, nil
		}
		// Its servers end first, since one may hold a port or a lock.
		box.Close()
		delete(t.open, key)
	}
	box, err := unlessCancelled(ctx, func() (*tools.Toolbox, error) { return tools.Open(opts) })
	if err != nil {
		return nil, usageError{err}
	}
	if t.open == nil {
		t.open = map[toolboxKey]openToolbox{}
	}
	t.open[key] = openToolbox{box, opts}
	return box, nil
}

// sameTools overlooks a new key, which is no reason to start the servers again.
func sameTools(a, b tools.Options) bool {
	for _, opts := range []*tools.Options{&a, &b} {
		opts.Folder, opts.Secrets, opts.SecretNames, opts.Remember, opts.Notify = "", nil, nil, nil, nil
	}
	return reflect.DeepEqual(a, b)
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
	return a.toolboxes.get(a.signalled, toolboxKey{folder: realPath(folder)}, opts)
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
	return a.toolboxes.get(a.signalled, toolboxKey{errand: true, errandServers: withServers}, opts)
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
