package web

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// maxMarkdown bounds a page's text, which indents and whole addresses can make far longer than its HTML.
const maxMarkdown = 4 * maxBody

// How many line ends part two pieces of text.
const (
	newLine      = 1
	newParagraph = 2
)

// markdown gives a page's content without its furniture. It is for a model to read, so nothing in it is escaped.
func markdown(page string, from *url.URL) string {
	doc := parseHTML(page)
	s := sheet{base: from}
	if base := firstOf(doc, "base"); base != nil {
		if u, err := from.Parse(attribute(base, "href")); err == nil && len(u.String()) <= maxAddress {
			s.base = u
		}
	}
	s.children(doc)
	text := s.out.String()
	if len(text) > maxMarkdown {
		text += "\n[the rest of the page was left out]"
	}
	if node := firstOf(doc, "title"); node != nil {
		if title := strings.Join(strings.Fields(textOf(node)), " "); !strings.Contains(text, title) {
			return "# " + title + "\n\n" + text
		}
	}
	return text
}

// A sheet is Markdown being written. Whatever only parts or opens text is held
// back until some text comes, so that an empty element leaves no trace.
type sheet struct {
	out  strings.Builder
	base *url.URL
	// resolved counts the bytes of the base that were read, which each address does again.
	resolved int

	indent string // starts each line
	inline bool   // the text must stay on this line

	lineEnds int
	space    bool
	bullet   string // takes the place of the indent's end
	opening  string
}

func (s *sheet) write(text string) {
	if text == "" || s.out.Len() > maxMarkdown {
		return
	}
	switch {
	case s.out.Len() == 0 || s.lineEnds > 0:
		if s.out.Len() > 0 {
			s.out.WriteString(strings.Repeat("\n", s.lineEnds))
		}
		s.out.WriteString(s.indent[:len(s.indent)-len(s.bullet)] + s.bullet)
	case s.space:
		s.out.WriteByte(' ')
	}
	s.out.WriteString(s.opening + text)
	s.lineEnds, s.space, s.bullet, s.opening = 0, false, "", ""
}

func (s *sheet) part(lineEnds int) {
	switch {
	case s.inline:
		s.space = true
	case s.bullet == "":
		s.lineEnds = max(s.lineEnds, lineEnds)
	}
}

func (s *sheet) words(text string) {
	s.space = s.space || text != strings.TrimLeftFunc(text, unicode.IsSpace)
	s.write(strings.Join(strings.Fields(text), " "))
	s.space = s.space || text != strings.TrimRightFunc(text, unicode.IsSpace)
}

func (s *sheet) children(n *html.Node) {
	for child := n.FirstChild; child != nil && s.out.Len() <= maxMarkdown; child = child.NextSibling {
		switch child.Type {
		case html.TextNode:
			s.words(child.Data)
		case html.ElementNode:
			s.element(child)
		default:
		}
	}
}

func (s *sheet) element(n *html.Node) {
	switch n.Data {
	case "title", "script", "style", "noscript", "template", "iframe", "nav", "svg", "select", "button", "textarea":
	case "br":
		s.part(newLine)
	case "strong", "b":
		s.between("**", n, "**")
	case "em", "i":
		s.between("*", n, "*")
	case "del", "s":
		s.between("~~", n, "~~")
	case "sup":
		s.between("^", n, "")
	case "code", "kbd", "samp":
		s.between("`", n, "`")
	case "a":
		if address := s.address(n, "href"); address != "" {
			s.between("[", n, "]("+address+")")
		} else {
			s.children(n)
		}
	case "img":
		if address := s.address(n, "src"); address != "" {
			s.words("![" + attribute(n, "alt") + "](" + address + ")")
		}
	case "div", "dt", "dd", "li", "tr", "td", "th", "caption", "summary", "figcaption", "center", "legend":
		s.part(newLine)
		s.children(n)
		s.part(newLine)
	case "p", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "pre", "blockquote", "ul", "ol", "dl", "table",
		"main", "article", "section", "header", "footer", "aside", "figure", "details", "form", "address":
		gap := newParagraph
		if s.indent != "" && (n.Data == "ul" || n.Data == "ol") {
			gap = newLine
		}
		s.part(gap)
		s.block(n)
		s.part(gap)
	default:
		s.children(n)
	}
}

