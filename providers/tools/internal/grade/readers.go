package grade

import (
	"slices"
	"strings"
)

// fileReader returns the harmless options of a program whose operands are all files that it reads.
func fileReader(name string) (usage, bool) {
	switch name {
	case "cat":
		return usage{short: "AbeEnstTuv", long: "number show-all show-ends squeeze-blank"}, true
	case "head", "tail":
		return usage{short: "qvzn:c:", long: "lines= bytes= quiet verbose", counted: true}, true
	case "wc":
		return usage{short: "clLmw", long: "lines words bytes chars max-line-length"}, true
	case "ls":
		return usage{
			short: "1aABbCcdFfGghiklmnopQqRrSsTtUuvXx",
			long:  "all almost-all color classify directory group-directories-first human-readable recursive reverse sort= time-style= full-time",
		}, true
	case "tree":
		return usage{short: "adfFhipsDCnL:I:P:", long: "dirsfirst gitignore noreport prune"}, true
	case "du":
		return usage{short: "abchkmsxd:", long: "max-depth= summarize human-readable apparent-size exclude="}, true
	case "df":
		return usage{short: "hHikPT"}, true
	case "stat":
		return usage{short: "Ltfc:", long: "format= printf= terse"}, true
	case "file":
		return usage{short: "biLh", long: "brief mime mime-type mime-encoding"}, true
	case "realpath", "readlink":
		return usage{short: "efmnqs"}, true
	case "sort":
		return usage{short: "bcCdfghiMnrRsuVzk:t:", long: "numeric-sort reverse unique stable key= field-separator= version-sort"}, true
	case "cut":
		return usage{short: "nszb:c:d:f:", long: "delimiter= fields= characters= complement"}, true
	case "nl":
		return usage{short: "b:n:s:v:w:"}, true
	case "paste":
		return usage{short: "szd:"}, true
	case "comm":
		return usage{short: "123"}, true
	case "join":
		return usage{short: "i1:2:a:j:o:t:v:"}, true
	case "cmp":
		return usage{short: "blsn:"}, true
	case "column":
		return usage{short: "tc:s:"}, true
	case "fold", "fmt":
		return usage{short: "sw:"}, true
	case "od":
		return usage{short: "abcdxvA:t:j:N:"}, true
	case "hexdump":
		return usage{short: "Ccvxn:s:"}, true
	case "base64":
		return usage{short: "dw:", long: "decode"}, true
	case "tac", "rev", "cksum", "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum":
		return usage{}, true
	}
	return usage{}, false
}

// reader grades a program that usually only reads, and reports whether name is one.
func (w *walker) reader(name string, args []arg, st state) bool {
	if u, ok := fileReader(name); ok {
		p := u.parse(args)
		if name == "tree" && flagged(args, "oR", "") { // its letters take their values from later words, as in -Lo 2 out
			p.strange = append(p.strange, known("-o"))
		}
		w.harmless(name, p, st)
		w.read(p.operands, st)
		if len(p.strange) > 0 {
			w.mentionAll(p.operands, st) // one of them may be where that option writes
		}
		return true
	}
	switch name {
	case "echo", "true", "false", ":", "pwd", "basename", "dirname", "seq", "sleep", "tr", "expr",
		"whoami", "id", "groups", "uname", "nproc", "uptime", "free", "printenv", "which", "type", "exit":
	case "printf":
		if printfAssigns(args) {
			w.raise(Write, "printf could set a variable")
		}
	case "date", "hostname":
		p := usage{short: "uRI?", long: "utc iso-8601 rfc-3339= date="}.parse(args)
		if !w.harmless(name, p, st) || slices.ContainsFunc(p.operands, func(a arg) bool { return !a.known || name != "date" || !strings.HasPrefix(a.text, "+") }) {
			w.raise(Write, name+" could change a setting of the system")
		}
	case "set":
		p := usage{short: "euxo:"}.parse(args)
		if len(args) == 0 || len(p.strange)+len(p.operands) > 0 || slices.ContainsFunc(p.values("o"), func(a arg) bool { return a.text != "pipefail" }) {
			w.raise(Write, "set changes how later commands run")
		}
	case "test", "[":
		w.test(args, st)
	default:
		return w.searcher(name, args, st)
	}
	return true
}

func printfAssigns(args []arg) bool {
	return len(args) > 0 && (!args[0].known || strings.HasPrefix(args[0].text, "-") || storesCount(args[0].text))
}

