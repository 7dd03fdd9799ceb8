package cmd

import (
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

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/route"
)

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
	command := &cobra.Command{
		Use:     "mcp [ERRAND]",
		Short:   "Serve routing, sifting, the gate and an errand over MCP",
		Long:    "This serves route, route_mcts, sift and check on standard input and output. Given an errand's file, it serves that too.",
		Example: "  claude mcp add hemi -- hemi mcp",
		Args:    arguments(0, 1),
		RunE: func(c *cobra.Command, args []string) error {
			return m.serve(c.Context(), strings.Join(args, ""))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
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
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil && strings.Contains(err.Error(), "maximum line length"): // The SDK has no value for this error.
		return fmt.Errorf("a request is over the limit of %d MiB; give sift a path in place of so many records", mcp.DefaultMaxLineLength>>20)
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
	m.addUntyped(serving, server, tool, reflect.TypeFor[In](), reflect.TypeFor[Out](), func(ctx context.Context, arguments json.RawMessage) (any, error) {
		var in In
		if err := json.Unmarshal(arguments, &in); err != nil {
			return nil, err
		}
		return handle(ctx, in)
	})
}

// addUntyped is apart from addTool so that the SDK's generic code is in the binary once, and not for each tool.
func (m *mcpServer) addUntyped(serving context.Context, server *mcp.Server, tool *mcp.Tool, in, out reflect.Type, handle func(context.Context, json.RawMessage) (any, error)) {
	if schema, err := jsonschema.ForType(in, schemaOptions()); err == nil {
		tool.InputSchema = schema
	}
	if schema, err := jsonschema.ForType(out, schemaOptions()); err == nil {
		tool.OutputSchema = schema
	}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, arguments json.RawMessage) (_ *mcp.CallToolResult, reply any, err error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		m.busy.Lock()
		defer m.busy.Unlock()
		err = core.Contain(func() (err error) {
			reply, err = handle(ctx, arguments)
			return err
		})
		if err != nil {
			err = errors.New(m.app.blank(err.Error()))
		}
		return nil, reply, err
	})
}

func (m *mcpServer) route(ctx context.Context, request route.Request) (route.Result, error) {
	return m.app.route(ctx, m.routeOptions, request)
}
