package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/hook"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/route"
	"github.com/hemi/hemi/core/sift"
)

// maxSentRecords bounds the records in one call. A file can hold more.
const maxSentRecords = 10_000

// mcpServer offers the left to other agents. It reads no setting until a tool is called.
type mcpServer struct {
	app *app
	refereeOptions
	routeOptions
	// busy makes calls take turns, since the app opens things on demand.
	busy sync.Mutex
}

func (a *app) mcpCommand() *cobra.Command {
	m := &mcpServer{app: a}
	var errandPath string
	command := &cobra.Command{
		Use:     "mcp [ERRAND]",
		Short:   "Serve routing, sifting, the gate and an errand over MCP",
		Long:    "Mcp serves route, route_mcts, sift and check on standard input and output. Given an errand's file, it serves that too.",
		Example: "  claude mcp add hemi -- hemi mcp",
		Args:    arguments(0, 1),
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) > 0 && errandPath != "" {
				return usagef("give one errand's file")
			}
			return m.serve(c.Context(), errandPath+strings.Join(args, ""))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&errandPath, "errand", "", "serve the errand in `FILE` too")
	m.refereeOptions.add(a, flags)
	m.routeOptions.add(flags)
	return command
}

func (m *mcpServer) serve(ctx context.Context, errandPath string) error {
	if err := m.Validate(); err != nil {
		return usageError{err}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "hemi", Version: buildVersion()}, nil)
	advisory := func(name, description string) *mcp.Tool {
		return &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	}
	addTool(ctx, m, server, advisory("route",
		"Pick the next tool from a long list, with a probability. On a fallback, choose yourself. Do not call it on every step."), m.route)
	addTool(ctx, m, server, advisory("route_mcts",
		"Find the line of tools with the greatest total reward in a graph of states and transitions."), m.app.search)
	addTool(ctx, m, server, advisory("sift",
		"Ask one question of many records, or of each line or CSV row of a file. Judge those marked review yourself."), m.sift)
	addTool(ctx, m, server, advisory("check",
		"Ask whether the user's policy and rules allow an action. On ask, a person must decide."), m.check)
	if errandPath != "" {
		if err := m.addErrand(ctx, server, errandPath); err != nil {
			return usageError{err}
		}
	}
	err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(m.app.in), Writer: unclosed{m.app.out}})
	// A call that is still ending has the store open.
	m.busy.Lock()
	defer m.busy.Unlock()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// schemaOptions describe the types whose JSON is not what their fields suggest.
func schemaOptions() *jsonschema.ForOptions {
	types := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {Description: "JSON"}}
	if object, err := jsonschema.For[route.Tool](nil); err == nil {
		// A caller's own list of tools may have more keys, such as their schemas.
		object.AdditionalProperties = nil
		types[reflect.TypeFor[route.Tool]()] = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{object, {Type: "string"}}}
	}
	return &jsonschema.ForOptions{TypeSchemas: types}
}

// addTool serves a function, whose calls end when serving does.
func addTool[In, Out any](serving context.Context, m *mcpServer, server *mcp.Server, tool *mcp.Tool, handle func(context.Context, In) (Out, error)) {
	if schema, err := jsonschema.For[In](schemaOptions()); err == nil {
		tool.InputSchema = schema
	}
	if schema, err := jsonschema.For[Out](schemaOptions()); err == nil {
		tool.OutputSchema = schema
	}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		m.busy.Lock()
		defer m.busy.Unlock()
		out, err := handle(ctx, in)
		if err != nil {
			err = errors.New(m.app.redact(err.Error()))
		}
		return nil, out, err
	})
}

func (m *mcpServer) route(ctx context.Context, request route.Request) (route.Result, error) {
	return m.app.route(ctx, m.routeOptions, request)
}

type siftCall struct {
	Ask     string   `json:"ask" jsonschema:"the question for each record"`
	Choices []string `json:"choices,omitempty" jsonschema:"answers in place of yes and no, as label or label=description"`
	Records []string `json:"records,omitempty"`
	Path    string   `json:"path,omitempty" jsonschema:"a file in the working folder, in place of records"`
}

type siftReply struct {
	Summary string        `json:"summary"`
	Results []verdictJSON `json:"results,omitempty"`
}

