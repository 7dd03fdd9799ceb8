package providertest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
)

// ollamasOwnWindow is what Ollama loads a model with on a small machine.
const ollamasOwnWindow = 4096

// serveModels answers in OpenAI's shape and TypeSafe's at once, and gives the window under each service's name for it.
func (s *Server) serveModels(w http.ResponseWriter, r *http.Request) {
	if !s.admits(w, r) {
		return
	}
	data, models := []object{}, []object{}
	s.locked(func() {
		for _, id := range s.chatModels {
			model := object{"id": id, "architecture": object{"output_modalities": []string{"text"}}}
			if n := s.window; n > 0 {
				model["context_length"], model["max_model_len"], model["max_input_tokens"] = n, n, n
			}
			data = append(data, model)
		}
		for _, id := range s.decisionModels {
			data = append(data, object{"id": id, "architecture": object{"output_modalities": []string{"decisions"}}})
			models = append(models, object{
				"name": id, "description": "A scripted decision model", "release_date": "2026-01-01",
			})
		}
	})
	Status(http.StatusOK, encode(object{"data": data, "models": models}))(w, r)
}

func (s *Server) serveLlamaCppProps(w http.ResponseWriter, r *http.Request) {
	var window int
	s.locked(func() { window = s.window })
	Status(http.StatusOK, encode(object{"default_generation_settings": object{"n_ctx": window}}))(w, r)
}

func (s *Server) serveLMStudioModels(w http.ResponseWriter, r *http.Request) {
	models := []object{}
	s.locked(func() {
		for _, name := range s.chatModels {
			loaded := []object{{"id": name, "config": object{"context_length": s.window}}}
			models = append(models, object{"type": "llm", "key": name, "loaded_instances": loaded})
		}
	})
	Status(http.StatusOK, encode(object{"models": models}))(w, r)
}

func (s *Server) serveOllamaModels(w http.ResponseWriter, r *http.Request) {
	models := []object{}
	s.locked(func() {
		for _, name := range slices.Concat(s.chatModels, s.decisionModels) {
			capability := "completion"
			if slices.Contains(s.decisionModels, name) {
				capability = "decision"
			}
			models = append(models, object{
				"name": name, "digest": "0123456789abcdef", "capabilities": []string{capability},
			})
		}
	})
	Status(http.StatusOK, encode(object{"models": models}))(w, r)
}

func (s *Server) serveOllamaModel(w http.ResponseWriter, r *http.Request) {
	info := object{"general.architecture": "fake"}
	s.locked(func() {
		if s.window > 0 {
			info["fake.context_length"] = s.window
		}
	})
	capabilities := []string{"completion", "tools", "thinking", "vision"}
	Status(http.StatusOK, encode(object{"capabilities": capabilities, "model_info": info}))(w, r)
}

// serveOllamaLoad takes every request to generate for one that only loads a chat model.
func (s *Server) serveOllamaLoad(w http.ResponseWriter, r *http.Request) {
	var request struct{ Model string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		ollama{}.invalid(err.Error())(w, r)
		return
	}
	s.locked(func() { s.loadedForChat[request.Model] = true })
	Status(http.StatusOK, encode(object{"model": request.Model, "done": true, "done_reason": "load"}))(w, r)
}

func (s *Server) serveLoadedModels(w http.ResponseWriter, r *http.Request) {
	models := []object{}
	s.locked(func() {
		for name := range s.loadedForChat {
			models = append(models, object{"name": name, "context_length": cmp.Or(s.window, ollamasOwnWindow)})
		}
		for name := range s.loaded {
			models = append(models, object{"name": name, "context_length": s.limits.Tokens})
		}
	})
	Status(http.StatusOK, encode(object{"models": models}))(w, r)
}
