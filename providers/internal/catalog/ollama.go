package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/hemi/hemi/providers/internal/endpoint"
)

const (
	// smallWindow is Ollama's own choice on most machines, and too small for work with tools.
	smallWindow = 4096
	// workableWindow takes its place.
	workableWindow = 16384
)

// ollamaModel is the answer of api/show.
type ollamaModel struct {
	Capabilities []string
	// Parameters are the Modelfile's, a name and a value to a line.
	Parameters string
	RemoteHost string                     `json:"remote_host"`
	Info       map[string]json.RawMessage `json:"model_info"`
}

// FromOllama finds the window to load a model with: the one asked for, else the
// Modelfile's, else the server's own choice unless that is too small. Only a
// loaded model shows that choice, so this may take as long as loading it does.
func FromOllama(e *endpoint.Endpoint, model string, asked int) Source {
	return func(ctx context.Context) (Facts, bool) {
		shown, err := show(ctx, e, model)
		facts := Facts{Hosted: shown.RemoteHost != "" || hasWord(model, "cloud")}
		if len(shown.Capabilities) > 0 {
			facts.NoTools = !slices.Contains(shown.Capabilities, "tools")
			if !slices.Contains(shown.Capabilities, "thinking") {
				facts.Reasoning = Never
			}
		}
		if facts.Hosted {
			facts.Window = shown.trainedWindow()
			return facts, !isStarting(err)
		}
		facts.Window = cmp.Or(asked, shown.ownWindow())
		if facts.Window == 0 && err == nil {
			if chosen := serversWindow(ctx, e, model); chosen > smallWindow {
				facts.Window = chosen
			}
		}
		facts.Window = cmp.Or(facts.Window, workableWindow)
		facts.Window = min(facts.Window, cmp.Or(shown.trainedWindow(), facts.Window))
		return facts, !isStarting(err) && !endpoint.Is(err, endpoint.NotFound) // The model may yet be pulled.
	}
}

func show(ctx context.Context, e *endpoint.Endpoint, model string) (shown ollamaModel, err error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	body := struct {
		Model string `json:"model"`
	}{Model: model}
	err = e.JSON(ctx, endpoint.Call{Path: "api/show", Body: body}, &shown)
	return shown, err
}

func (m ollamaModel) ownWindow() int {
	for line := range strings.Lines(m.Parameters) {
		if words := strings.Fields(line); len(words) == 2 && words[0] == "num_ctx" {
			window, _ := strconv.ParseFloat(words[1], 64) // A large one is written as 1.048576e+06.
			return max(0, int(window))
		}
	}
	return 0
}

func (m ollamaModel) trainedWindow() int {
	architecture := strings.Trim(string(m.Info["general.architecture"]), `"`)
	window, _ := strconv.Atoi(string(m.Info[architecture+".context_length"])) // Without one it is not known.
	return max(0, window)
}

// serversWindow returns the window that the model is loaded with, and loads it first if need be. It is 0 on failure.
func serversWindow(ctx context.Context, e *endpoint.Endpoint, model string) int {
	loaded := func() (int, bool) {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		running, err := Ollama(ctx, e, "api/ps")
		window, found := running.Windows[model]
		return window, found || err != nil
	}
	if window, done := loaded(); done {
		return window
	}
	// With no prompt Ollama only loads. Shift is as in a chat request, which would otherwise load the model anew.
	load := struct {
		Model string `json:"model"`
		Shift bool   `json:"shift"`
	}{Model: model}
	if e.JSON(ctx, endpoint.Call{Path: "api/generate", Body: load}, &struct{}{}) != nil {
		return 0
	}
	window, _ := loaded()
	return window
}