func (m *mcpServer) sift(ctx context.Context, call siftCall) (reply siftReply, err error) {
	if (call.Path == "") == (len(call.Records) == 0) || len(call.Records) > maxSentRecords {
		return reply, fmt.Errorf("give either a path, or 1 to %d records", maxSentRecords)
	}
	s, left, err := m.app.leftAlone(ctx)
	if err != nil {
		return reply, err
	}
	if call.Path != "" {
		reply.Summary, err = m.siftFile(ctx, left, call)
		return reply, err
	}
	sifter := sift.Sifter{Left: left, Question: call.Ask, Choices: sift.ParseChoices(call.Choices), Thresholds: gateOf(s).Thresholds}
	records := func(yield func(sift.Record, error) bool) {
		for _, text := range call.Records {
			if !yield(sift.Record{Text: s.Redact(text)}, nil) {
				return
			}
		}
	}
	summary, err := sifter.Sift(ctx, records, func(results []sift.Result) error {
		for _, result := range results {
			reply.Results = append(reply.Results, m.app.verdictJSON(result))
		}
		return nil
	})
	reply.Summary = siftSummary(sifter, summary)
	return reply, err
}

// siftFile runs the chat's own tool, if the gate would let the chat do so unasked.
func (m *mcpServer) siftFile(ctx context.Context, left core.Left, call siftCall) (string, error) {
	arguments, err := json.Marshal(call)
	if err != nil {
		return "", err
	}
	r, err := m.app.referee(m.app.current.Load(), m.refereeOptions)
	if err != nil {
		return "", err
	}
	defer r.box.Close()
	switch verdict, err := r.check(ctx, checkCall{Tool: "sift", Arguments: arguments}); {
	case err != nil:
		return "", err
	case verdict.Decision != hook.Allow:
		return "", errors.New("the file was not read: " + verdict.reason())
	}
	tool, err := r.box.Find(ctx, "sift")
	if err != nil {
		return "", err
	}
	result, err := tool.Run(ctx, core.Invocation{Arguments: arguments, Live: io.Discard, Left: left, Thresholds: gateOf(m.app.current.Load()).Thresholds})
	if err != nil && result.Output != "" {
		return result.Output + "It stopped short: " + m.app.redact(err.Error()), nil
	}
	return result.Output, err
}

type checkCall struct {
	Action    string          `json:"action,omitempty" jsonschema:"what is to be done, in words, with any amounts"`
	Tool      string          `json:"tool,omitempty" jsonschema:"for an exact call: shell, read_file, write_file, edit_file, fetch_url or server.tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Context   string          `json:"context,omitempty"`
	Policy    string          `json:"policy,omitempty" jsonschema:"for an action in words, and only if the user has set no policy"`
}

func (m *mcpServer) check(ctx context.Context, call checkCall) (ruling, error) {
	s, err := m.app.settings()
	if err != nil {
		return ruling{}, err
	}
	r, err := m.app.referee(s, m.refereeOptions)
	if err != nil {
		return ruling{}, err
	}
	defer r.box.Close()
	return r.check(ctx, call)
}

func (r referee) check(ctx context.Context, call checkCall) (result ruling, err error) {
	policy := cmp.Or(r.settings.Harness.Policy, strings.TrimSpace(call.Policy))
	option := core.Option{Arguments: call.Arguments}
	switch {
	case call.Policy != "" && (call.Tool != "" || policy != strings.TrimSpace(call.Policy)):
		return result, errors.New("only the user's own policy can judge this; leave policy out")
	case call.Tool != "":
		if option, err = r.option(ctx, hook.Call{Tool: call.Tool, Arguments: call.Arguments}); err != nil {
			return result, err
		}
	case strings.TrimSpace(call.Action) == "":
		return result, errors.New("give an action, or a tool with its arguments")
	case policy == "":
		return ruling{Decision: hook.Ask, Reasons: []string{"no policy is set, so only a person can say"}}, nil
	}
	option.Description = call.Action
	return r.rule(ctx, core.Scene{Context: call.Context, Policy: policy, Proposal: core.Proposal{Options: []core.Option{option}}})
}
