package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/core/route"
)

// searchInput is what route-mcts reads.
type searchInput struct {
	route.Graph
	Simulations int  `json:"simulations,omitempty"`
	MaxDepth    int  `json:"max_depth,omitempty"`
	UsePrior    bool `json:"use_jev_prior,omitempty" jsonschema:"have the decision model say which tools to try first"`
}

func (a *app) searchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "route-mcts",
		Short: "Look ahead over a graph of tools, and pick the first",
		Long: "This reads a JSON object on standard input: root_state, states of {id, goal, tools}, transitions of\n" +
			"{from_state, tool, to_state, reward, terminal}, and optionally simulations, max_depth and use_jev_prior.",
		Example: "  hemi route-mcts < graph.json",
		Args:    arguments(0, 0),
		RunE: func(c *cobra.Command, _ []string) error {
			if isTerminal(a.in) {
				return usagef("pipe the graph in; see hemi route-mcts --help")
			}
			var input searchInput
			text, err := a.readInput(c.Context(), maxJSONInput)
			if err == nil {
				err = decodeJSON(text, &input)
			}
			if err != nil {
				return usagef("standard input is not a graph: %w; see hemi route-mcts --help", err)
			}
			plan, err := a.search(c.Context(), input)
			if err != nil {
				return err
			}
			return jsonout.Write(a.out, plan)
		},
	}
}

func (a *app) search(ctx context.Context, input searchInput) (route.Plan, error) {
	simulator, err := input.Simulator()
	if err != nil {
		return route.Plan{}, usageError{err}
	}
	search := route.Search{Simulations: input.Simulations, MaxDepth: input.MaxDepth}
	if input.UsePrior {
		if _, search.Prior, err = a.leftAlone(ctx); err != nil {
			return route.Plan{}, err
		}
	}
	plan, err := search.Run(ctx, simulator, input.Root)
	if err != nil {
		return plan, usageError{err}
	}
	plan.PriorError = a.redact(plan.PriorError)
	return plan, nil
}
