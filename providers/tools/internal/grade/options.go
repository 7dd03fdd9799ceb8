package grade

import (
	"slices"
	"strings"
)

// A usage lists the options of a program that are known to be harmless.
type usage struct {
	// short is as for getopt: a letter that takes a value is followed by ':',
	// and one whose value must be attached, if there is one, by '?'.
	short string
	// long are names without dashes. One that takes a value ends in '='.
	// Any other may still have a value attached.
	long string
	// counted allows a number as an option, as in head -5.
	counted bool
	// ordered ends the options at the first operand, as for a wrapper.
	ordered bool
}

// An option is a parsed option, named without dashes.
type option struct {
	name  string
	value arg
}

// parsed is a command's arguments, sorted out.
type parsed struct {
	options  []option
	operands []arg
	strange  []arg // options that the usage does not list
}

func (p parsed) has(names string) bool {
	return slices.ContainsFunc(p.options, func(o option) bool { return oneOf(o.name, names) })
}

func (p parsed) values(names string) []arg {
	var values []arg
	for _, o := range p.options {
		if oneOf(o.name, names) {
			values = append(values, o.value)
		}
	}
	return values
}

// take gives an option the next word as its value. Under another subcommand or version the
// option may take none, so a value that looks like an option is strange, unless it is a pattern.
func (p *parsed) take(name string, value arg) {
	p.options = append(p.options, option{name, value})
	if looksLikeOption(value) && !oneOf(name, "e regexp") {
		p.strange = append(p.strange, value)
	}
}

func looksLikeOption(a arg) bool { return len(a.text) > 1 && a.text[0] == '-' && !isNumber(a.text[1:]) }

func (u usage) parse(args []arg) parsed {
	var p parsed
	for len(args) > 0 {
		a := args[0]
		args = args[1:]
		switch {
		case a.known && a.text == "--":
			p.operands = append(p.operands, args...)
			return p
		case !a.known || len(a.text) < 2 || a.text[0] != '-':
			if p.operands = append(p.operands, a); u.ordered {
				p.operands = append(p.operands, args...)
				return p
			}
		case u.counted && isNumber(a.text[1:]):
		case a.text[1] == '-':
			args = u.parseLong(&p, a, args)
		default:
			args = u.parseShort(&p, a, args)
		}
	}
	return p
}

func (u usage) parseLong(p *parsed, a arg, rest []arg) []arg {
	name, value, attached := strings.Cut(a.text[2:], "=")
	switch valued := oneOf(name+"=", u.long); {
	case valued && !attached && len(rest) > 0:
		p.take(name, rest[0])
		return rest[1:]
	case valued || oneOf(name, u.long):
		p.options = append(p.options, option{name, known(value)})
	default:
		p.strange = append(p.strange, a)
	}
	return rest
}

func (u usage) parseShort(p *parsed, a arg, rest []arg) []arg {
	for i := 1; i < len(a.text); i++ {
		letter, attached := a.text[i:i+1], a.text[i+1:]
		_, after, listed := strings.Cut(u.short, letter)
		valued := strings.HasPrefix(after, ":")
		switch {
		case !listed || letter == ":" || letter == "?":
			p.strange = append(p.strange, a)
		case valued && attached == "" && len(rest) > 0:
			p.take(letter, rest[0])
			return rest[1:]
		case valued || strings.HasPrefix(after, "?"):
			p.options = append(p.options, option{letter, known(attached)})
			return rest
		default:
			p.options = append(p.options, option{letter, known("")})
		}
	}
	return rest
}

// flagged reports whether args hold one of the letters in a cluster of short options, or
// one of the long options or an abbreviation of it. It errs towards yes.
func flagged(args []arg, letters, long string) bool {
	return slices.ContainsFunc(args, func(a arg) bool {
		name, _, _ := strings.Cut(a.text, "=")
		if name, ok := strings.CutPrefix(name, "--"); ok {
			return name != "" && slices.ContainsFunc(strings.Fields(long), func(full string) bool { return strings.HasPrefix(full, name) })
		}
		return strings.HasPrefix(name, "-") && strings.ContainsAny(name[1:], letters)
	})
}

// operands are the arguments that do not look like options.
func operands(args []arg) []arg { return usage{}.parse(args).operands }
