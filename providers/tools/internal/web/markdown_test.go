package web

import (
	"net/url"
	"strings"
	"testing"
)

var pageAddress = &url.URL{Scheme: "http", Host: "site.test", Path: "/docs/page"}

var pages = map[string]string{
	"<head><title>T</title><meta charset=x><body><h1>a</h2>b</div></b>c<script src=x />d</script>e": "# T\n\n# a\n\nbce",
	"<table>a<td>b<tr><form><td>c</table>d":                                                         "a\nb\n\nc\n\nd",
	"<p>a<nav><p>menu</nav><ul><li><p>b<li>c</ul>":                                                  "a\n\n- b\n\n- c",
	"<div><table><thead><tr><th>a</div>b<tbody><tr><td>c</table><pre>\r\nd\r\n</pre>":               "| ab |\n|---|\n| c |\n\n```\nd\n```",
	"<p>a\n  b<p>c<br>d<hr>e":                                                                       "a b\n\nc\nd\n\n---\n\ne",
	"<title>T</title><h2>A<br><i>b</i></h2>":                                                        "# T\n\n## A *b*",
	"<title>A</title><h1>A</h1><nav>n</nav><script>s</script><!-- c -->":                            "# A",
	"a<b> b </b>c<b></b><h1> </h1>":                                                                 "a **b** c",
	"10<sup>3</sup> <code>a_b &lt; c</code> <del>old</del>":                                         "10^3 `a_b < c` ~~old~~",
	`<a href=x>a</a> <a href=#y>b</a> <a href=javascript:z>c</a><a href=x></a>`:                     "[a](http://site.test/docs/x) b c",
	`<base href=/v2/><a href=x><img alt=A src=a.png></a><img src=data:x>`:                           "[![A](http://site.test/v2/a.png)](http://site.test/v2/x)",
	"<ul><li>a<ol start=9><li>b<li><p>c<p>d</ol><li><li>e</ul>f":                                    "- a\n  9. b\n  10. c\n\n      d\n\n- e\n\nf",
	"<blockquote>a<br>b<ul><li>c</ul></blockquote>d":                                                "> a\n> b\n> - c\n\nd",
	"<pre><code class='x language-go'>if a {\n\n\t<b>b</b>\n}\n</code></pre>":                       "```go\nif a {\n\n\tb\n}\n```",
	"<ul><li><pre>```</pre></ul>":                                                                   "- ``````\n  ```\n  ``````",
	"<table><caption>C<tr><th>a<th>b<tr><td><p>c<p>d<td><tr><td colspan=2>e":                        "C\n| a | b |\n|---|---|\n| c d | |\n| e ||",
	"<table><tr><td>menu<td><table><tr><td>a</table></table>":                                       "menu\n\n| a |\n|---|",
	"<dl><dt>a<dd>b</dl><div>c</div><div>d</div><svg><title>icon</title></svg>中文":                   "a\nb\n\nc\nd\n中文",
}

func TestMarkdown(t *testing.T) {
	for page, want := range pages {
		if got := markdown(page, pageAddress); got != want {
			t.Errorf("%s\n got %q\nwant %q", page, got, want)
		}
	}
}

func TestASlipDoesNotSpoilWhatFollows(t *testing.T) {
	for page, want := range map[string]string{
		"<svg><title/><path/></svg><p>a<p>b":                     "a\n\nb",
		"<svg><defs><style/></defs><script href=x /></svg>a":     "a",
		"a<iframe src=x /><p>b":                                  "a\n\nb",
		"<a name=x><pre>a\n <a href=y>b</a>\n c</pre>":           "```\na\n b\n c\n```",
		"<font><pre>a</font>\n b</pre>":                          "```\na\n b\n```",
		"<p>a<ul><li>b</p><li>c</ul>":                            "a\n\n- b\n\n- c",
		"a</p>b</br>c<center>d</center>e":                        "a\n\nb\nc\nd\ne",
		strings.Repeat("<p><font>", 300) + "<script>a</script>b": "b",
	} {
		if got := markdown(page, pageAddress); got != want {
			t.Errorf("%.80s\n got %q\nwant %q", page, got, want)
		}
	}
}

func TestResolvingAddressesIsBounded(t *testing.T) {
	const length = maxAddress / 2
	page := "<base href=/" + strings.Repeat("a", length) + ">" + strings.Repeat("<a href=x></a>", maxMarkdown/length) + "<a href=x>last</a>"
	if got := markdown(page, pageAddress); got != "last" {
		t.Errorf("got %.80q", got)
	}
}

func TestMarkdownIsBounded(t *testing.T) {
	got := markdown(strings.Repeat("<blockquote>", 400)+strings.Repeat("a<br>", 100_000), pageAddress)
	if len(got) > maxMarkdown+1000 || !strings.HasSuffix(got, "left out]") {
		t.Errorf("%d bytes", len(got))
	}
}

func TestAddressesTooLongToFetchAreLeftOut(t *testing.T) {
	long := "/" + strings.Repeat("a", maxAddress) + "/"
	if got := markdown("<base href="+long+"><a href=x>a</a> <a href="+long+">b</a>", pageAddress); got != "[a](http://site.test/docs/x) b" {
		t.Errorf("got %.80q", got)
	}
}

func TestAThousandUnclosedItemsAreOneList(t *testing.T) {
	if got := markdown("<ul>"+strings.Repeat("<li><p>a", 1000), pageAddress); strings.Count("\n"+got, "\n- a") != 1000 {
		t.Errorf("got %.300q", got)
	}
}

func FuzzMarkdown(f *testing.F) {
	for page := range pages {
		f.Add(page)
	}
	f.Fuzz(func(t *testing.T, page string) {
		if got := markdown("<p>kept</p>"+page, pageAddress); !strings.Contains(got, "kept") {
			t.Errorf("text was lost: %q", got)
		}
	})
}
