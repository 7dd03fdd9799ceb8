// Package chatapi holds a [chat.Client] for each chat protocol.
package chatapi

import (
	"context"
	"encoding/base64"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/endpoint"
)

// Model is a chat model at an endpoint. Zero values leave a choice to the server.
type Model struct {
	Endpoint                 *endpoint.Endpoint
	Name                     string
	Temperature              *float64
	MaxTokens, ContextTokens int
}

// progress is what a protocol has learnt of a reply so far.
type progress struct {
	usage core.Usage
	// finished is set by a finish reason, and closed by the stream's last event.
	finished, closed bool
	reason           string
	// calledFunction is set by a native function call, which no request offers.
	calledFunction  bool
	text, reasoning joiner
}

// decoder reads one event of a protocol into the progress, and returns what it adds to the reply.
type decoder func(event []byte, p *progress) (chat.Delta, error)

// stream makes the call and feeds each event to decode. It succeeds only if the reply is whole.
func (m Model) stream(ctx context.Context, call endpoint.Call, emit func(chat.Delta) error, decode decoder) (core.Usage, error) {
	var p progress
	err := m.Endpoint.Stream(ctx, call, func(events endpoint.Events, passOn func()) error {
		p = progress{}
		for data, err := range events {
			if err != nil && p.finished && (endpoint.Is(err, endpoint.Broken) || endpoint.Is(err, endpoint.Silent)) {
				break // Only the token counts are lost.
			}
			var delta chat.Delta
			if err == nil {
				delta, err = decode(data, &p)
			}
			if err == nil && delta != (chat.Delta{}) {
				passOn()
				err = emit(delta)
			}
			if err != nil {
				return err
			}
			if p.closed {
				break
			}
		}
		return m.judgeEnd(p)
	})
	return p.usage, err
}

// DataURL returns the image as a data: URL.
func DataURL(image core.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
