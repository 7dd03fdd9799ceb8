package web

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxDepth is how far elements nest. Any that are deeper give their content to their parent, but for scripts and styles.
const maxDepth = 256

// parseHTML builds a page's tree from its tokens. It closes what a page may leave open, and keeps all text in
// its order. [html.Parse] also repairs pages as a browser does, and refuses deep ones, for 140 KB of the binary.
func parseHTML(page string) *html.Node {
	doc := &html.Node{Type: html.DocumentNode}
	open := openElements{{Node: doc}}
	tokens := html.NewTokenizer(strings.NewReader(strings.ReplaceAll(page, "\x00", "")))
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
			open.innermost().AppendChild(&html.Node{Type: html.TextNode, Data: token.Data})
		case html.EndTagToken:
			open.close(token.Data)
			if token.Data == "p" || token.Data == "br" { // each parts text even with no start tag
				open.add(token)
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			if !open.start(token) {
				tokens.NextIsNotRawText() // or all that follows <title/> would be its text
			}
		default:
		}
	}
	return doc
}

// openElements run from the document to the innermost.
type openElements []openElement

type openElement struct {
	*html.Node
	kind string
}

func (open *openElements) innermost() *html.Node { return (*open)[len(*open)-1].Node }

func (open *openElements) add(token html.Token) *html.Node {
	parent := open.innermost()
	node := &html.Node{Type: html.ElementNode, Data: token.Data, Attr: token.Attr, Namespace: parent.Namespace}
	if parent.Data == "svg" {
		node.Namespace = parent.Data
	}
	parent.AppendChild(node)
	return node
}

// start adds an element, and reports whether it can have content.
func (open *openElements) start(token html.Token) bool {
	switch token.Data {
	case "font", "span": // they add nothing to the text, and old pages leave hundreds open
		return false
	case "li", "dt", "dd", "td", "th", "a", "button", "h1", "h2", "h3", "h4", "h5", "h6":
		open.close(token.Data) // each ends the last of its kind
	case "tr":
		open.close("tr")
		open.close("caption")
	case "p":
		if open.innermost().Data == "p" {
			open.close("p")
		}
	}
	node := open.add(token)
	switch token.Data {
	case "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr":
		return false
	}
	// Browsers take what follows <script/> for its content, except in a drawing.
	isCode := isElement(node, "script", "style")
	if token.Type == html.SelfClosingTagToken && !isCode {
		return false
	}
	if len(*open) < maxDepth || isCode {
		*open = append(*open, openElement{node, kindOf(token.Data)})
	}
	return true
}

// close ends the nearest element of a kind and all within it, unless that is outside the present table or list.
// A paragraph or a mark of style cannot end a list or a block of code, which it leaves open.
func (open *openElements) close(name string) {
	kind, end := kindOf(name), len(*open)
	isWeak := slices.Contains([]string{"p", "a", "b", "strong", "i", "em", "code", "tt", "u", "small"}, kind)
	for i, element := range slices.Backward(*open) {
		switch element.kind {
		case kind:
			*open = slices.Delete(*open, i, end)
			return
		case "table":
			return
		case "ul", "ol", "dl", "pre":
			if kind == "li" && (element.kind == "ul" || element.kind == "ol") || kind == "dt" && element.kind == "dl" {
				return
			}
			if isWeak {
				end = i
			}
		}
	}
}

func kindOf(name string) string {
	switch name {
	case "h2", "h3", "h4", "h5", "h6":
		return "h1"
	case "dd":
		return "dt"
	case "th":
		return "td"
	}
	return name
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func isElement(n *html.Node, names ...string) bool {
	return n.Type == html.ElementNode && n.Namespace == "" && slices.Contains(names, n.Data)
}

func firstOf(root *html.Node, names ...string) *html.Node {
	for n := range root.Descendants() {
		if isElement(n, names...) {
			return n
		}
	}
	return nil
}

// textOf keeps white space as it is.
func textOf(root *html.Node) string {
	var text strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		} else if isElement(n, "br") {
			text.WriteByte('\n')
		}
	}
	return text.String()
}
