package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/tui/internal/panel"
)

// hemisphere is what differs between setting up the right and the left.
type hemisphere struct {
	name     string
	services func() []service
	models   func(context.Context, *settings.Settings) ([]string, error)
	probe    func(context.Context, *settings.Settings) (providers.Probe, error)
}

// service is a provider as the wizard offers it.
type service struct {
	name, about, keyVariable string
	// ready says that there is nothing to ask: no endpoint, key or model.
	ready, needsEndpoint bool
}

func hemispheres() []hemisphere { return []hemisphere{rightHemisphere(), leftHemisphere()} }

func rightHemisphere() hemisphere {
	return hemisphere{name: "Right", models: providers.RightModels, probe: providers.ProbeRight, services: func() (all []service) {
		for _, s := range providers.Services() {
			all = append(all, service{
				name: s.Name, about: cmp.Or(s.BaseURL, "any endpoint of your own"), keyVariable: s.KeyVariable,
				needsEndpoint: s.BaseURL == "" && s.Connect == nil,
			})
		}
		return all
	}}
}

func leftHemisphere() hemisphere {
	return hemisphere{name: "Left", models: providers.LeftModels, probe: providers.ProbeLeft, services: func() (all []service) {
		for _, s := range providers.LeftServices() {
			all = append(all, service{
				name: s.Name, about: s.Description, keyVariable: s.KeyVariable,
				ready: s.Name == "auto" || s.Name == "mock", needsEndpoint: s.Name == "systemone",
			})
		}
		return all
	}}
}

func (h hemisphere) variable(suffix string) string { return strings.ToUpper(h.name) + "_" + suffix }

func (h hemisphere) service(name string) service {
	all := h.services()
	if i := slices.IndexFunc(all, func(s service) bool { return strings.EqualFold(s.name, name) }); i >= 0 {
		return all[i]
	}
	return service{}
}

// keyVariable is where a key for the endpoint in use belongs. A provider's own variable is best,
// because its key goes nowhere else.
func (h hemisphere) keyVariable(s *settings.Settings) string {
	general := h.variable("API_KEY")
	provider, _ := settings.Find(h.variable("PROVIDER"))
	own := h.service(cmp.Or(s.Value(provider.Name).Text, provider.Default)).keyVariable
	if _, declared := settings.Find(own); !declared || s.Value(general).Text != "" || s.Value(h.variable("BASE_URL")).Text != "" {
		return general
	}
	return own
}

// wizard connects a hemisphere: provider, endpoint, key, model, and a test call. It asks only for
// what is missing, and saves nothing until all is known.
type wizard struct {
	*app
	hemisphere
	changes map[string]string
	// saved, if set, is called once the changes are in force.
	saved func()
}

func (w *wizard) askProvider() tea.Cmd {
	var rows []panel.Row
	for _, s := range w.services() {
		row := panel.Row{ID: s.name, Label: s.name, Detail: s.about}
		if w.settings.Key(s.keyVariable) != "" {
			row.Badge = "key found"
		}
		rows = append(rows, row)
	}
	current := w.settings.Value(w.variable("PROVIDER")).Text
	menu := &panel.Menu{Title: w.name + " provider", Rows: panel.Static(rows...), Verb: "choose", Pick: func(row panel.Row) tea.Cmd {
		w.changes[w.variable("PROVIDER")] = row.ID
		if row.ID != current { // above all, the old endpoint's key must not reach the new one
			w.changes[w.variable("MODEL")], w.changes[w.variable("BASE_URL")], w.changes[w.variable("API_KEY")] = "", "", ""
		}
		s := w.service(row.ID)
		askKey := func() tea.Cmd {
			return w.ask(cmp.Or(s.keyVariable, w.variable("API_KEY")), w.askModel)
		}
		switch {
		case s.ready:
			return w.finish()
		case s.needsEndpoint:
			return w.ask(w.variable("BASE_URL"), askKey)
		case s.keyVariable != "" && w.settings.Key(s.keyVariable) == "":
			return askKey()
		}
		return w.askModel()
	}}
	menu.Select(current)
	w.panels.Open(menu)
	return nil
}

