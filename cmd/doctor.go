package cmd

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
	"github.com/hemi/hemi/themes"
)

// doctorPatience is how long doctor waits for MCP servers, which may be installing themselves.
const doctorPatience = 20 * time.Second

type health string

const (
	healthy health = "ok"
	warning health = "warning"
	failing health = "failed"
)

// finding is one thing that doctor looked at. A failure's detail has its fix.
type finding struct {
	Name   string `json:"name"`
	Status health `json:"status"`
	Detail string `json:"detail"`
	Millis *int64 `json:"ms,omitempty"`
}

type settingInForce struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

type diagnosis struct {
	OK       bool             `json:"ok"`
	Settings []settingInForce `json:"settings"`
	Checks   []finding        `json:"checks"`
}

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, both hemispheres, the store and the tools",
		Long:  "Doctor makes one small real call to each hemisphere. It exits 1 if a check fails.",
		Args:  arguments(0, 0),
		RunE: func(c *cobra.Command, _ []string) error {
			d, show := a.diagnose(c.Context()), a.printDiagnosis
			if asJSON {
				show = func(d diagnosis) error { return jsonout.Write(a.out, d) }
			}
			if err := show(d); err != nil || d.OK {
				return err
			}
			return exitError(exitFailed)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

func (a *app) diagnose(ctx context.Context) diagnosis {
	// What would be a notice is a finding here.
	a.notices = make(chan string)
	d := diagnosis{Settings: []settingInForce{}}
	s, err := a.settings()
	if err != nil {
		d.Checks = []finding{a.failure("settings", err)}
		return d
	}
	for _, value := range s.Values() {
		d.Settings = append(d.Settings, settingInForce{value.Name, value.Text, value.Source.String()})
	}
	for _, text := range s.Warnings {
		d.Checks = append(d.Checks, finding{Name: "settings", Status: warning, Detail: text})
	}
	if _, err := themes.Find(s.Screen.Theme, filepath.Join(s.Paths.ConfigDir, "themes")); err != nil {
		d.Checks = append(d.Checks, a.failure("theme", s.Errorf("HEMI_THEME", "cannot be used: %v", err)))
	}
	var right, left finding
	var probes sync.WaitGroup
	probes.Go(func() { right = a.probe(ctx, s, "right", providers.ProbeRight) })
	probes.Go(func() { left = a.probe(ctx, s, "left", providers.ProbeLeft) })
	local := append([]finding{a.checkStore(ctx)}, a.checkTools(ctx, s)...)
	probes.Wait()
	d.Checks = slices.Concat(d.Checks, []finding{right, left}, local)
	d.OK = !slices.ContainsFunc(d.Checks, func(f finding) bool { return f.Status == failing })
	return d
}

func (a *app) failure(name string, err error) finding {
	return finding{Name: name, Status: failing, Detail: a.redact(err.Error())}
}

func (a *app) probe(ctx context.Context, s *settings.Settings, side string, call func(context.Context, *settings.Settings) (providers.Probe, error)) finding {
	var probe providers.Probe
	err := core.Contain(func() (err error) {
		probe, err = call(ctx, s)
		return err
	})
	if err != nil {
		return a.failure(side, err)
	}
	millis := probe.Latency.Milliseconds()
	f := finding{side, healthy, fmt.Sprintf("%s at %s answered in %d ms", probe.Model, probe.Provider, millis), &millis}
	if probe.Provider == "mock" {
		f.Detail = "the mock stands in for a decision model"
	}
	if side == "left" && !probe.Calibrated {
		f.Status = warning
		f.Detail += "; it is uncalibrated and cannot stand in for a person, so set JEV_API_KEY or LEFT_PROVIDER for a decision model"
	}
	return f
}

func (a *app) checkStore(ctx context.Context) finding {
	store, err := a.openStore()
	if err == nil {
		err = store.Check(ctx)
	}
	if err != nil {
		return a.failure("store", err)
	}
	return finding{Name: "store", Status: healthy, Detail: fmt.Sprintf("%s is sound (format %d)", store.Path(), conversation.FormatVersion)}
}

func (a *app) checkTools(ctx context.Context, s *settings.Settings) (findings []finding) {
	box, err := a.toolbox(s, s.Paths.WorkDir)
	if err != nil {
		return []finding{a.failure("tools", err)}
	}
	if _, err := box.Rules(); err != nil {
		findings = append(findings, a.failure("rules", err))
	}
	ctx, cancel := context.WithTimeout(ctx, doctorPatience)
	defer cancel()
	for _, fault := range box.CheckStoredRules(ctx) {
		findings = append(findings, finding{Name: "rules", Status: warning, Detail: a.redact(fault.Error())})
	}
	for _, server := range box.WaitForServers(ctx) {
		f := finding{Name: "mcp " + server.Name, Status: healthy, Detail: fmt.Sprint("tools: ", server.Tools)}
		if server.State != tools.ServerReady {
			problem := cmp.Or(server.Problem, "it did not answer in "+doctorPatience.String())
			f = a.failure(f.Name, fmt.Errorf("%s; check its entry in %s", problem, s.Harness.MCPConfig))
		}
		findings = append(findings, f)
	}
	sandbox, status := box.Sandbox(), healthy
	if !sandbox.Available {
		status = warning
	}
	return append(findings, finding{Name: "sandbox", Status: status, Detail: sandbox.Detail})
}

func (a *app) printDiagnosis(d diagnosis) error {
	const longestValue = 60
	if len(d.Settings) > 0 {
		rows := [][]string{{"SETTING", "VALUE", "FROM"}}
		for _, s := range d.Settings {
			if s.Value != "" {
				rows = append(rows, []string{s.Name, ansi.Truncate(s.Value, longestValue, "…"), s.Source})
			}
		}
		if err := a.table(append(rows, nil)); err != nil {
			return err
		}
	}
	var rows [][]string
	for _, f := range d.Checks {
		rows = append(rows, []string{string(f.Status), f.Name, f.Detail})
	}
	return a.table(rows)
}
