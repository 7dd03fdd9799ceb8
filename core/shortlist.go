package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const (
	// manyTools is how many servers' tools the right is shown without a shortlist.
	manyTools = 24
	// shortlistLength is how many of them keep their schemas in the prompt.
	shortlistLength = 12
	describeTool    = "describe_tool"
)

// shortlist is a run's toolbox once the left has said whose schemas matter.
// Every tool can still be found.
type shortlist struct {
	Toolbox
	hidden map[string]bool
}

// shortlistTools ranks the tools named server.tool, if there are many. It does so
// once, because a prompt that changes between turns cannot be cached.
func (l *loop) shortlistTools(ctx context.Context) {
	if _, done := l.Tools.(shortlist); done || l.Tools == nil || !l.hasModel() {
		return
	}
	var choices []Choice
	for _, spec := range l.Tools.Specs() {
		if strings.Contains(spec.Name, ".") {
			choices = append(choices, Choice{spec.Name, spec.Description})
		}
	}
	if len(choices) <= manyTools {
		return
	}
	list := shortlist{l.Tools, map[string]bool{}}
	l.Tools = list
	state := State{{"goal", l.record.Start.Message}, {"context", l.record.Start.Context}}
	if n := len(l.past.History); n > 0 {
		state = append(state, Field{"earlier_request", l.past.History[n-1].Message})
	}
	l.begin(PhaseDeciding, "")
	ranking, err := Rank(ctx, l.Left, state, choices, false)
	l.Spend(ranking.Usage)
	if err != nil {
		if ctx.Err() == nil {
			l.notice("The left could not shortlist the tools, so the right is shown them all: " + err.Error())
		}
		return
	}
	for _, tool := range ranking.Order[shortlistLength:] {
		list.hidden[tool.Label] = true
	}
}

// offered returns the tools to show in full, and the names of the rest.
func offered(tools Toolbox) (shown []ToolSpec, others []string) {
	list, _ := tools.(shortlist)
	for _, spec := range tools.Specs() {
		if list.hidden[spec.Name] {
			others = append(others, spec.Name)
		} else {
			shown = append(shown, spec)
		}
	}
	if len(others) > 0 {
		shown = append(shown, describer{}.Spec())
	}
	return shown, others
}

func (s shortlist) Find(ctx context.Context, name string) (Tool, error) {
	if name == describeTool && len(s.hidden) > 0 {
		return describer{s.Toolbox}, nil
	}
	return s.Toolbox.Find(ctx, name)
}

// describer gives the right a schema as a result, which leaves the prompt before it unchanged.
type describer struct{ tools Toolbox }

func (describer) Spec() ToolSpec {
	return ToolSpec{
		Name: describeTool, Description: "Show what one of the other tools does, and its arguments.",
		Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`),
	}
}

func (d describer) named(ctx context.Context, arguments json.RawMessage) (ToolSpec, error) {
	var args struct{ Name string }
	if json.Unmarshal(arguments, &args) != nil || args.Name == "" {
		return ToolSpec{}, errors.New("give the tool's name as name")
	}
	tool, err := d.tools.Find(ctx, args.Name)
	if err != nil {
		return ToolSpec{}, err
	}
	return tool.Spec(), nil
}

func (d describer) Assess(ctx context.Context, arguments json.RawMessage) (Assessment, error) {
	spec, err := d.named(ctx, arguments)
	return Assessment{Risk: RiskRead, Summary: spec.Name}, err
}

func (d describer) Run(ctx context.Context, call Invocation) (Result, error) {
	spec, err := d.named(ctx, call.Arguments)
	if err != nil {
		return Result{}, err
	}
	return Result{Output: fmt.Sprintf("%s: %s\nArguments: %s", spec.Name, spec.Description, spec.Schema)}, nil
}
