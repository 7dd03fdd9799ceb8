package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/host/workspace"
	"github.com/hemi/hemi/providers/tools/internal/process"
	"github.com/hemi/hemi/providers/tools/internal/schema"
)

const (
	defaultCallLimit = 2 * time.Minute
	maxDescription   = 1000
	maxSchema        = 32 << 10
	maxShown         = 48 << 10
	anyObject        = `{"type":"object"}`
)

// A Tool is one of a server's tools.
type Tool struct {
	server *Server
	remote string // the server's own name for it
	spec   core.ToolSpec
	risk   core.Risk
	why    string
	schema func() (*schema.Schema, error)
	// unpaged keeps no more of a result than is shown.
	unpaged bool
}

func newTool(s *Server, listed *mcp.Tool) *Tool {
	raw, err := json.Marshal(listed.InputSchema)
	description := schema.Shorten(listed.Description, maxDescription)
	if len(raw) > maxSchema {
		description += fmt.Sprintf(" [the schema of its arguments is over the limit of %d KiB, and is not shown]", maxSchema>>10)
	}
	if err != nil || len(raw) > maxSchema || raw[0] != '{' {
		raw = json.RawMessage(anyObject)
	}
	t := &Tool{server: s, remote: listed.Name, risk: core.RiskWrite, why: "an MCP tool may change anything that its server can"}
	t.spec = core.ToolSpec{
		Name: s.Name + "." + safeName(listed.Name), Description: description, Schema: raw,
		Server: s.Name, Concurrent: true,
	}
	t.schema = sync.OnceValues(func() (*schema.Schema, error) {
		if compiled, err := schema.Compile(raw); err == nil {
			return compiled, nil
		}
		return schema.Compile(json.RawMessage(anyObject)) // the server still checks its own arguments
	})
	if risk, set := s.Risk[listed.Name]; set {
		t.risk, t.why = risk, "the MCP file gives it that risk"
	} else if s.Approval != Always && listed.Annotations != nil && listed.Annotations.ReadOnlyHint {
		t.risk, t.why = core.RiskRead, "its server says that it only reads"
	}
	if t.risk == core.RiskRead && s.URL != "" {
		t.risk = core.RiskWebRead
	}
	return t
}

// Spec implements [core.Tool].
func (t *Tool) Spec() core.ToolSpec { return t.spec }

// Unpaged returns the tool for a caller that cannot page through a long result, such as an errand.
func (t *Tool) Unpaged() *Tool {
	unpaged := *t
	unpaged.unpaged = true
	return &unpaged
}

// Risk is that of a call which names no guarded path.
func (t *Tool) Risk() core.Risk { return t.risk }

// Assess implements [core.Tool].
func (t *Tool) Assess(_ context.Context, arguments json.RawMessage) (core.Assessment, error) {
	compiled, err := t.schema()
	if err == nil {
		err = compiled.Validate(arguments)
	}
	if err != nil {
		return core.Assessment{}, err
	}
	a := core.Assessment{Risk: t.risk, Why: t.why}
	if danger := t.danger(arguments); danger != "" {
		var call bytes.Buffer
		_ = json.Compact(&call, arguments) // they were just validated
		a.Risk, a.Why, a.Summary = core.RiskDestructive, danger, call.String()
	}
	a.Grants = []core.Rule{core.ExactRule(t.spec.Name, a.Summary)}
	return a, nil
}

// danger looks through the arguments of a server on this machine for a path that only a person may allow.
func (t *Tool) danger(arguments json.RawMessage) string {
	if t.server.URL != "" {
		return ""
	}
	for dec := json.NewDecoder(bytes.NewReader(arguments)); ; {
		token, err := dec.Token()
		if err != nil {
			return ""
		}
		text, _ := token.(string)
		// One server decodes a file's address, and another only drops its scheme.
		danger := t.pathDanger(strings.TrimPrefix(text, "file://"))
		if address, err := url.Parse(text); danger == "" && err == nil && address.Scheme == "file" {
			danger = t.pathDanger(cmp.Or(address.Path, address.Opaque, address.Host))
		}
		if danger != "" {
			return danger
		}
	}
}

