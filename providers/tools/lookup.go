package tools

import (
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools/internal/web"
	"github.com/hemi/hemi/providers/transport"
)

// NewLookup returns the search that config.Lookup names, for [core.Harness.Lookup], or nil if it names none.
func NewLookup(config settings.Web, network transport.Policy) (core.Lookup, error) {
	if config.Lookup == "" {
		return nil, nil
	}
	return web.NewSearch(config.Lookup, config, network.Client())
}
