package web

import (
	"net/url"
	"strings"
	"testing"
)

var pageAddress = &url.URL{Scheme: "http", Host: "site.test", Path: "/docs/page"}

var pages = map[string]string{
	"<p>a\n  b<p>c<br>d<hr>e":                                                     "a b\n\nc\nd\n\n---\n\ne",
	"<title>T</title><h2>A<br><i>b</i></h2>":                                      "# T\n\n## A *b*",
	"<title>A</title><h1>A</h1><nav>n</nav><script>s</script><!-- c -->":          "# A",
	"a<b> b </b>c<b></b><h1> </h1>":                                               "a **b** c",
	"10<sup>3</sup> <code>a_b &lt; c</code> <del>old</del>":                       "10^3 `a_b < c` ~~old~~",
	`<a href=x>a</a> <a href=#y>b</a> <a href=javascript:z>c</a><a href=x></a>`:   "[a](http://site.test/docs/x) b c",
	`<base href=/v2/><a href=x><img alt=A src=a.png></a><img src=data:x>`:         "[![A](http://site.test/v2/a.png)](http://site.test/v2/x)",
	"<ul><li>a<ol start=9><li>b<li><p>c<p>d</ol><li><li>e</ul>f":                  "- a\n  9. b\n  10. c\n\n      d\n\n- e\n\nf",
	"<blockquote>a<br>b<ul><li>c</ul></blockquote>d":                              "> a\n> b\n> - c\n\nd",
	"<pre><code class='x language-go'>if a {\n\n\t<b>b</b>\n}\n</code></pre>":     "```go\nif a {\n\n\tb\n}\n```",
	"<ul><li><pre>```</pre></ul>":                                                 "- ``````\n  ```\n  ``````",
	"<table><caption>C<tr><th>a<th>b<tr><td><p>c<p>d<td><tr><td colspan=2>e":      "C\n| a | b |\n|---|---|\n| c d | |\n| e ||",
	"<table><tr><td>menu<td><table><tr><td>a</table></table>":                     "menu\n\n| a |\n|---|",
	"<dl><dt>a<dd>b</dl><div>c</div><div>d</div><svg><title>icon</title></svg>中文": "a\nb\n\nc\nd\n中文",
}

func TestMarkdown(t *testing.T) {
	for page, want := range pages {
		if got, err := markdown(page, pageAddress); got != want || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", page, got, err, want)
		}
	}
}

func TestMarkdownIsBounded(t *testing.T) {
	got, err := markdown(strings.Repeat("<blockquote>", 400)+strings.Repeat("a<br>", 100_000), pageAddress)
	if err != nil || len(got) > maxMarkdown+1000 || !strings.HasSuffix(got, "left out]") {
		t.Errorf("%d bytes, %v", len(got), err)
	}
}

func TestAddressesTooLongToFetchAreLeftOut(t *testing.T) {
	long := "/" + strings.Repeat("a", maxAddress) + "/"
	if got, err := markdown("<base href="+long+"><a href=x>a</a> <a href="+long+">b</a>", pageAddress); got != "[a](http://site.test/docs/x) b" {
		t.Errorf("got %.80q, %v", got, err)
	}
}

func FuzzMarkdown(f *testing.F) {
	for page := range pages {
		f.Add(page)
	}
	f.Fuzz(func(t *testing.T, page string) {
		if got, err := markdown("<p>kept</p>"+page, pageAddress); err == nil && !strings.Contains(got, "kept") {
			t.Errorf("text was lost: %q", got)
		}
	})
}