// pathDanger takes text for a path if it names a file, or a new one in a folder that exists.
func (t *Tool) pathDanger(name string) string {
	if len(name) > 4096 || name == "" || name == "/" {
		return ""
	}
	p := t.server.host.Folder.JudgeFrom(t.server.dir, name)
	parent := filepath.Dir(p.Abs)
	isPath := workspace.Exists(p.Abs) || workspace.Exists(parent) && parent != filepath.Dir(parent) && !strings.ContainsAny(name, " \n")
	isWord := p.Secret && !workspace.Exists(p.Abs) && name[0] != '.' && !strings.Contains(name, "/") // such as process.env
	if !isPath || isWord {
		return ""
	}
	return p.Danger(t.risk != core.RiskRead)
}

// Run implements [core.Tool].
func (t *Tool) Run(ctx context.Context, call core.Invocation) (core.Result, error) {
	s := t.server
	limit := cmp.Or(time.Duration(s.Timeout*float64(time.Second)), defaultCallLimit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it gave no answer within %s", limit))
	defer cancel()
	defer context.AfterFunc(s.meter.tripped, cancel)()
	type answer struct {
		result *mcp.CallToolResult
		err    error
	}
	answered := make(chan answer, 1)
	go func() {
		var a answer
		a.err = core.Contain(func() (err error) {
			a.result, err = s.session.CallTool(ctx, &mcp.CallToolParams{Name: t.remote, Arguments: schema.OrEmpty(call.Arguments)})
			return err
		})
		answered <- a
	}()
	var a answer
	select {
	case a = <-answered:
	case <-ctx.Done():
		a.err = ctx.Err()
	}
	if a.err != nil {
		cause := s.secrets.Redact(cmp.Or(context.Cause(s.meter.tripped), context.Cause(ctx), a.err).Error())
		return core.Result{}, fmt.Errorf("the call to the MCP server %s failed, and %w: %s", s.Name, core.ErrUncertain, cause)
	}
	return t.result(s.secrets.Redact(describe(a.result)), a.result.IsError)
}

// result bounds a server's text. The reason for a failure is the error, unless it needs paging, as only output can be.
func (t *Tool) result(text string, failed bool) (core.Result, error) {
	limit := process.MaxKept
	if t.unpaged {
		limit = maxShown
	}
	output := process.NewOutput(limit)
	_, _ = io.WriteString(output, text)
	result := core.Result{Output: output.String(), Shown: maxShown}
	switch {
	case !failed:
		return result, nil
	case len(text) > maxShown && !t.unpaged:
		return result, errors.New("the tool failed, and its output says why")
	}
	return core.Result{}, errors.New(cmp.Or(result.Output, "the tool failed, and gave no reason"))
}

func describe(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.ImageContent:
			parts = append(parts, fmt.Sprintf("[%s, %d bytes, not shown]", c.MIMEType, len(c.Data)))
		case *mcp.AudioContent:
			parts = append(parts, fmt.Sprintf("[%s, %d bytes, not shown]", c.MIMEType, len(c.Data)))
		case *mcp.ResourceLink:
			parts = append(parts, fmt.Sprintf("[%s](%s)", c.Name, c.URI))
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				parts = append(parts, cmp.Or(c.Resource.Text, "["+c.Resource.URI+", not text]"))
			}
		}
	}
	isText := func(c mcp.Content) bool { _, ok := c.(*mcp.TextContent); return ok }
	if result.StructuredContent != nil && !slices.ContainsFunc(result.Content, isText) {
		structured, _ := json.Marshal(result.StructuredContent) // it came from JSON
		parts = append(parts, string(structured))
	}
	return strings.Join(parts, "\n")
}
