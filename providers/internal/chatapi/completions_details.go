package chatapi

import (
	"bytes"
	"encoding/json"
	"strings"
)

// detail is an entry of OpenRouter's reasoning_details. It holds the signatures of
// the service behind, in members that vary, and all of them must go back.
type detail map[string]json.RawMessage

func (d detail) isClaudes() bool { return bytes.Contains(d["format"], []byte("anthropic")) }

func (d detail) has(name string) bool { return !isNull(d[name]) && string(d[name]) != `""` }

// textMember names the member that is streamed in pieces, or is empty for a detail that comes whole.
func (d detail) textMember() string {
	switch string(d["type"]) {
	case `"reasoning.text"`:
		return "text"
	case `"reasoning.summary"`:
		return "summary"
	}
	return ""
}

type openDetail struct {
	members detail
	text    strings.Builder
	joiner  joiner
}

// goesOnWith reports whether the fragment is more of this detail. A signature comes last, and ends one.
func (o *openDetail) goesOnWith(fragment detail) bool {
	same := func(name string) bool {
		return !o.members.has(name) || !fragment.has(name) || bytes.Equal(o.members[name], fragment[name])
	}
	return fragment.textMember() != "" && same("type") && same("index") && same("id") && !o.members.has("signature")
}

// detailAssembler joins the fragments of each detail, since a signature holds only for the whole text.
type detailAssembler struct {
	all []*openDetail
}

// add takes in one event's fragments, and returns their text.
func (a *detailAssembler) add(raw json.RawMessage, p *progress) string {
	var fragments []detail
	if isNull(raw) || json.Unmarshal(raw, &fragments) != nil {
		return ""
	}
	var added strings.Builder
	for _, fragment := range fragments {
		if len(a.all) == 0 || !a.all[len(a.all)-1].goesOnWith(fragment) {
			a.all = append(a.all, &openDetail{members: detail{}})
			p.held += partBytes
		}
		open := a.all[len(a.all)-1]
		for name, value := range fragment {
			if name == fragment.textMember() {
				text := p.hold(open.joiner.next(value))
				open.text.WriteString(text)
				added.WriteString(text)
			} else if !open.members.has(name) && !bytes.Equal(open.members[name], value) {
				open.members[name] = value
				p.held += len(name) + len(value)
			}
		}
	}
	return added.String()
}

func (a *detailAssembler) result() []detail {
	var details []detail
	for _, open := range a.all {
		if name := open.members.textMember(); name != "" {
			open.members[name], _ = json.Marshal(open.text.String()) // Text always encodes.
		}
		details = append(details, open.members)
	}
	return details
}
