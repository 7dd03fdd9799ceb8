package cmd

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/cmd/internal/slots"
	"github.com/hemi/hemi/core/route"
	"github.com/hemi/hemi/providers/settings"
)

type routeOptions struct {
	route.Settings
	noCache bool
}

func (o *routeOptions) add(flags *pflag.FlagSet) {
	d := route.DefaultSettings()
	flags.StringVar((*string)(&o.Mode), "mode", string(d.Mode), "the `MODE`: hybrid, jev_only or planner_only")
	flags.Float64Var(&o.DirectThreshold, "direct-threshold", d.DirectThreshold, "the probability `P` that a pick needs in hybrid mode")
	flags.Float64Var(&o.FallbackThreshold, "fallback-threshold", d.FallbackThreshold, "the probability `P` that a pick needs in jev_only mode")
	flags.IntVar(&o.HierarchicalThreshold, "hierarchical-threshold", d.HierarchicalThreshold, "pick the category first above `N` tools")
	flags.BoolVar(&o.noCache, "no-cache", false, "neither use nor keep cached picks")
}

func (a *app) addToolsFlag(flags *pflag.FlagSet, tools *[]route.Tool) {
	flags.Func("tools-json", "the tools, as `JSON` or @FILE: a list of {name, description, category, risk}", func(text string) error {
		text, err := a.textOrFile(a.signalled, text, maxJSONInput)
		if err != nil {
			return err
		}
		if err := decodeJSON(text, tools); err != nil {
			return fmt.Errorf(`give a list such as [{"name":"search","description":"Find text"}]: %w`, err)
		}
		return nil
	})
}

func (a *app) routeCommand() *cobra.Command {
	var opts routeOptions
	var request route.Request
	command := &cobra.Command{
		Use:     "route",
		Short:   "Pick an agent's next tool",
		Long:    "Route prints the left's pick as JSON, or a fallback if the agent's own planner should pick. Both exit 0.",
		Example: "  hemi route --goal 'Find why the build fails' --tools-json @tools.json",
		Args:    arguments(0, 0),
		RunE: func(c *cobra.Command, _ []string) error {
			if !c.Flags().Changed("goal") || !c.Flags().Changed("tools-json") {
				return usagef("use hemi route --goal TEXT --tools-json JSON|@FILE")
			}
			result, err := a.route(c.Context(), opts, request)
			if err != nil {
				return err
			}
			return jsonout.Write(a.out, result)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&request.Goal, "goal", "", "what the agent is to do, as `TEXT`")
	flags.StringVar(&request.Observation, "observation", "", "what it last saw, as `TEXT`")
	flags.StringVar(&request.LastAction, "last-action", "", "the `NAME` of the tool that it last used")
	a.addToolsFlag(flags, &request.Tools)
	opts.add(flags)
	return command
}

func cacheOf(s *settings.Settings, scope ...string) slots.Cache {
	return slots.Cache{Dir: filepath.Join(s.Paths.DataDir, "routes"), Scope: strings.Join(scope, " ")}
}

func (a *app) route(ctx context.Context, opts routeOptions, request route.Request) (route.Result, error) {
	for _, err := range []error{opts.Validate(), request.Validate()} {
		if err != nil {
			return route.Result{}, usageError{err}
		}
	}
	router := route.Router{Settings: opts.Settings}
	if opts.Mode != route.PlannerOnly {
		s, left, err := a.leftAlone(ctx)
		if err != nil {
			return route.Result{}, err
		}
		if router.Left = left; !opts.noCache {
			router.Cache = cacheOf(s, buildVersion(), s.Left.Provider, s.Left.BaseURL, s.Jev.BaseURL, s.Right.Provider, s.Right.BaseURL)
		}
	}
	request.Goal, request.Observation = a.blank(request.Goal), a.blank(request.Observation)
	result, err := router.Route(ctx, request)
	result.Error = a.redact(result.Error)
	return result, err
}
