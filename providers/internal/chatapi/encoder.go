package chatapi

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/endpoint"
	"github.com/hemi/hemi/providers/internal/memo"
)

// messagesSlot marks the place of "messages" in a request, for [encoder.encode] to fill.
// encoding/json would read every byte of messages that came to it ready encoded.
type messagesSlot struct{}

// encoder writes request bodies. Each repeats the messages of the one before, so it keeps their JSON.
type encoder struct {
	messages memo.List[[]byte]
}

// encode returns request with the messages in its slot, each in the form that wire gives it.
func (e *encoder) encode(request any, messages []chat.Message, wire func(message chat.Message, last bool) any) (json.RawMessage, error) {
	envelope, err := endpoint.Encode(request)
	if err != nil {
		return nil, err
	}
	last := len(messages) - 1
	encoded := e.messages.Map(len(messages), func(i int, key *memo.Key) {
		key.Add(string(messages[i].Role), messages[i].Text)
		key.Flag(i == last)
		for _, image := range messages[i].Images {
			key.Add(image.MediaType, string(image.Data))
		}
	}, func(i int) []byte {
		data, _ := endpoint.Encode(wire(messages[i], i == last)) // Text and bytes always encode.
		return bytes.TrimSuffix(data, []byte("\n"))
	})

	// No string can hold these bytes, since its quotes would be escaped.
	before, after, _ := bytes.Cut(envelope, []byte(`"messages":{}`))
	parts := append(make([][]byte, 0, 2*len(encoded)+4), before, []byte(`"messages":[`))
	comma := []byte(",")
	for i, message := range encoded {
		if parts = append(parts, message); i < last {
			parts = append(parts, comma)
		}
	}
	return bytes.Join(append(parts, []byte("]"), after), nil), nil
}

// withSystem returns the messages for a protocol in which the system prompt is the first of them.
func withSystem(request chat.Request) []chat.Message {
	if request.System == "" {
		return request.Messages
	}
	return slices.Concat([]chat.Message{{Role: "system", Text: request.System}}, request.Messages)
}
