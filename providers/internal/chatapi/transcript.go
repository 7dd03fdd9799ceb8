package chatapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/toolschema"
)

const (
	// maxIDLength is the limit of Chat Completions, which is the tightest.
	maxIDLength   = 40
	maxNameLength = 64
	// nothing stands in for the text of a message that has no content at all, which services refuse.
	nothing = "(empty)"
)

// turn is a message that is fit to send.
type turn struct {
	chat.Message
	kept memento
	// lasting says that later requests will repeat the message, and marked that the cache should end with it.
	lasting, marked bool
}

func (t turn) onlyResults() bool { return len(t.Results) > 0 && isBlank(t.Text) && len(t.Images) == 0 }

// An idForm is the ids that a service takes.
type idForm struct {
	fits func(id string) bool
	// prefix and digits make up one that fits.
	prefix string
	digits int
}

var (
	commonIDs = idForm{
		fits:   func(id string) bool { return id != "" && len(id) <= maxIDLength && !strings.ContainsFunc(id, isOdd) },
		prefix: "call_", digits: 24,
	}
	// shortIDs are Mistral's.
	shortIDs = idForm{
		fits:   func(id string) bool { return len(id) == 9 && commonIDs.fits(id) && !strings.ContainsAny(id, "_-") },
		digits: 9,
	}
)

func isOdd(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// transcript returns the request's messages with ids, names and arguments that the
// service accepts. Each depends only on those before it, so that a prefix stays one.
func (x *exchange) transcript(form idForm) []turn {
	turns := make([]turn, len(x.request.Messages))
	ids := renamer{form: form, given: map[string]string{}, taken: map[string]bool{}}
	for i, message := range x.request.Messages {
		t := turn{Message: message, kept: x.recall(message), lasting: i < len(turns)-x.request.Passing}
		t.Results, t.Calls = slices.Clone(t.Results), slices.Clone(t.Calls)
		for j, result := range t.Results {
			t.Results[j].Call, t.Results[j].Tool = cmp.Or(ids.given[result.Call], result.Call), toolName(result.Tool)
		}
		for j, call := range t.Calls {
			id := ids.rename(call.ID, slices.Contains(t.kept.Completions.OwnIDs, call.ID))
			t.Calls[j] = chat.Call{ID: id, Tool: toolName(call.Tool), Arguments: objectOrEmpty(call.Arguments)}
		}
		if isBlank(t.Text) && len(t.Results)+len(t.Calls)+len(t.Images) == 0 {
			t.Text = nothing
		}
		turns[i] = t
	}
	markForCache(turns)
	return turns
}

// markForCache marks where this request ends, and where the last one did. Claude looks
// back only 20 blocks from a mark, and a wide batch of calls is longer than that.
func markForCache(turns []turn) {
	for i, left := len(turns)-1, 2; i >= 0 && left > 0; i-- {
		if turns[i].lasting && turns[i].Role == chat.User {
			turns[i].marked = true
			left--
		}
	}
}

type renamer struct {
	form  idForm
	given map[string]string
	taken map[string]bool
}

// rename keeps an id that fits or is the model's own, and derives another from any other.
func (r renamer) rename(id string, own bool) string {
	name := id
	for fits := own || r.form.fits(id); !fits || r.taken[name]; fits = true {
		sum := sha256.Sum256([]byte(name))
		name = r.form.prefix + hex.EncodeToString(sum[:])[:r.form.digits]
	}
	r.given[id], r.taken[name] = name, true
	return name
}

// toolName mends the name in a past call. A model may make up one that its own service then refuses.
func toolName(name string) string {
	name = strings.Map(func(r rune) rune {
		if isOdd(r) {
			return '_'
		}
		return r
	}, name)
	return cmp.Or(name[:min(len(name), maxNameLength)], "unnamed")
}

func objectOrEmpty(arguments string) string {
	if strings.HasPrefix(strings.TrimSpace(arguments), "{") && json.Valid([]byte(arguments)) {
		return arguments
	}
	return "{}"
}

// function declares a tool, in OpenAI's protocols and Ollama's.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// functions returns the request's tools, with schemas that the service accepts.
func (x *exchange) functions(simple bool) []function {
	var functions []function
	for _, tool := range x.request.Tools {
		rewrite := toolschema.Plain
		if simple || x.learnt(needsSimpleSchemas) {
			rewrite = toolschema.Simple
		}
		schema := rewrite(tool.Schema)
		functions = append(functions, function{Name: tool.Name, Description: tool.Description, Parameters: schema})
	}
	return functions
}

// cacheKey is the conversation's name, in a form that suits a header and OpenAI's limit on length.
func (x *exchange) cacheKey() string {
	key := x.request.Conversation
	if len(key) <= maxNameLength && !strings.ContainsFunc(key, isOdd) {
		return key
	}
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:])
}