func (s *sheet) block(n *html.Node) {
	switch name := n.Data; {
	case s.inline:
		s.children(n)
	case name == "hr":
		s.write("---")
	case len(name) == 2 && name[0] == 'h':
		s.inline = true
		s.between(strings.Repeat("#", int(name[1]-'0'))+" ", n, "")
		s.inline = false
	case name == "pre":
		s.code(n)
	case name == "blockquote":
		s.indented(n, "> ", "> ")
	case name == "ul" || name == "ol":
		s.list(n)
	case name == "table" && isGrid(n) && firstOf(n, "table", "pre") == nil: // any other lays out the page
		s.table(n)
	default:
		s.children(n)
	}
}

// between puts an element's text, if it has any, between two marks.
func (s *sheet) between(opening string, n *html.Node, closing string) {
	held, length := s.opening, s.out.Len()
	s.opening += opening
	if s.children(n); s.out.Len() == length {
		s.opening = held
	} else {
		s.out.WriteString(closing)
	}
}

// indented starts an element's first line with the bullet, and its others with the indent, which is as long.
func (s *sheet) indented(n *html.Node, bullet, indent string) {
	outer, held, length := s.indent, s.bullet, s.out.Len()
	s.indent, s.bullet = outer+indent, held+bullet
	s.children(n)
	if s.indent = outer; s.out.Len() == length {
		s.bullet = held
	}
}

func (s *sheet) list(n *html.Node) {
	number, err := strconv.Atoi(attribute(n, "start"))
	if err != nil {
		number = 1
	}
	for item := n.FirstChild; item != nil; item = item.NextSibling {
		switch {
		case item.Type == html.TextNode:
			s.words(item.Data)
		case item.Type != html.ElementNode:
		case item.Data != "li":
			s.element(item)
		default:
			bullet := "- "
			if n.Data == "ol" {
				bullet, number = strconv.Itoa(number)+". ", number+1
			}
			s.part(newLine)
			s.indented(item, bullet, strings.Repeat(" ", len(bullet)))
		}
	}
}

func (s *sheet) code(n *html.Node) {
	text := strings.Trim(textOf(n), "\r\n")
	_, language, _ := strings.Cut(attribute(cmp.Or(firstOf(n, "code"), n), "class"), "language-")
	language, _, _ = strings.Cut(language, " ")
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	s.write(fence + language)
	for line := range strings.SplitSeq(text+"\n"+fence, "\n") {
		s.lineEnds++
		s.write(line)
	}
}

// isGrid reports whether all that a table or a part of one shows is in its caption, and in cells within rows.
func isGrid(n *html.Node) bool {
	for child := range n.ChildNodes() {
		switch {
		case child.Type == html.TextNode && strings.TrimSpace(child.Data) == "":
		case n.Data == "tr" && isElement(child, "td", "th"):
		case n.Data != "tr" && isElement(child, "caption", "col"):
		case n.Data != "tr" && isElement(child, "thead", "tbody", "tfoot", "colgroup", "tr") && isGrid(child):
		default:
			return false
		}
	}
	return true
}

func (s *sheet) table(n *html.Node) {
	first := true
	for row := range n.Descendants() {
		if isElement(row, "caption") {
			s.element(row)
		}
		if !isElement(row, "tr") {
			continue
		}
		s.part(newLine)
		s.write("|")
		rule := []byte("|")
		for cell := row.FirstChild; cell != nil; cell = cell.NextSibling {
			if isElement(cell, "td", "th") {
				span, _ := strconv.Atoi(attribute(cell, "colspan"))
				span = min(max(span, 1), 32)
				s.inline, s.space = true, true
				s.children(cell)
				s.inline, s.space = false, true
				s.write(strings.Repeat("|", span))
				rule = append(rule, strings.Repeat("---|", span)...)
			}
		}
		if first {
			s.part(newLine)
			s.write(string(rule))
		}
		first = false
	}
}

// address is the whole of the one in an attribute, or "" if it leads to no other page that could be fetched,
// or if the page has too many.
func (s *sheet) address(n *html.Node, key string) string {
	ref := strings.TrimSpace(attribute(n, key))
	if ref == "" || ref[0] == '#' || len(ref) > maxAddress {
		return ""
	}
	if s.resolved += len(s.base.Path); s.resolved > maxMarkdown {
		return ""
	}
	u, err := s.base.Parse(ref)
	if err != nil || u.Scheme == "data" || u.Scheme == "javascript" {
		return ""
	}
	return u.String()
}
