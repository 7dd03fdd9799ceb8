package web

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxDepth is how far elements nest. Any that are deeper give their content to their parent.
const maxDepth = 256

// parseHTML builds a page's tree from its tokens. It closes what a page may leave open, and keeps all text in
// its order. [html.Parse] also repairs pages as a browser does, and refuses deep ones, for 140 KB of the binary.
func parseHTML(page string) *html.Node {
	open := openElements{{Type: html.DocumentNode}}
	tokens := html.NewTokenizer(strings.NewReader(strings.ReplaceAll(page, "\x00", "")))
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); token.Type {
		case html.TextToken:
			open[len(open)-1].AppendChild(&html.Node{Type: html.TextNode, Data: token.Data})
		case html.EndTagToken:
			open.close(token.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			open.start(token)
		default:
		}
	}
	return open[0]
}

// openElements run from the document to the innermost.
type openElements []*html.Node

func (open *openElements) start(token html.Token) {
	switch token.Data {
	case "li", "dt", "dd", "tr", "td", "th", "a", "button", "h1", "h2", "h3", "h4", "h5", "h6":
		open.close(token.Data) // each ends the last of its kind
	}
	if token.Data == "p" && (*open)[len(*open)-1].Data == "p" {
		open.close("p")
	}
	if token.Data == "tr" {
		open.close("caption")
	}
	parent := (*open)[len(*open)-1]
	node := &html.Node{Type: html.ElementNode, Data: token.Data, Attr: token.Attr, Namespace: parent.Namespace}
	if parent.Data == "svg" {
		node.Namespace = parent.Data
	}
	parent.AppendChild(node)
	void := []string{"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
	// The tokenizer takes what follows <script/> for its content, as browsers do.
	closed := token.Type == html.SelfClosingTagToken && token.Data != "script" && token.Data != "style"
	if !closed && !slices.Contains(void, token.Data) && len(*open) < maxDepth {
		*open = append(*open, node)
	}
}

// close ends the nearest element of a kind and all within it, unless that is outside the present table or list.
func (open *openElements) close(name string) {
	kind := kindOf(name)
	for i, node := range slices.Backward(*open) {
		switch inner := kindOf(node.Data); {
		case inner == kind:
			*open = (*open)[:i]
			return
		case inner == "table", kind == "li" && (inner == "ul" || inner == "ol"), kind == "dt" && inner == "dl":
			return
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
