package files

import (
	"fmt"
	"strings"
)

const maxSkippedNames = 10

// skipped is what a search or a listing had to leave out, so that its result does not pass for the whole.
type skipped struct {
	reasons []string
	more    int
}

// add takes an error that names the path.
func (s *skipped) add(reason error) {
	if len(s.reasons) == maxSkippedNames {
		s.more++
		return
	}
	s.reasons = append(s.reasons, reason.Error())
}

func (s *skipped) note() string {
	var note strings.Builder
	for _, reason := range s.reasons {
		note.WriteString("\n[skipped " + reason + "]")
	}
	if s.more > 0 {
		fmt.Fprintf(&note, "\n[skipped %d more]", s.more)
	}
	return note.String()
}
