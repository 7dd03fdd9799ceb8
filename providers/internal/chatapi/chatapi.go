// Package chatapi holds a [chat.Client] for each chat protocol.
//
// A client says how to encode a request and decode its stream. What is common
// is done here: passing text on, holding calls back until the reply is whole,
// pricing it, and asking again without what a server refuses.
package chatapi

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/catalog"
	"github.com/hemi/hemi/providers/internal/endpoint"
	"github.com/hemi/hemi/providers/internal/price"
)

// noEffort is the effort that turns reasoning off.
const noEffort = "none"

// Model is a chat model at an endpoint. Zero values leave a choice to the server.
type Model struct {
	Endpoint                 *endpoint.Endpoint
	Name                     string
	Temperature              *float64
	MaxTokens, ContextTokens int
	Effort                   string
	// Rates are the user's own prices.
	Rates price.Rates
	// NeedsPrice says that the service may charge, and is not known to report what.
	NeedsPrice bool
	// Facts may be nil. It is called for each request.
	Facts func(context.Context) catalog.Facts
}

// A protocol is the part of a client that differs from the others.
type protocol struct {
	encode func(*exchange) (endpoint.Call, error)
	// decoder returns the reader of one attempt's stream.
	decoder func(*exchange, *progress) decoder
}

// exchange is one request on its way to being answered.
type exchange struct {
	Model
	facts   catalog.Facts
	request chat.Request
	// insists says that the last request for words alone got calls, so that this one must forbid them at any price.
	insists bool
	// heldToCalls says that once the model has made a call, a grammar lets it write only more. A small one may never stop.
	heldToCalls bool
	trial
}

func (m Model) lookUp(ctx context.Context) catalog.Facts {
	if m.Facts == nil {
		return catalog.Facts{}
	}
	return m.Facts(ctx)
}

func (m Model) describe(ctx context.Context, known *lessons) chat.Model {
	facts := m.lookUp(ctx)
	return chat.Model{
		CallsTools: !facts.NoTools && !known.refusesTools.Load(), Window: facts.Window,
		Unpriced: m.NeedsPrice && m.Rates == (price.Rates{}) && facts.Tariff.Rates == (price.Rates{}),
	}
}

// chat sends the request, and again for as long as a refusal teaches something new.
func (m Model) chat(
	ctx context.Context, p protocol, known *lessons, request chat.Request, emit func(chat.Delta) error,
) (core.Usage, error) {
	x := &exchange{Model: m, facts: m.lookUp(ctx), request: request, trial: trial{known: known}}
	x.insists = request.NoCalls && known.callsUnbidden.Swap(false)
	if x.facts.Reasoning == catalog.Never {
		x.Effort = "" // The setting outlives a change of model, and this one would refuse it.
	}
	for {
		call, err := p.encode(x)
		if err != nil {
			return core.Usage{}, err
		}
		reply, err := x.stream(ctx, call, p, emit)
		if !reply.passedOn && x.learnFrom(err) {
			continue
		}
		// Held to one call, the same request goes through. A complaint would only lead a small model further astray.
		if err != nil && !reply.passedOn && x.heldToCalls && known.runsAway.Load() {
			x.heldToCalls = false
			continue
		}
		if err == nil || reply.passedOn || reply.finished {
			x.keepLessons(ctx)
		}
		if errors.Is(err, chat.ErrNoTools) {
			known.refusesTools.Store(true)
		}
		return x.usage(reply), x.advise(err)
	}
}

func (x *exchange) usage(reply *progress) core.Usage {
	tokens := reply.tokens
	tokens.Read = min(tokens.Read, tokens.Input)
	usage := core.Usage{InputTokens: tokens.Input, CachedTokens: tokens.Read, OutputTokens: tokens.Output}
	if reply.cost != nil {
		usage.Cost = *reply.cost
	} else {
		usage.Cost = x.facts.Tariff.Cost(tokens, x.Rates)
	}
	return usage
}

// advise names the setting that a refusal is about.
func (x *exchange) advise(err error) error {
	switch {
	case x.Temperature != nil && endpoint.Rejects(err, "temperature"):
		return endpoint.WithFix(err, "Unset RIGHT_TEMPERATURE, or give it a value that the model takes.")
	case x.Effort != "" && endpoint.Rejects(err, "effort", "think"):
		return endpoint.WithFix(err, "Check "+x.Endpoint.Advice.Side+"_REASONING_EFFORT against the model's levels.")
	}
	return err
}

// reasons reports whether the model is known or asked to reason.
func (x *exchange) reasons() bool {
	return x.Effort != noEffort && (x.Effort != "" || x.facts.Reasoning.Unasked())
}

// window is the smaller of the user's and the model's, or 0 if neither is known.
func (x *exchange) window() int {
	return min(cmp.Or(x.ContextTokens, x.facts.Window), cmp.Or(x.facts.Window, x.ContextTokens))
}

// DataURL returns the image as a data: URL.
func DataURL(image core.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
