package runlog

import (
	"fmt"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/tui/safetext"
)

// Request describes a sign-off for a person to answer. It shows every call
// whole, with invisible characters as marks.
func Request(request core.Request) string {
	var text strings.Builder
	add := func(indent, lines string) {
		for line := range strings.Lines(lines) {
			text.WriteString(indent + safetext.Reveal(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	add("", fmt.Sprintf("\nSign-off %s is waiting for a person. This step has not been carried out.", request.ID))
	for _, reason := range request.Verdict.Reasons {
		add("  - ", reason)
	}
	for _, option := range request.Step.Proposal.Options {
		add("", "\n")
		add("  ", option.ID+either(option.ID == request.Verdict.Option, " (recommended)", ""))
		add("    ", option.Description)
		if option.Tool == "" {
			add("    ", either(len(option.Arguments) > 0, option.Call()+" ", "")+"(simulated)")
			continue
		}
		add("    ", fmt.Sprintf("%s (%s, in %s)", option.Call(), option.Assessment.Risk, request.Verdict.Folder))
		add("    | ", option.Assessment.Preview)
	}
	if request.Behind > 0 {
		add("", "\nWaiting behind it: "+count(request.Behind, "more call")+". A rejection skips those that change anything.")
	}
	return text.String()
}
