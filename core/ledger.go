package core

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hemi/hemi/core/internal/clip"
	"github.com/hemi/hemi/core/transcript"
)

// Ledger is what must outlast any summary. Plain code takes it from the events, and no model has a hand in it.
type Ledger struct {
	// Words are the user's messages and sign-off notes, oldest first.
	Words []string `json:"words,omitempty"`
	// Rejected are the latest calls that a person turned down.
	Rejected []string `json:"rejected,omitempty"`
	// Unknown are the changes that began, and have not been seen to finish since.
	Unknown []UnknownCall `json:"unknown,omitempty"`
}

const mostRejections = 20

// with returns the ledger with a run's part added.
func (g Ledger) with(run *Record) Ledger {
	g.Words = append(slices.Clip(g.Words), run.Start.Message)
	for _, step := range flatten(run.Steps) {
		if step.Signoff != nil && step.Signoff.Note != "" {
			g.Words = append(g.Words, step.Signoff.Note)
		}
		for _, option := range step.Proposal.Options {
			if step.rejected(option) {
				g.Rejected = append(slices.Clip(g.Rejected), clip.Middle(option.Call(), briefLimit))
			}
		}
		g.Unknown = unknownAfter(g.Unknown, &step)
	}
	g.Rejected = g.Rejected[max(0, len(g.Rejected)-mostRejections):]
	return g
}

// fitWords returns the words in about room bytes, and how many had to give. The
// longest are shortened first. Then the oldest go, but for the very first, which sets the task.
func fitWords(words []string, room int) (kept []string, cut int) {
	const shortestWords = 400
	limit := max(clip.Share(words, room), shortestWords)
	if len(words) > 0 {
		room -= min(len(words[0]), limit)
	}
	for i, text := range slices.Backward(words) {
		if i > 0 {
			room -= min(len(text), limit)
		}
		fits := i == 0 || room >= 0
		if fits {
			kept = append(kept, clip.Middle(text, limit))
		}
		if !fits || len(text) > limit {
			cut++
		}
	}
	slices.Reverse(kept)
	return kept, cut
}

// reminders words the rejections and unknown outcomes for the right.
func (g Ledger) reminders() string {
	list := func(heading string, calls []string) string {
		var text strings.Builder
		for _, call := range calls {
			fmt.Fprintf(&text, "\n- %s", clip.Middle(call, briefLimit))
		}
		if len(calls) == 0 {
			return ""
		}
		return heading + text.String()
	}
	var unknown []string
	for _, call := range g.Unknown {
		unknown = append(unknown, call.Call)
	}
	return transcript.Paragraphs(
		list("The user rejected these calls:", g.Rejected),
		list("These calls were interrupted, and their outcome is unknown. Do not repeat them unasked:", unknown))
}
