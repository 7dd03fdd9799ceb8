package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/hemi/hemi/core"
)

func choice(id string, n int) core.Question {
	q := core.Question{ID: id, Kind: core.KindChoice, Instructions: "Which?"}
	for i := range n {
		q.Choices = append(q.Choices, core.Choice{Label: fmt.Sprint("c", i)})
	}
	return q
}

func TestAskRefusesNonsense(t *testing.T) {
	type odds = map[string]float64
	for want, judgement := range map[string]core.Judgement{
		"no probabilities":           {Pick: "c0", P: 1},
		`names "c9"`:                 {Probabilities: odds{"c0": 1, "c9": 0}},
		`picks "c9", which was not`:  {Pick: "c9", Probabilities: odds{"c0": 1}},
		`finds "c0" more probable`:   {Pick: "c1", Probabilities: odds{"c0": 0.9, "c1": 0.1}},
		"add up to 1.8":              {Probabilities: odds{"c0": 0.9, "c1": 0.9}},
		"1.5 for":                    {Probabilities: odds{"c0": 1.5, "c1": -0.5}},
		"NaN for":                    {Probabilities: odds{"c0": math.NaN()}},
		`not answer the question "y`: {Probabilities: odds{"c0": 1}},
	} {
		left := core.LeftFunc(func(context.Context, core.Query) (core.Reading, error) {
			return core.Reading{Calibrated: true, Answers: map[string]core.Judgement{"q": judgement}}, nil
		})
		reading, err := core.Ask(t.Context(), left, core.Query{Questions: core.Questions{choice("q", 2), {ID: "y", Kind: core.KindYesNo}}})
		contains(t, "error", fmt.Sprint(err), want)
		equal(t, "calibrated", reading.Calibrated, false)
	}
}

func TestAskDerivesPicksAndScores(t *testing.T) {
	left := core.LeftFunc(func(context.Context, core.Query) (core.Reading, error) {
		return core.Reading{Refused: []string{"refused"}, Answers: map[string]core.Judgement{
			"tie":   {P: 1, Probabilities: map[string]float64{"c2": 0.33, "c1": 0.33, "c0": 0.33}},
			"edge":  {Probabilities: map[string]float64{"c0": 0.1, "c1": 0.8, "c2": 0.1}},
			"score": {Probabilities: map[string]float64{"1": 0.5, "2": 0.5}},
		}}, nil
	})
	score := core.Question{ID: "score", Kind: core.KindScore, Levels: []string{"low", "mid", "high"}}
	reading, err := core.Ask(t.Context(), left, core.Query{Questions: core.Questions{choice("tie", 3), choice("edge", 3), score, choice("refused", 2)}})
	equal(t, "error", err, nil)
	equal(t, "a tie", fmt.Sprintf("%s %.4f", reading.Answers["tie"].Pick, reading.Answers["tie"].P), "c0 0.3333")
	equal(t, "a pick at the threshold", reading.Answers["edge"].P, 0.8)
	equal(t, "score", reading.Answers["score"].Score, 1.5)
	equal(t, "refused", fmt.Sprint(reading.Refused), "[refused]")
}

func TestAskMeetsLimitsWithoutDroppingAQuestion(t *testing.T) {
	limits := core.Limits{Questions: 8, Choices: 5, Bytes: 2000}
	left := &fakeLeft{profile: core.Profile{Limits: limits}, fail: func(q core.Query) error {
		encoded, _ := json.Marshal(q)
		if len(q.Questions) > limits.Questions || len(encoded) > limits.Bytes || len(q.Questions[0].Choices) > limits.Choices {
			t.Errorf("over the limits: %s", encoded)
		}
		// This server is tighter than it said.
		if len(q.Questions) > 3 {
			return core.ErrOverflow
		}
		return nil
	}}
	query := core.Query{State: core.State{{Name: "s", Text: "state"}}, Questions: core.Questions{choice("wide", 60)}}
	for i := range 50 {
		query.Questions = append(query.Questions, core.Question{ID: fmt.Sprint(i), Kind: core.KindYesNo, Instructions: strings.Repeat("?", 9*i)})
	}
	reading, err := core.Ask(t.Context(), left, query)
	equal(t, "error", err, nil)
	equal(t, "answers", len(reading.Answers), 51)
	wide := reading.Answers["wide"]
	equal(t, "three rounds of 0.9", fmt.Sprintf("%s %.3f %d", wide.Pick, wide.P, len(wide.Probabilities)), "c0 0.729 60")
}

