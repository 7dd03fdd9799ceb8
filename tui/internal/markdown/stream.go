// Package markdown draws an answer as it streams, at a cost that does not grow with its length.
//
// Text is read a line at a time. What is finished is drawn once and kept, and only the open end is
// drawn again. Glamour styles inline Markdown; the frame around it (lists, quotes, tables,
// fences) is drawn here, because that is what lets a long list or fence be cut into small pieces.
package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxPiece is the most bytes of one line that are drawn together.
const maxPiece = 2048

// Stream is one Markdown text, drawn at one width.
type Stream struct {
	page   page
	unread string // text after the last finished piece
}

// Stream starts an empty text. Each line is at most width cells, and begins with the margin.
func (r *Renderer) Stream(width int, margin string) *Stream {
	return &Stream{page: page{renderer: r, width: width, margin: margin}}
}

// Render draws a whole text.
func (r *Renderer) Render(text string, width int) []string {
	s := r.Stream(width, "")
	s.Write(text)
	return s.Lines()
}

// Write adds text. How the text is split between calls makes no difference to the lines.
func (s *Stream) Write(text string) {
	s.unread += text
	for {
		head := s.unread[:min(len(s.unread), maxPiece)]
		if end := strings.IndexByte(head, '\n'); end >= 0 {
			s.page.add(head[:end], true)
			s.unread = s.unread[end+1:]
			continue
		}
		if len(s.unread) <= maxPiece {
			return
		}
		end := cutPoint(s.unread)
		s.page.add(head[:end], false)
		s.unread = s.unread[end:]
	}
}

// Lines returns the text so far. The slice is valid until the next call of Write or Lines.
func (s *Stream) Lines() []string {
	// The open end is drawn on a copy, which may write past the end of the page's lines.
	s.page.lines = slices.Grow(s.page.lines, 256)
	draft := s.page
	draft.lists, draft.held = slices.Clone(draft.lists), slices.Clone(draft.held)
	if !onlyMarkup(s.unread) {
		draft.add(s.unread, true)
	}
	draft.finish()
	return draft.lines
}

// onlyMarkup reports whether an unfinished line is so far only the start of a fence, heading or
// bullet, which would flicker if it were drawn as text.
func onlyMarkup(line string) bool {
	return len(strings.TrimSpace(line)) < 3 && strings.Trim(line, " `#") == ""
}

// cutPoint finds where to cut an overlong line: at the last space outside any span, if there is one.
func cutPoint(line string) int {
	best, inCode, inStrong, brackets := 0, false, false, 0
	for i := range maxPiece {
		switch c := line[i]; {
		case c == '`':
			inCode = !inCode
		case inCode:
		case c == '*' && line[i+1] == '*':
			inStrong = !inStrong
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(brackets-1, 0)
		case c == ' ' && !inStrong && brackets == 0:
			best = i
		}
	}
	if best >= maxPiece/2 {
		return best
	}
	end := maxPiece
	for end > maxPiece-utf8.UTFMax && !utf8.RuneStart(line[end]) {
		end--
	}
	return end
}
