package grade

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/hemi/hemi/providers/internal/host/workspace"
)

// wrapper grades a program that runs another, and reports whether name is one.
func (w *walker) wrapper(name string, args []arg, st state) bool {
	switch name {
	case "env":
		w.env(args, st)
	case "xargs":
		w.xargs(args, st)
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "fish":
		w.shell(name, args, st)
	case "nice":
		w.wrapped(name, usage{short: "n:", long: "adjustment=", counted: true}, 0, args, st)
	case "timeout":
		w.wrapped(name, usage{short: "s:k:v", long: "signal= kill-after= foreground preserve-status"}, 1, args, st)
	case "stdbuf":
		w.wrapped(name, usage{short: "i:o:e:"}, 0, args, st)
	case "time":
		w.wrapped(name, usage{short: "pvf:"}, 0, args, st)
	case "exec", "nohup", "busybox", "ionice", "npx", "bunx":
		w.raise(Write, name+" is not known to be read-only")
		w.wrapped(name, usage{short: "ya:c:n:", long: "yes"}, 0, args, st)
	case "flock", "taskset", "chrt":
		w.raise(Write, name+" is not known to be read-only")
		w.wrapped(name, usage{short: "nsxw:"}, 1, args, st)
	case "setsid":
		w.raise(Destructive, "setsid starts a program that cannot be stopped with the rest")
		w.wrapped(name, usage{short: "fw"}, 0, args, st)
	case "sudo", "doas":
		w.raise(Destructive, name+" acts as another user")
		w.wrapped(name, usage{short: "EHnSu:g:"}, 0, args, st)
	case "watch":
		w.eval(usage{short: "n:dt", long: "interval=", ordered: true}.parse(args).operands, st)
	case "trap":
		w.eval(operands(args)[:min(1, len(operands(args)))], st)
	case "alias", "hash", "enable", "parallel", "script", "shopt":
		w.unreadable(name + " makes the commands that run hard to know")
	case "source", ".":
		w.scriptFile(name, args, st)
	default:
		return false
	}
	return true
}

// wrapped grades the command that follows a wrapper's options and its own operands.
func (w *walker) wrapped(name string, u usage, own int, args []arg, st state) {
	u.ordered = true
	p := u.parse(args)
	own = min(own, len(p.operands))
	command := p.operands[own:]
	// A word that is only known when it runs may be several, and one of them the command.
	unsettled := slices.ContainsFunc(args[:len(args)-len(command)], isUnknown)
	if !w.harmless(name, p, st) || unsettled || len(command) > 0 && strings.HasPrefix(command[0].text, "-") {
		w.unreadable("which command " + name + " runs cannot be told")
	}
	for _, a := range p.operands[:own] {
		w.stray(a, st)
	}
	w.inner(command, st)
}

func (w *walker) env(args []arg, st state) {
	p := usage{short: "i0u:C:", long: "ignore-environment null unset= chdir=", ordered: true}.parse(args)
	if !w.harmless("env", p, st) || slices.ContainsFunc(args[:len(args)-len(p.operands)], isUnknown) {
		w.unreadable("which command env runs cannot be told")
	}
	if p.has("i u ignore-environment unset") {
		w.raise(Write, "env clears variables that commands rely on")
	}
	for _, dir := range p.values("C chdir") {
		if dest, ok := w.access(dir, st, File{}); ok {
			st.dir = dest.Abs
		}
	}
	command := p.operands
	for ; len(command) > 0; command = command[1:] {
		name, value, isAssignment := strings.Cut(command[0].text, "=")
		if !isAssignment && name != "-" {
			break
		}
		if !command[0].known || !isAssignment {
			w.unreadable("which command env runs cannot be told")
		}
		if !w.variable(name, true) && name != "PATH" {
			w.mention(arg{text: value, known: command[0].known}, st)
		}
	}
	w.inner(command, st)
}

