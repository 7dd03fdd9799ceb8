package core

import (
	"context"
	"fmt"
	"slices"

	"github.com/hemi/hemi/core/transcript"
)

// RecentRuns is how many earlier runs the left is told of.
const RecentRuns = 8

// Past is what a run inherits from the earlier runs of its conversation.
type Past struct {
	// Conversation is the id for the run's events. One is made up if it is empty.
	Conversation string
	// Runs are the earlier runs, oldest first. They may begin with the latest that
	// has a [Compaction], or with the last [RecentRuns] if that is further back.
	Runs []Record
	// Omitted counts the runs before those, and Load reads one by its position from 0.
	Omitted int
	Load    func(ctx context.Context, position int) (Record, error)
	// Flagged says that this holds of an omitted run, and Unscreened lists the omitted runs of which that does.
	Flagged    bool
	Unscreened []int
	// MovedFrom is the folder that the conversation began in, if the run is in another where no person has approved a change.
	MovedFrom string
	// AddScreen stores a late screening of a step of an earlier run. If it is nil, only the new run knows of it.
	AddScreen func(ctx context.Context, position, step int, screen Screen) error
}

// position is that of the run which inherits this past.
func (p Past) position() int { return p.Omitted + len(p.Runs) }

func (p Past) run(ctx context.Context, position int) (Record, error) {
	switch {
	case position < 0 || position >= p.position() || position < p.Omitted && p.Load == nil:
		return Record{}, fmt.Errorf("the conversation has no run %d", position)
	case position < p.Omitted:
		return p.Load(ctx, position)
	}
	return p.Runs[position-p.Omitted], nil
}

// history is what a conversation's events add up to, as a [Record] is for one run.
type history struct {
	transcript transcript.Transcript
	// declared are the tools that every request lists.
	declared []ToolSpec
	// ledger, recent and previous cover only the runs before the current one.
	ledger   Ledger
	recent   []Exchange
	previous account

	flagged bool
	// unscreened are the positions of the earlier runs that hold unscreened output.
	unscreened []int
}

// newHistory adds up the earlier runs, and the current one so far.
func newHistory(past Past, current *Record) history {
	h := history{flagged: past.Flagged, unscreened: slices.Clone(past.Unscreened)}
	for i := range past.Runs {
		run := account{Record: &past.Runs[i], position: past.Omitted + i}
		h.take(run)
		h.ledger, h.previous = h.ledger.with(run.Record), run
		h.flagged = h.flagged || run.Flagged()
		if run.Unscreened() {
			h.unscreened = append(h.unscreened, run.position)
		}
		if i >= len(past.Runs)-RecentRuns {
			h.recent = append(h.recent, run.exchange())
		}
	}
	if current.begun() && !current.opened {
		h.recount(account{Record: current, position: past.position()})
	}
	for _, entry := range current.entries {
		h.apply(entry, current.Start.Images)
	}
	return h
}

// take adds an earlier run to the transcript.
func (h *history) take(run account) {
	if !run.opened {
		h.recount(run)
	}
	for _, entry := range run.entries {
		h.apply(entry, run.Start.Images)
	}
}

// apply takes in an event of a run whose request has the given images.
func (h *history) apply(event Payload, images []Image) {
	switch event := event.(type) {
	case Message:
		if event.Opens {
			event.Images = slices.Concat(event.Images, images)
		}
		h.transcript = append(h.transcript, event.Message)
	case Declaration:
		if h.declared != nil {
			h.transcript = h.transcript.Rewritten()
		}
		h.declared = event.Tools
	case Compaction:
		h.transcript, h.declared, h.ledger = event.Messages.With(), event.Tools, event.Ledger
	}
}

// opening returns the messages that bring a run's request to the right, after all that is owed on the run before.
func (h *history) opening(request transcript.Message) []transcript.Message {
	last := h.transcript.Last()
	if h.previous.Record == nil {
		return []transcript.Message{request}
	}
	owed := h.previous.owed(last)
	request.Results, request.Images = owed.Results, owed.Images
	request.Preface = transcript.Paragraphs(owed.Preface, h.previous.ending(last), request.Preface)
	if last.Role == transcript.User {
		return []transcript.Message{h.previous.unfinishedReply(), request}
	}
	return []transcript.Message{request}
}