// storesCount finds printf's %n, which assigns to the variable that its argument names.
func storesCount(format string) bool {
	return slices.ContainsFunc(strings.Split(format, "%")[1:], func(verb string) bool {
		return strings.HasPrefix(strings.TrimLeft(verb, "0123456789#'-+ .*hjlLtz"), "n")
	})
}

func (w *walker) test(args []arg, st state) {
	for i, a := range args {
		switch {
		case !a.known || a.text == "-v" || a.text == "-R": // these evaluate a subscript, which can run a command
			w.raise(Write, "test "+a.text+" cannot be known before it runs")
		case i > 0 && oneOf(args[i-1].text, "-e -f -d -s -r -w -x -L -h -nt -ot -ef"):
			w.access(a, st, File{})
		}
	}
}

// searcher grades the readers whose operands are not all alike.
func (w *walker) searcher(name string, args []arg, st state) bool {
	switch name {
	case "uniq", "xxd":
		u := usage{short: "cdDiuzf:s:w:", long: "count repeated unique ignore-case"}
		if name == "xxd" {
			u = usage{short: "l:s:c:g:"}
		}
		p := u.parse(args)
		w.harmless(name, p, st)
		first := min(1, len(p.operands))
		w.read(p.operands[:first], st)
		w.write(p.operands[first:], st)
		if first == 1 && args[len(args)-1] != p.operands[0] {
			w.raise(Write, name+" could take a trailing option for its output file")
		}
	case "diff":
		p := usage{short: "abBciNpqrsuwyU:", long: "brief recursive unified color side-by-side ignore-all-space"}.parse(args)
		w.harmless(name, p, st)
		for _, a := range p.operands {
			w.readTree(a, st, true, nil)
		}
	case "grep", "egrep", "fgrep", "rg":
		w.grep(name, args, st)
	case "jq":
		w.jq(args, st)
	case "sed":
		w.sed(args, st)
	case "awk", "gawk", "mawk":
		w.awk(name, args, st)
	case "find":
		w.find(args, st)
	case "git":
		w.git(args, st)
	default:
		return false
	}
	return true
}

func (w *walker) grep(name string, args []arg, st state) {
	const common = `regexp= file= ignore-case invert-match line-number count files-with-matches files-without-match
		word-regexp line-regexp only-matching fixed-strings quiet no-filename with-filename max-count= after-context=
		before-context= null text no-messages `
	u := usage{
		short: "abcEFGhHiIlLnoPqrRsvwxzZe:f:m:A:B:C:", counted: true,
		long: common + "color colour context recursive extended-regexp perl-regexp include= exclude= exclude-dir= binary-files=",
	}
	if name == "rg" {
		u = usage{
			short: "acFHiIlnNoPqsSuUvwx0e:f:g:m:r:t:T:A:B:C:M:",
			long: common + "color= context= glob= type= type-not= files hidden no-ignore no-heading smart-case multiline json sort= max-depth= " +
				"iglob= replace= heading column count-matches max-columns= no-line-number stats vimgrep",
		}
	}
	p := u.parse(args)
	sure := w.harmless(name, p, st)
	w.read(p.values("f file"), st)
	files := p.operands
	if !p.has("e f regexp file files") && len(files) > 0 {
		w.stray(files[0], st)
		files = files[1:]
	}
	if name != "rg" && sure && !p.has("r R recursive") {
		w.read(files, st)
		return
	}
	if len(files) == 0 {
		files = []arg{known(".")}
	}
	var only []string
	if !p.has("exclude") { // before an include, it lets through whatever neither names
		for _, glob := range p.values("include") {
			only = append(only, glob.text)
		}
	}
	for _, a := range files {
		w.readTree(a, st, p.has("R") || !sure, only)
	}
}

func (w *walker) jq(args []arg, st state) {
	for len(args) > 2 && (args[0] == known("--arg") || args[0] == known("--argjson")) && args[1].known && args[2].known {
		args = args[3:]
	}
	p := usage{short: "acCejMnrRsS", long: "raw-output compact-output slurp sort-keys null-input exit-status tab indent="}.parse(args)
	if !w.harmless("jq", p, st) || len(p.operands) == 0 {
		w.mentionAll(p.operands, st)
		return
	}
	if filter := p.operands[0]; !filter.known || strings.Contains(filter.text, "import") || strings.Contains(filter.text, "include") {
		w.raise(Write, "the jq filter could read other files")
		w.mention(filter, st)
	}
	w.read(p.operands[1:], st)
}