func (w *walker) xargs(args []arg, st state) {
	p := usage{
		short: "0rtxn:L:P:s:d:I:E:a:i?", ordered: true,
		long: "null no-run-if-empty verbose max-args= max-procs= delimiter= arg-file= replace",
	}.parse(args)
	if !w.harmless("xargs", p, st) || slices.ContainsFunc(args[:len(args)-len(p.operands)], isUnknown) {
		w.unreadable("which command xargs runs cannot be told")
	}
	w.read(p.values("a arg-file"), st)
	if len(p.operands) == 0 {
		return
	}
	command := slices.Clone(p.operands)
	for _, mark := range p.values("I i replace") {
		command = unknownWhere(command, cmp.Or(mark.text, "{}"))
	}
	if !p.has("I i replace") || p.has("n L max-args") { // a count can cancel the placeholder
		command = append(command, arg{text: "{input}"})
	}
	w.feed(command, []arg{known(".")}, nil, st)
}

// unknownWhere marks the arguments in which a wrapper will replace a placeholder.
func unknownWhere(args []arg, mark string) []arg {
	args = slices.Clone(args)
	for i, a := range args {
		args[i].known = a.known && !strings.Contains(a.text, mark)
	}
	return args
}

// feed grades a command that will be handed names from below the roots, narrowed by the globs if there are any.
func (w *walker) feed(command, roots []arg, only []string, st state) {
	w.inner(command, st)
	if len(command) == 0 || oneOf(programName(command[0].text), "echo printf basename dirname ls stat wc du") {
		return
	}
	for _, root := range roots {
		w.readTree(root, st, false, only)
	}
}

func (w *walker) shell(name string, args []arg, st state) {
	p := usage{short: "ceuxvlno:", long: "noprofile norc login", ordered: true}.parse(args)
	if !w.harmless(name, p, st) {
		w.unreadable("what " + name + " runs cannot be told")
	}
	if !p.has("c") {
		w.scriptFile(name, p.operands, st)
		return
	}
	if len(p.operands) == 0 || !p.operands[0].known {
		w.unreadable(name + " runs code that cannot be seen")
		return
	}
	looseOption := slices.ContainsFunc(p.values("o"), func(a arg) bool { return a.text != "pipefail" })
	if !oneOf(name, "sh bash dash") || p.has("l login") || looseOption {
		w.raise(Write, name+" may read the line differently, or run start-up files")
	}
	if strings.HasPrefix(p.operands[0].text, "+") {
		w.unreadable("what " + name + " runs cannot be told")
	}
	w.mentionAll(p.operands[1:], st)
	defer w.leaveCommand()()
	w.script(p.operands[0].text, name != "bash" && name != "zsh", state{dir: st.dir, vars: map[string]string{}})
}

func (w *walker) scriptFile(name string, args []arg, st state) {
	if len(args) == 0 || isStream(args[0]) || !args[0].known || args[0].text == "-" {
		w.unreadable(name + " runs code that cannot be seen")
		return
	}
	w.raise(Write, "the script "+args[0].text+" could do anything")
	if script, ok := w.access(args[0], st, File{}); ok {
		w.peek(script, st)
	}
	w.mentionAll(args[1:], st)
}

// peek looks into a shell script for what it plainly runs, so that saving a line to a file takes it past
// neither its grade nor a deny rule. Ordinary scripts are full of the unknown, which is left to the sandbox.
func (w *walker) peek(script workspace.Path, st state) {
	if script.Danger(false) != "" || w.peeked[script.Abs] {
		return
	}
	w.peeked[script.Abs] = true
	inside := newWalker(w.Grader)
	inside.peeked, inside.surveys, inside.nesting = w.peeked, w.surveys, w.nesting+1
	inside.script(string(workspace.ReadSmall(script.Abs)), false, state{dir: st.dir, vars: map[string]string{}})
	for _, command := range inside.line.Commands {
		for _, plain := range command.Plain {
			if program, _, _ := strings.Cut(plain, " "); oneOf(program, destroyers+" hemi sudo") || program == "git" && command.Risk == Destructive && !command.Unknown {
				w.raise(Destructive, "the script "+script.Name+" runs "+plain)
			}
			w.addSpelling(plain)
		}
	}
}

func isShellScript(abs string) bool {
	first, _, _ := bytes.Cut(workspace.ReadSmall(abs), []byte("\n"))
	return !bytes.Contains(first, []byte{0}) && (!bytes.HasPrefix(first, []byte("#!")) || bytes.Contains(first, []byte("sh")))
}
