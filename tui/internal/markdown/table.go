package markdown

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/hemi/hemi/tui/internal/cells"
)

const (
	// A column takes this many cells besides its text: a space on each side, and a rule.
	columnFrame = 3
	// A table breaks no word of up to this many cells.
	longestWholeWord = 16
	// maxStyledCells bounds how many cells' styled texts are kept.
	maxStyledCells = 2048
)

// table draws a heading, its divider and the rows under them. Glamour's own tables drop text when
// they are a little too wide, and the cells of a row that is longer than the heading.
func (r *Renderer) table(source []string, width int) []string {
	dividers := splitRow(source[1], 0)
	rows, columns := make([][]string, 0, len(source)-1), 0
	for i, line := range source {
		if i != 1 {
			row := splitRow(line, len(dividers))
			rows, columns = append(rows, row), max(columns, len(row))
		}
	}
	for i, row := range rows {
		for c, text := range row {
			if row[c] = r.cell(text); i == 0 {
				row[c] = r.theme.Strong.Render(ansi.Strip(row[c]))
			}
		}
		rows[i] = cells.Fill(row, columns)
	}
	widths, fits := columnWidths(rows, width+1-columns*columnFrame)
	if !fits {
		return r.records(rows, width)
	}
	return r.grid(rows, widths, cells.Fill(dividers, columns))
}

// splitRow returns a row's cells. A pipe inside code divides them only if they are no more than expected.
func splitRow(line string, expected int) []string {
	const escapedPipe = "\uFDD2"
	line = strings.ReplaceAll(line, `\|`, escapedPipe)
	row := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for c := 0; c < len(row); c++ {
		for len(row) > expected && c+1 < len(row) && strings.Count(row[c], "`")%2 == 1 {
			row = slices.Replace(row, c, c+2, row[c]+"|"+row[c+1])
		}
		row[c] = strings.TrimSpace(strings.ReplaceAll(row[c], escapedPipe, "|"))
	}
	return row
}

// cell styles a cell's text. It remembers the result, as an open table is drawn again for each frame.
func (r *Renderer) cell(text string) string {
	styled, known := r.styledCells[text]
	if !known {
		if len(r.styledCells) >= maxStyledCells {
			clear(r.styledCells)
		}
		styled = text
		for _, lineBreak := range []string{"<br>", "<br/>", "<br />", "\t"} {
			styled = strings.ReplaceAll(styled, lineBreak, " ")
		}
		styled = r.inline(styled)
		r.styledCells[text] = styled
	}
	return styled
}

// columnWidths shares out room: first enough for each column's words, then evenly to those that would wrap.
func columnWidths(rows [][]string, room int) (widths []int, fits bool) {
	widths, wanted := make([]int, len(rows[0])), make([]int, len(rows[0]))
	for c := range widths {
		for _, row := range rows {
			width := cells.Width(row[c])
			if wanted[c] = max(wanted[c], width); width <= widths[c] {
				continue
			}
			for word := range strings.SplitSeq(ansi.Strip(row[c]), " ") {
				widths[c] = max(widths[c], min(cells.Width(word), longestWholeWord))
			}
		}
		room -= widths[c]
	}
	for ; room > 0; room-- {
		narrowest := -1
		for c, width := range widths {
			if width < wanted[c] && (narrowest < 0 || width < widths[narrowest]) {
				narrowest = c
			}
		}
		if narrowest < 0 {
			break
		}
		widths[narrowest]++
	}
	return widths, room >= 0
}

func (r *Renderer) grid(rows [][]string, widths []int, dividers []string) (lines []string) {
	rule := " " + r.theme.Border.Render("│") + " "
	wrapped, parts := make([][]string, len(widths)), make([]string, len(widths))
	for i, row := range rows {
		height := 0
		for c, text := range row {
			if wrapped[c] = []string{text}; cells.Width(text) > widths[c] {
				wrapped[c] = cells.Wrap(text, widths[c])
			}
			height = max(height, len(wrapped[c]))
		}
		for y := range height {
			for c, cell := range wrapped {
				if parts[c] = cells.Spaces(widths[c]); y < len(cell) {
					parts[c] = align(cell[y], dividers[c], widths[c])
				}
			}
			lines = append(lines, " "+strings.Join(parts, rule))
		}
		if i == 0 {
			for c, width := range widths {
				parts[c] = strings.Repeat("─", width+columnFrame-1)
			}
			lines = append(lines, r.theme.Border.Render(strings.Join(parts, "┼")))
		}
	}
	return lines
}

// align pads text to width, on the sides that the colons of its column's divider ask for.
func align(text, divider string, width int) string {
	spare := width - cells.Width(text)
	before := 0
	if strings.HasSuffix(divider, ":") {
		if before = spare; strings.HasPrefix(divider, ":") {
			before /= 2
		}
	}
	return cells.Spaces(before) + text + cells.Spaces(spare-before)
}

// records draws a table whose columns cannot stand side by side: each cell on a line, after its heading.
func (r *Renderer) records(rows [][]string, width int) (lines []string) {
	headings := rows[0]
	if len(rows) == 1 {
		return cells.Wrap(strings.Join(headings, " · "), width)
	}
	for i, row := range rows[1:] {
		if i > 0 {
			lines = append(lines, r.theme.Border.Render(strings.Repeat("─", width)))
		}
		for c, text := range row {
			if cells.Width(headings[c]) > 0 {
				text = headings[c] + ": " + text
			}
			if text != "" {
				lines = append(lines, cells.Prefix("", "  ", cells.Wrap(text, width-2))...)
			}
		}
	}
	return lines
}
