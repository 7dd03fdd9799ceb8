package cmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/hemi/hemi/cmd/internal/hook"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/sift"
)

// maxSentRecords bounds the records in one call. A file can hold more.
const maxSentRecords = 10_000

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
			if !yield(sift.Record{Text: s.Blank(text)}, nil) {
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
		return result.Output + "It stopped short: " + m.app.blank(err.Error()), nil
	}
	return result.Output, err
}
