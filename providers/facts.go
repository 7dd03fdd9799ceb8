package providers

import (
	"context"
	"net/url"

	"github.com/hemi/hemi/providers/internal/catalog"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/transport"
)

// deepSeekURL is in the catalogue although DeepSeek has no provider of its own.
const deepSeekURL = "https://api.deepseek.com"

// vendorAt names the vendor whose own endpoint the address is, if any.
func vendorAt(address string) catalog.Vendor {
	if sameOrigin(address, deepSeekURL) {
		return catalog.DeepSeek
	}
	for _, service := range builtIn() {
		if sameOrigin(address, service.BaseURL) {
			return service.vendor
		}
	}
	return ""
}

// catalogued returns what the catalogue knows of a model of this service.
func (service Service) catalogued(address, model string) (catalog.Facts, bool) {
	if service.quirks.Routes {
		return catalog.KnownToRouter(model)
	}
	vendor := service.vendor
	if vendor == "" {
		vendor = vendorAt(address)
	}
	facts, known := catalog.Known(vendor, model)
	// Local servers pass for OpenAI, and some give their models its names.
	if u, err := url.Parse(address); err == nil && vendor == catalog.OpenAI && transport.IsLocal(u.Hostname()) {
		facts = catalog.Facts{Reasoning: facts.Reasoning, Breakpoints: facts.Breakpoints, Window: facts.Window}
	}
	return facts, known
}

// facts returns where to learn the limits and prices of the right's model: the catalogue, or else the service.
func (service Service) facts(s *settings.Settings, a access) catalog.Source {
	model := s.Right.Model
	if facts, known := service.catalogued(a.url, model); known || service.listsOnlyNames && s.Right.BaseURL == "" {
		return fixed(facts)
	}
	e := service.endpoint(s, a)
	e.NoRetry = true
	switch {
	case service.protocol == ollamaChat:
		return catalog.FromOllama(e, model, s.Right.ContextTokens)
	case service.ask != nil:
		return service.ask(e, model)
	}
	return catalog.FromListing(e, service.listingPath(), model)
}

func fixed(facts catalog.Facts) catalog.Source {
	return func(context.Context) (catalog.Facts, bool) { return facts, true }
}
