package markdown

import (
	"strings"

	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/safetext"
)

const (
	// Code is coloured in batches. One ends where a declaration begins, so that comments and
	// strings stay whole, or else at the upper limit.
	minCodeBatch, maxCodeBatch = 4, 32
	// A longer table starts again under its heading.
	maxTableRows = 40
	// Nesting never squeezes text below this many cells.
	minTextWidth = 12
)

// page is the lines drawn so far, and the blocks that are still open.
type page struct {
	renderer *Renderer
	width    int
	margin   string
	lines    []string

	quotes   int      // depth of block quotes
	lists    []level  // open list items, outermost first
	marker   string   // the bullet that the next line starts with
	fence    fence    // the open fence, if its length is not zero
	held     []string // code lines or table rows that are not drawn yet
	lastLine string   // the end of a line of prose that may go on
	midLine  bool     // the last piece did not end its line
	gap      bool     // a blank line is owed before the next
}

// level is a list item: where its text starts in the source, and how wide its bullet is drawn.
type level struct{ column, width int }

func (p *page) add(piece string, endsLine bool) {
	piece = safetext.Strip(piece)
	continues := p.midLine
	p.midLine = !endsLine
	switch {
	case p.fence.length > 0:
		p.addCode(piece)
	case continues && len(p.held) > 0 && len(p.held[len(p.held)-1]) < 4*maxPiece:
		p.held[len(p.held)-1] += piece
	case continues:
		p.flushTable()
		text := strings.TrimLeft(piece, " ")
		p.addProse(p.lastLine + piece[:len(piece)-len(text)] + p.renderer.inline(text))
	default:
		p.addLine(strings.ReplaceAll(piece, "\t", "    "))
	}
}

func (p *page) addLine(line string) {
	quotes, line := cutQuotes(line)
	text := strings.TrimSpace(line)
	if quotes == p.quotes && p.holdRow(text) {
		return
	}
	p.flushTable()
	if text == "" {
		p.quotes, p.gap = quotes, true
		return
	}
	if quotes != p.quotes {
		p.payGap()
		p.quotes = quotes
	}
	indent := len(line) - len(strings.TrimLeft(line, " "))
	for len(p.lists) > 0 && indent < p.lists[len(p.lists)-1].column {
		p.lists = p.lists[:len(p.lists)-1]
	}
	theme := p.renderer.theme
	if isRule(text) {
		p.emit(theme.Border.Render(strings.Repeat("─", p.room())))
		return
	}
	if bullet, rest, ok := cutBullet(text, len(p.lists)); ok {
		p.marker = theme.Accent.Render(bullet) + " "
		// Models nest by two spaces even under "1.", so any deeper line belongs to the item.
		p.lists = append(p.lists, level{column: indent + 2, width: cells.Width(p.marker)})
		indent, text = indent+len(text)-len(rest), rest
	}
	if f, ok := openFence(text, indent); ok {
		p.fence = f
		p.emit(p.renderer.codeEdge(f.label, p.room()))
	} else if depth, title, ok := cutHeading(text); ok {
		p.gap = true
		p.addProse(p.renderer.heading(title, depth))
	} else if len(p.lists) == 0 && indent >= 4 {
		p.emit(cells.Break(line, p.room())...)
	} else if !p.holdRow(text) {
		p.addProse(p.renderer.inline(text))
	}
}

func (p *page) addProse(styled string) {
	lines := cells.Wrap(styled, p.room())
	p.lastLine = ""
	if p.midLine {
		lines, p.lastLine = lines[:len(lines)-1], lines[len(lines)-1]
	}
	p.emit(lines...)
}

func (p *page) addCode(line string) {
	for range p.quotes {
		line = strings.TrimPrefix(strings.TrimPrefix(strings.TrimLeft(line, " "), ">"), " ")
	}
	if p.fence.closedBy(line) {
		p.closeFence()
		return
	}
	line = p.fence.dedent(line)
	n := len(p.held)
	declaration := n >= minCodeBatch && p.held[n-1] == "" && line != "" && line[0] != ' ' && line[0] != '\t'
	if declaration || n >= maxCodeBatch || n > 0 && len(p.held[n-1]) >= maxPiece/2 {
		p.flushCode()
	}
	p.held = append(p.held, line)
}

func (p *page) flushCode() {
	p.emit(p.renderer.code(p.held, p.fence.language, p.room())...)
	p.held = nil
}

func (p *page) closeFence() {
	p.flushCode()
	p.emit(p.renderer.codeEdge("", p.room()))
	p.fence = fence{}
}

// holdRow keeps a line that may be part of a table, and reports whether it did.
func (p *page) holdRow(text string) bool {
	if !strings.Contains(text, "|") || len(p.held) == 1 && !isTableDivider(text) {
		return false
	}
	if len(p.held) == 0 && !mayHeadTable(text) {
		return false
	}
	if len(p.held) >= maxTableRows+2 {
		heading := p.held[:2:2]
		p.flushTable()
		p.held, p.gap = heading, true
	}
	p.held = append(p.held, text)
	return true
}

func (p *page) flushTable() {
	switch len(p.held) {
	case 0:
	case 1:
		p.emit(cells.Wrap(p.renderer.inline(p.held[0]), p.room())...)
	default:
		p.emit(p.renderer.table(p.held, p.room())...)
	}
	p.held = nil
}

// finish draws whatever is still open, as if the text ended here.
func (p *page) finish() {
	if p.fence.length > 0 {
		p.closeFence()
	}
	p.flushTable()
	if p.midLine && p.lastLine != "" {
		p.emit(p.lastLine)
	}
}

// frame is what stands before each line: the margin, quote bars and the indent of open lists.
func (p *page) frame(marker string) string {
	room := p.width - cells.Width(p.margin) - minTextWidth
	quotes := max(min(p.quotes, room/4), 0)
	indent := 0
	for _, l := range p.lists {
		indent += l.width
	}
	indent = max(min(indent, room-2*quotes), 0)
	frame := p.margin
	if quotes > 0 {
		frame += p.renderer.theme.Border.Render(strings.Repeat("▎ ", quotes))
	}
	if width := cells.Width(marker); width <= indent {
		return frame + cells.Spaces(indent-width) + marker
	}
	return frame + cells.Spaces(indent)
}

func (p *page) room() int { return max(p.width-cells.Width(p.frame("")), 1) }

func (p *page) payGap() {
	if p.gap && len(p.lines) > 0 {
		p.lines = append(p.lines, strings.TrimRight(p.frame(""), " "))
	}
	p.gap = false
}

func (p *page) emit(lines ...string) {
	if len(lines) == 0 {
		return
	}
	p.payGap()
	if p.marker != "" && p.frame(p.marker) == p.frame("") { // the indent has no room for it
		lines = append(cells.Break(p.marker, p.room()), lines...)
	}
	p.lines = append(p.lines, cells.Prefix(p.frame(p.marker), p.frame(""), lines)...)
	p.marker = ""
}
