package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Tool is a real action that the right can propose.
type Tool interface {
	Spec() ToolSpec
	// Assess validates the arguments and grades the call, changing nothing. Its
	// error goes back to the right without passing the gate, so it should say what
	// would work, and must quote nothing from outside: see [Assessment.Failure].
	//
	// It is called again just before Run, and the call does not run unless the
	// risk, subjects and fingerprint are still what the gate saw.
	Assess(ctx context.Context, arguments json.RawMessage) (Assessment, error)
	// Run carries the call out. An error is a result for the right, as is any output beside it.
	Run(ctx context.Context, call Invocation) (Result, error)
}

// ToolSpec is what the right is told of a tool.
type ToolSpec struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON schema of the arguments.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Server names the MCP server that offers the tool. Such tools may come and go in mid-conversation.
	Server string `json:"server,omitempty"`
	// Aliases are other names that the right may call it by. No other tool may have them.
	Aliases []string `json:"-"`
	// Concurrent lets calls that only read run beside each other. Such a call gets no [Driver].
	Concurrent bool `json:"-"`
}

// Toolbox is a set of tools that may change while a run goes on.
type Toolbox interface {
	// Specs lists the tools that are ready, in a stable order, without waiting.
	Specs() []ToolSpec
	// Find returns the named tool. It may wait for one that is starting.
	Find(ctx context.Context, name string) (Tool, error)
}

// Tools is a fixed [Toolbox].
type Tools []Tool

// Specs implements [Toolbox].
func (tools Tools) Specs() []ToolSpec {
	specs := make([]ToolSpec, len(tools))
	for i, tool := range tools {
		specs[i] = tool.Spec()
	}
	return specs
}

// Find implements [Toolbox].
func (tools Tools) Find(_ context.Context, name string) (Tool, error) {
	for _, tool := range tools {
		if tool.Spec().Name == name {
			return tool, nil
		}
	}
	return nil, fmt.Errorf("there is no tool named %q", name)
}

// Risk is what a call could do. The gate takes an unknown value as destructive.
type Risk string

// The risks, least first.
const (
	RiskRead        Risk = "read"     // only reads this machine
	RiskWebRead     Risk = "web_read" // only reads the web, at an address that cannot carry data out
	RiskWrite       Risk = "write"
	RiskDestructive Risk = "destructive"
)

// Assessment is what plain code knows of a call before it runs.
type Assessment struct {
	Risk Risk `json:"risk"`
	// Why explains the risk in a clause, such as "rm deletes files".
	Why string `json:"why,omitempty"`
	// Summary is the whole call as a person would write it: the shell line, the
	// resolved path, the address. A rule with this very pattern names the call
	// exactly (see [ExactRule]). A tool with no Summary is named exactly by its bare name.
	Summary string `json:"summary,omitempty"`
	// Subjects are the parts that rules' patterns match. A call is denied if any
	// of them is, and allowed only if all are.
	Subjects []Subject `json:"subjects,omitempty"`
	// ToolAliases are other names by which rules know the tool. No other tool may have them.
	ToolAliases []string `json:"tool_aliases,omitempty"`
	// Unconfined marks a command that could not be sandboxed here, and so never
	// runs on the left's word alone.
	Unconfined bool `json:"unconfined,omitempty"`
	// Preview is a unified diff of what would change.
	Preview string `json:"preview,omitempty"`
	// Fingerprint stands for the state that the call depends on, such as the file to be replaced.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Replaces is what the call would overwrite as a whole. Unless the right has seen all of it, only a person can allow that.
	Replaces Version `json:"replaces,omitzero"`
	// Grants are the allow rules that together cover this kind of call, for a person to accept.
	Grants []Rule `json:"grants,omitempty"`
	// Failure is set if the call is well formed, and yet bound to fail as things stand.
	Failure *Failure `json:"-"`
}

// Failure is why a call cannot work. It goes back to the right, and no person is asked.
type Failure struct {
	// Problem is the tool's own words.
	Problem string
	// Excerpt is outside text that shows what would work, such as the nearest lines of a file.
	Excerpt string
	// Reads are what the problem and the excerpt give away. If a rule restricts any
	// of them, the call is gated like any other, and fails when it runs.
	Reads []Subject
}

// Subject is one part of a call: a command in a shell line, a path, an address.
type Subject struct {
	Text string `json:"text"`
	// Aliases are other spellings, such as a command without its folder or a path
	// before links were resolved. They can deny or confirm a call, and never allow it.
	Aliases []string `json:"aliases,omitempty"`
	// Path makes * in a pattern stop at a slash, while ** does not.
	Path bool `json:"path,omitempty"`
	// Tool, if set, is the tool whose patterns judge this subject in place of the
	// caller's: a shell redirection is a path for write_file.
	Tool string `json:"tool,omitempty"`
	// Incidental marks a subject that can be denied but needs no allow rule,
	// such as a file that an allowed command reads.
	Incidental bool `json:"incidental,omitempty"`
	// Unknown marks text that is only settled when the call runs. No wildcard
	// allows it, and where a deny or confirm rule might match it, a person is asked.
	Unknown bool `json:"unknown,omitempty"`
	// Tree marks a folder in which the call may reach any file.
	// Where a deny or confirm rule could match one, a person is asked.
	Tree bool `json:"tree,omitempty"`
}

// Warrant is the ground on which a call runs.
type Warrant string

// The warrants.
const (
	WarrantRead   Warrant = "read"    // it only reads
	WarrantNoTool Warrant = "no_tool" // it goes to Harness.Act
	WarrantRule   Warrant = "rule"    // an allow rule covers it
	WarrantPolicy Warrant = "policy"  // the left's word alone, so a command must be sandboxed
	WarrantPerson Warrant = "person"
)

// Invocation is a call that has passed the gate.
type Invocation struct {
	Conversation, Run string
	Arguments         json.RawMessage
	// Assessment is the one that the gate saw.
	Assessment Assessment
	Warrant    Warrant
	// Live shows output while the call runs. The harness always sets it, and it
	// is safe for concurrent use.
	Live io.Writer
	// Room is how many bytes of output the right is shown at once, or 0 if that is not known.
	Room int
	// Left is the run's own, for a tool that hands work down to it, and may be
	// nil. Report what that costs with [Spend].
	Left Left
	// Thresholds are the ones to hold that left to.
	Thresholds Thresholds
	// Restricted reports whether a deny or confirm rule holds for something that the
	// call only comes upon as it runs, such as a redirect. The harness always sets it.
	Restricted func(Subject) bool
	// Driver lets the tool take steps of its own, each through the run's gate.
	// It is nil in a call that a driver made.
	Driver *Driver
}

// ErrUncertain is wrapped by a tool's error when the call began and was not seen
// to finish. Such a call is never repeated without a person.
var ErrUncertain = errors.New("may or may not have taken effect")

// Result is what a tool gives back.
type Result struct {
	Output string
	// Shown, if set, is how many bytes of a long output the right is shown, from
	// its start and end. It can page through the rest, up to [MaxOutputBytes].
	Shown int
	// Images are pictures that go to the right with the output.
	Images []Image
	// Seen is what the output shows. It counts only if the output reaches the right uncut, and with nothing more blanked.
	Seen []Sight
	// Trusted marks output that the tool wrote itself, such as "wrote 3 lines".
	// All other output, and the error beside it, is screened for instructions.
	Trusted bool
	// Blocked says that the sandbox was in the way. If the right proposes the
	// call again it goes to a person, who can let it run outside.
	Blocked bool
}
