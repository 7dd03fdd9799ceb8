package cmd

import (
	"context"
	"slices"

	"github.com/hemi/hemi/core"
)

// blankedLeft is a left that is shown no secret. It is for the commands that put the user's own records,
// inputs or another agent's calls to the left, and still have to print or use those as they are.
type blankedLeft struct {
	left  core.Left
	blank func(string) string
}

func (b blankedLeft) Ask(ctx context.Context, query core.Query) (core.Reading, error) {
	query.State, query.Questions = slices.Clone(query.State), slices.Clone(query.Questions)
	for i, field := range query.State {
		// A file in the folder says what is secret, and must not be able to take words out of the policy.
		if field.Name != "policy" {
			query.State[i].Text = b.blank(field.Text)
		}
	}
	for i := range query.Questions {
		question := &query.Questions[i]
		question.Instructions, question.Choices = b.blank(question.Instructions), slices.Clone(question.Choices)
		for j, choice := range question.Choices {
			question.Choices[j].Description = b.blank(choice.Description)
		}
	}
	return b.left.Ask(ctx, query)
}

func (b blankedLeft) Profile() core.Profile { return core.ProfileOf(b.left) }

func (b blankedLeft) Version(ctx context.Context, model string) (string, error) {
	return core.VersionOf(ctx, b.left, model)
}

func (b blankedLeft) Warm(ctx context.Context) {
	if warmer, ok := b.left.(core.Warmer); ok {
		warmer.Warm(ctx)
	}
}
