package right

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
)

// BenchmarkTurn measures wording a turn and reading its reply, with 1 KB of output in each earlier step.
func BenchmarkTurn(b *testing.B) {
	right := Right{Client: chat.ClientFunc(func(_ context.Context, _ chat.Request, emit func(chat.Delta) error) (core.Usage, error) {
		return core.Usage{}, emit(chat.Delta{Text: `{"situation":"s","goal_met":true} Done.`})
	})}
	step := core.Step{
		Proposal: core.Proposal{Options: []core.Option{{ID: "look", Tool: "read_file", Arguments: []byte(`{"path":"a.go"}`)}}},
		Intent:   &core.Intent{Option: "look"},
		Act:      &core.Act{Result: strings.Repeat("some text\n", 100)},
	}
	for _, steps := range []int{5, 50, 500} {
		b.Run(fmt.Sprint(steps, " steps"), func(b *testing.B) {
			brief := core.Brief{Message: "Go.", Steps: slices.Repeat([]core.Step{step}, steps)}
			for b.Loop() {
				if _, err := right.Turn(b.Context(), brief); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
