package core

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/hemi/hemi/core/transcript"
)

// looseText is a JSON value read as text: a string's content, nothing for null, and the JSON of anything else.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*t = looseText(strings.TrimSpace(text))
	return nil
}

func (t looseText) word() string { return strings.ToLower(string(t)) }

// ReadProposal reads the arguments of choose as models write them. A label that
// is not plain reads as the more careful one, and missing stakes stay empty.
func ReadProposal(arguments json.RawMessage) (Proposal, error) {
	var loose struct {
		Rationale, Stakes, Options looseText
		OpenEnded                  looseText `json:"open_ended"`
	}
	var options []struct{ ID, Description, Tool, Arguments, Args looseText }
	if json.Unmarshal(arguments, &loose) != nil || json.Unmarshal([]byte(loose.Options), &options) != nil {
		return Proposal{}, errors.New(`"options" must be a list of objects, each with an id and a description`)
	}
	proposal := Proposal{Rationale: string(loose.Rationale), OpenEnded: loose.OpenEnded.word() != "false"}
	if proposal.Stakes = Stakes(loose.Stakes.word()); proposal.Stakes != "" && proposal.Stakes != StakesLow {
		proposal.Stakes = StakesHigh
	}
	for _, o := range options {
		option := Option{ID: string(o.ID), Description: string(o.Description)}
		if !slices.Contains([]string{"none", "null", "false", "n/a"}, o.Tool.word()) {
			option.Tool = string(o.Tool)
		}
		// Models that were trained on function calls write the arguments as a string of JSON.
		if arguments := cmp.Or(o.Arguments, o.Args); arguments != "" {
			option.Arguments = json.RawMessage(arguments)
			if !json.Valid(option.Arguments) {
				return Proposal{}, errors.New(`each option's "arguments" must be a JSON object`)
			}
		}
		proposal.Options = append(proposal.Options, option)
	}
	return proposal, nil
}

// planCall is what a call of plan says.
type planCall struct {
	situation string
	steps     []string
	// met and unmet are both false where the right did not say.
	met, unmet bool
}

// givesUp reports whether the right sees its goal unmet, and nothing more to do.
func (p planCall) givesUp() bool { return p.unmet && len(p.steps) == 0 }

func readPlan(call transcript.Call) (planCall, error) {
	var loose struct {
		Situation, Plan looseText
		GoalMet         looseText `json:"goal_met"`
	}
	if call.Problem != "" {
		return planCall{}, errors.New(call.Problem)
	}
	if json.Unmarshal([]byte(call.Arguments), &loose) != nil || loose.Situation+loose.Plan+loose.GoalMet == "" {
		return planCall{}, errors.New("plan takes situation, a string; plan, a list of strings; and goal_met, true or false")
	}
	plan := planCall{situation: string(loose.Situation), met: loose.GoalMet.word() == "true", unmet: loose.GoalMet.word() == "false"}
	var steps []looseText
	if json.Unmarshal([]byte(loose.Plan), &steps) != nil {
		steps = []looseText{loose.Plan}
	}
	for _, step := range steps {
		if step != "" {
			plan.steps = append(plan.steps, string(step))
		}
	}
	return plan, nil
}