func TestDecideShortensBackgroundButNeverPolicyOrCall(t *testing.T) {
	policy, arguments := strings.Repeat("rule. ", 200), `{"text":"`+strings.Repeat("y", 2000)+`"}`
	proposal := routine("a", "b")
	proposal.Options[0].Tool, proposal.Options[0].Arguments = "write", json.RawMessage(arguments)
	scene := core.Scene{Request: "go", Context: strings.Repeat("長い ", 9000), Policy: policy, Proposal: proposal}
	tooLong := func(q core.Query) error {
		if len(q.State.Get("context")) > 3000 {
			return core.ErrOverflow
		}
		return nil
	}
	for name, left := range map[string]*fakeLeft{
		"declared":   {profile: core.Profile{Limits: core.Limits{Tokens: 2048}}, fail: tooLong},
		"discovered": {fail: tooLong},
	} {
		decision, _ := core.Decide(t.Context(), left, scene)
		equal(t, name+": error", decision.Error, "")
		equal(t, name+": shortened", fmt.Sprint(decision.Shortened), "[context options]")
		equal(t, name+": policy", decision.Asked.State.Get("policy"), policy)
		contains(t, name+": permit", decision.Asked.Questions[2].Instructions, arguments)
		equal(t, name+": the rationale was shown", strings.Contains(fmt.Sprint(left.queries), proposal.Rationale), false)
	}
	decision, _ := core.Decide(t.Context(), &fakeLeft{profile: core.Profile{Limits: core.Limits{Tokens: 1000}}}, scene)
	contains(t, "when they cannot fit", decision.Error, "too long")
}

func TestQueryJSONKeepsOrder(t *testing.T) {
	query := core.Query{State: core.State{{Name: "z", Text: "1"}, {Name: "a", Text: "2"}}, Questions: core.Questions{
		{ID: "y", Kind: core.KindChoice, Instructions: "i", Choices: []core.Choice{{Label: "z", Description: "last"}, {Label: "a"}}},
		{ID: "x", Kind: core.KindYesNo, Instructions: "i", Yes: "so", No: "not so"},
		{ID: "w", Kind: core.KindScore, Instructions: "i", Levels: []string{"low", "high"}},
	}}
	encoded, _ := json.Marshal(query)
	equal(t, "JSON", string(encoded), `{"state":{"z":"1","a":"2"},"questions":{`+
		`"y":{"type":"choice","instructions":"i","criteria":{"z":"last","a":null}},`+
		`"x":{"type":"noul","instructions":"i","criteria":{"true":"so","false":"not so"}},`+
		`"w":{"type":"score","instructions":"i","criteria":["low","high"]}}}`)
	var decoded core.Query
	if err := json.Unmarshal(encoded, &decoded); err != nil || !reflect.DeepEqual(decoded, query) {
		t.Errorf("decoded %+v, %v", decoded, err)
	}
}

func FuzzEventJSON(f *testing.F) {
	f.Add(`{"v":1,"seq":2,"type":"decide","data":{"asked":{"state":{"a":"b"},"questions":{"q":{"type":"choice","criteria":{"a":null}}}}}}`)
	f.Add(`{"v":1,"seq":1,"actor":"human","type":"from_the_future","data":{"kept":true}}`)
	f.Add(`{"v":1,"seq":3,"type":"gate","data":{"rules":{"deny":["shell(rm *)"]}}}`)
	f.Fuzz(func(t *testing.T, line string) {
		var event, again core.Event
		if json.Unmarshal([]byte(line), &event) != nil {
			return
		}
		core.Replay([]core.Event{event})
		first, err := json.Marshal(event)
		if err != nil {
			return
		}
		equal(t, "error", json.Unmarshal(first, &again), nil)
		second, _ := json.Marshal(again)
		equal(t, "written again", string(second), string(first))
	})
}
