package core_test

import (
	"context"
	"fmt"

	"github.com/hemi/hemi/core"
)

func Example() {
	right := core.RightFunc(func(_ context.Context, brief core.Brief) (core.Turn, error) {
		if len(brief.Steps) > 0 {
			return core.Turn{Answer: "Done: " + brief.Steps[0].Act.Result}, nil
		}
		options := []core.Option{{ID: "unlock", Description: "Unlock it"}, {ID: "reset", Description: "Reset the password"}}
		return core.Turn{Proposal: &core.Proposal{Stakes: core.StakesLow, Options: options}}, nil
	})
	left := core.LeftFunc(func(context.Context, core.Query) (core.Reading, error) {
		return core.Reading{Answers: map[string]core.Judgement{
			core.QuestionSelect: {Probabilities: map[string]float64{"unlock": 0.9, "reset": 0.1}},
			core.QuestionFit:    {P: 0.95},
		}}, nil
	})
	act := func(_ context.Context, option core.Option) (string, error) { return "ran " + option.ID, nil }

	h := core.Harness{Right: right, Left: left, Act: act}
	record, err := h.Start(context.Background(), core.Input{Message: "My account is locked."}).Wait()
	fmt.Println(record.Steps[0].Verdict().Reasons[0])
	fmt.Println(record.Text(), err)
	// Output:
	// the left commits unlock: 0.90 reaches the commit threshold 0.80
	// Done: ran unlock <nil>
}

func ExampleHarness_Resolve() {
	h := core.Harness{Right: core.RightFunc(func(_ context.Context, brief core.Brief) (core.Turn, error) {
		if len(brief.Steps) > 0 {
			return core.Turn{Answer: brief.Steps[0].Act.Result}, nil
		}
		return core.Turn{Proposal: &core.Proposal{Stakes: core.StakesHigh, Options: []core.Option{{ID: "refund"}}}}, nil
	})}
	ctx := context.Background()
	record, _ := h.Start(ctx, core.Input{Message: "Refund order 4907."}).Wait()
	request, _ := record.Waiting()
	fmt.Println(record.End.Status, request.Verdict.Option)

	run, _ := h.Resolve(ctx, record, core.Past{}, core.Signoff{Request: request.ID, Approved: true})
	record, _ = run.Wait()
	fmt.Println(record.End.Status, record.Text())
	// Output:
	// needs_human refund
	// done Simulated: nothing was really done.
}
