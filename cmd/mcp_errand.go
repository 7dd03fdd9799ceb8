package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/errand"
	"github.com/hemi/hemi/providers/tools"
)

// maxSessions is how many errands can be gone on with. The oldest gives way.
const maxSessions = 64

// servedErrand is a file that was read once, so that a caller cannot change what it runs.
type servedErrand struct {
	*mcpServer
	file     *tools.ErrandFile
	sessions []errandSession
}

type errandSession struct {
	id string
	*errand.Session
}

type errandCall struct {
	Goal    string            `json:"goal,omitempty"`
	Inputs  map[string]string `json:"inputs,omitempty"`
	Session string            `json:"session,omitempty" jsonschema:"from an earlier reply, to go on with that errand"`
}

type errandReply struct {
	errand.Report
	Session string `json:"session"`
}

func (m *mcpServer) addErrand(ctx context.Context, server *mcp.Server, path string) error {
	file, err := readErrand(ctx, path)
	if err != nil {
		return err
	}
	e := &servedErrand{mcpServer: m, file: file}
	about := " It needs a goal."
	if file.Goal() != "" {
		about = " The default goal is: " + file.Goal()
	}
	if inputs := file.Inputs(); len(inputs) > 0 {
		about += " Its inputs are " + strings.Join(inputs, ", ") + "."
	}
	addTool(ctx, m, server, &mcp.Tool{
		Name: "errand", Description: "Have a decision model carry out the errand, until it is done or in doubt." + about,
	}, func(ctx context.Context, call errandCall) (errandReply, error) { return e.run(ctx, call, true) })
	addTool(ctx, m, server, &mcp.Tool{
		Name: "errand_step", Description: "Take one action of the errand. On the reason max_steps, call again with the session." + about,
	}, func(ctx context.Context, call errandCall) (errandReply, error) { return e.run(ctx, call, false) })
	return nil
}

func (e *servedErrand) run(ctx context.Context, call errandCall, whole bool) (errandReply, error) {
	session, err := e.session(ctx, call)
	if err != nil {
		return errandReply{}, err
	}
	work := session.Step
	if whole {
		work = session.Run
	}
	run, err := e.app.startErrand(ctx, session.Session, work, conversation.Terms{Rules: e.rules})
	if err != nil {
		return errandReply{}, err
	}
	// How it ended, failure included, is in the report.
	record, _ := run.Wait()
	return errandReply{session.Report(record.End), session.id}, nil
}

func (e *servedErrand) session(ctx context.Context, call errandCall) (errandSession, error) {
	if call.Session != "" {
		i := slices.IndexFunc(e.sessions, func(s errandSession) bool { return s.id == call.Session })
		if i < 0 {
			return errandSession{}, fmt.Errorf("there is no session %q; leave it out to begin afresh", call.Session)
		}
		return e.sessions[i], nil
	}
	goal := cmp.Or(strings.TrimSpace(call.Goal), e.file.Goal())
	if goal == "" {
		return errandSession{}, errors.New("give a goal")
	}
	opened, err := e.app.openErrand(ctx, e.file, call.Inputs)
	if err != nil {
		return errandSession{}, err
	}
	session := errandSession{core.NewID(), opened.Begin(goal)}
	e.sessions = append(e.sessions[max(0, len(e.sessions)+1-maxSessions):], session)
	return session, nil
}