func (w *wizard) ask(name string, next func() tea.Cmd) tea.Cmd {
	variable, declared := settings.Find(name)
	if !declared { // a registered provider's key, which the settings file has no line for
		name = w.variable("API_KEY")
		variable, _ = settings.Find(name)
	}
	prompt := &panel.Prompt{Title: variable.Label, Intro: "The server's address, such as http://localhost:8000/v1"}
	if variable.Kind == settings.KindKey {
		prompt.Intro = fmt.Sprintf("It is saved as %s in %s, which only you can read, and never shown again.", name, w.settings.Paths.UserFile)
		prompt.Field = panel.Field{Masked: true, Placeholder: "Paste it here"}
	}
	if name == w.variable("API_KEY") {
		prompt.Field.Placeholder += ", or press enter if none is needed"
	}
	prompt.Submit = func(value string) (tea.Cmd, error) {
		if err := settings.Check(name, value); err != nil {
			return nil, err
		}
		if value != "" {
			w.changes[name] = value
		}
		return next(), nil
	}
	w.panels.Open(prompt)
	return nil
}

func (w *wizard) askModel() tea.Cmd {
	trial, err := w.settings.With(w.changes)
	if err != nil {
		return w.apply(reply{}, err)
	}
	return w.pickModel(w.hemisphere, trial, func(model string) tea.Cmd {
		w.changes[w.variable("MODEL")] = model
		return w.finish()
	})
}

func (w *wizard) finish() tea.Cmd {
	warning, err := w.save(w.changes)
	if err != nil {
		return w.apply(reply{}, err)
	}
	if warning != "" {
		w.warn(warning)
	}
	if w.saved != nil {
		w.saved()
	}
	w.say("Saved. Making a test call…")
	return w.app.probe(w.hemisphere, func(outcome string, err error) {
		if w.report(err); err == nil {
			w.say("Connected: " + outcome + ".")
		}
	})
}

// probe makes a test call in the background.
func (a *app) probe(h hemisphere, done func(outcome string, err error)) tea.Cmd {
	ctx, s := a.ctx, a.settings
	return func() tea.Msg {
		p, err := h.probe(ctx, s)
		return followUp(func() tea.Cmd {
			done(fmt.Sprintf("%s answered in %s", p.Model, p.Latency.Round(time.Millisecond)), err)
			return nil
		})
	}
}

// pickModel offers the endpoint's own list of models, and takes any name that is typed.
func (a *app) pickModel(h hemisphere, s *settings.Settings, picked func(model string) tea.Cmd) tea.Cmd {
	var listed []panel.Row
	menu := &panel.Menu{
		Title: h.name + " model", Empty: "Asking the endpoint for its models…", Verb: "use",
		Pick: func(row panel.Row) tea.Cmd { return picked(row.ID) },
		Rows: func(query string) []panel.Row {
			rows, query := panel.Static(listed...)(query), strings.TrimSpace(query)
			if i := slices.IndexFunc(rows, func(row panel.Row) bool { return row.ID == query }); i >= 0 {
				rows[0], rows[i] = rows[i], rows[0]
			} else if query != "" {
				rows = append(rows, panel.Row{ID: query, Label: query, Detail: "as typed"})
			}
			return rows
		},
	}
	a.panels.Open(menu)
	ctx := a.ctx
	return func() tea.Msg {
		models, err := h.models(ctx, s)
		return followUp(func() tea.Cmd {
			menu.Empty = "The endpoint lists no models. Type a model's name."
			if err != nil {
				menu.Empty = sentence(s.Redact(err.Error())) + "\nYou can still type a model's name."
			}
			for _, model := range models {
				listed = append(listed, panel.Row{ID: model, Label: model})
			}
			menu.Select(s.Value(h.variable("MODEL")).Text)
			return nil
		})
	}
}

func (s *session) switchModel(name string) (reply, error) {
	if name == "" {
		models, err := providers.RightModels(s.ctx, s.settings)
		return reply{text: strings.Join(append(models, "/model NAME switches to one."), "\n")}, err
	}
	if err := s.override("RIGHT_MODEL", name); err != nil {
		return reply{}, err
	}
	return reply{text: "The right is " + name + " until hemi quits. /settings keeps a choice."}, nil
}

func (a *app) openModels(string) tea.Cmd {
	return a.pickModel(rightHemisphere(), a.settings, func(model string) tea.Cmd { return a.apply(a.switchModel(model)) })
}
