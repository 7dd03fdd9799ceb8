// Package providertest is a fake model service for tests. One [Server] plays
// both hemispheres, over every protocol that hemi speaks.
//
//	server := providertest.New(t)
//	server.On("turn",
//		providertest.Propose(providertest.Option{ID: "unlock"}, providertest.Option{ID: "wait"}),
//		providertest.Answer("Unlocked."))
//	server.Decide("select", providertest.Pick("unlock", 0.89))
//	command.Env = append(command.Env, server.Env()...)
//
// Chat replies are scripted by task name, and decisions by question id. A script
// is used in order, and its last entry repeats.
package providertest

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// The models that a new [Server] lists.
const (
	ChatModel     = "fake-chat"
	DecisionModel = "fake-decider"
)

// Server is a running fake. Its methods may be called at any time, from any goroutine.
type Server struct {
	// URL is the server's address, without /v1.
	URL string

	t  testing.TB
	mu sync.Mutex

	key                        string
	chatModels, decisionModels []string
	loaded                     map[string]bool
	limits                     Limits
	replies                    map[string]func(ChatRequest) Reply
	judgements                 map[string]func(Question) Judgement
	decisionFaults             []Fault
	chatRequests               []ChatRequest
	decisionRequests           []DecisionRequest
}

// New starts a server on this machine, and stops it when the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		t:              t,
		chatModels:     []string{ChatModel},
		decisionModels: []string{DecisionModel},
		loaded:         map[string]bool{},
		replies:        map[string]func(ChatRequest) Reply{},
		judgements:     map[string]func(Question) Judgement{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.serveChat(openAIDialect{}))
	mux.HandleFunc("POST /v1/messages", s.serveChat(anthropicDialect{}))
	mux.HandleFunc("POST /api/chat", s.serveChat(ollamaDialect{}))
	mux.HandleFunc("POST /v1/systemone", s.serveDecisions(parseSystemOne, systemOneReply))
	mux.HandleFunc("POST /v1/decisions", s.serveDecisions(parseOpenAIDecisions, openAIDecisionsReply))
	mux.HandleFunc("GET /v1/models", s.serveModels)
	mux.HandleFunc("GET /api/tags", s.serveOllamaModels)
	mux.HandleFunc("GET /api/ps", s.serveLoadedModels)

	server := httptest.NewUnstartedServer(mux)
	// The test's context ends just before its clean-up, which lets go of held requests.
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Env returns the variables that point both hemispheres at the server.
func (s *Server) Env() []string { return append(s.RightEnv(), s.LeftEnv()...) }

// RightEnv returns the variables that make the server the right hemisphere.
func (s *Server) RightEnv() []string {
	return []string{"RIGHT_PROVIDER=openai-compatible", "RIGHT_BASE_URL=" + s.URL + "/v1", "RIGHT_MODEL=" + ChatModel}
}

// LeftEnv returns the variables that make the server the left hemisphere.
func (s *Server) LeftEnv() []string {
	return []string{"LEFT_PROVIDER=systemone", "LEFT_BASE_URL=" + s.URL, "LEFT_MODEL=" + DecisionModel}
}

// RequireKey makes the server answer 401 to a request without that key.
func (s *Server) RequireKey(key string) {
	s.locked(func() { s.key = key })
}

// SetModels replaces the models that the server lists.
func (s *Server) SetModels(chat, decision []string) {
	s.locked(func() { s.chatModels, s.decisionModels = chat, decision })
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// admits answers a request that lacks the required key, and reports whether to go on.
func (s *Server) admits(w http.ResponseWriter, r *http.Request) bool {
	var key string
	s.locked(func() { key = s.key })
	if key == "" || r.Header.Get("Authorization") == "Bearer "+key || r.Header.Get("X-Api-Key") == key {
		return true
	}
	Status(http.StatusUnauthorized, `{"detail":{"error_type":"authentication_error","message":"The key is not valid."}}`)(w, r)
	return false
}

// object is JSON on its way out.
type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic("providertest: " + err.Error())
	}
	return string(data)
}

// serveModels answers in OpenAI's shape and TypeSafe's at once.
func (s *Server) serveModels(w http.ResponseWriter, r *http.Request) {
	if !s.admits(w, r) {
		return
	}
	data, models := []object{}, []object{}
	s.locked(func() {
		for _, id := range s.chatModels {
			data = append(data, object{"id": id, "architecture": object{"output_modalities": []string{"text"}}})
		}
		for _, id := range s.decisionModels {
			data = append(data, object{"id": id, "architecture": object{"output_modalities": []string{"decisions"}}})
			models = append(models, object{"name": id, "description": "A scripted decision model", "release_date": "2026-01-01"})
		}
	})
	Status(http.StatusOK, encode(object{"data": data, "models": models}))(w, r)
}

func (s *Server) serveOllamaModels(w http.ResponseWriter, r *http.Request) {
	models := []object{}
	s.locked(func() {
		for _, name := range slices.Concat(s.chatModels, s.decisionModels) {
			capability := "completion"
			if slices.Contains(s.decisionModels, name) {
				capability = "decision"
			}
			models = append(models, object{"name": name, "digest": "0123456789abcdef", "capabilities": []string{capability}})
		}
	})
	Status(http.StatusOK, encode(object{"models": models}))(w, r)
}

func (s *Server) serveLoadedModels(w http.ResponseWriter, r *http.Request) {
	models := []object{}
	s.locked(func() {
		for name := range s.loaded {
			models = append(models, object{"name": name, "context_length": s.limits.Tokens})
		}
	})
	Status(http.StatusOK, encode(object{"models": models}))(w, r)
}

// script returns the entries in order, and then the last one for ever.
func script[Request, Entry any](entries []Entry) func(Request) Entry {
	var mu sync.Mutex
	return func(Request) Entry {
		mu.Lock()
		defer mu.Unlock()
		next := entries[0]
		if len(entries) > 1 {
			entries = entries[1:]
		}
		return next
	}
}
