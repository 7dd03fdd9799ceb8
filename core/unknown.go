package core

import "slices"

// UnknownCall is a change that began, and was not seen to finish.
type UnknownCall struct {
	Call string `json:"call"`
	// Commands are those of its parts that change something, in each spelling. Another line with one of them repeats it.
	Commands []string `json:"commands,omitempty"`
}

func unknownCallOf(option Option) UnknownCall {
	call := UnknownCall{Call: option.Call()}
	for _, subject := range option.Assessment.Subjects {
		if subject.Path || subject.Incidental {
			continue
		}
		for _, spelling := range append([]string{subject.Text}, subject.Aliases...) {
			call.Commands = append(call.Commands, option.Tool+" "+spelling)
		}
	}
	return call
}

func (u UnknownCall) isRepeatedBy(next UnknownCall) bool {
	return u.Call == next.Call ||
		slices.ContainsFunc(u.Commands, func(command string) bool { return slices.Contains(next.Commands, command) })
}

// unknownAfter returns the list as a step leaves it. Only a person can have let a repeat run, which settles the earlier call.
func unknownAfter(unknown []UnknownCall, step *Step) []UnknownCall {
	if len(unknown) == 0 && !step.Unknown() || !step.changed() || step.Intent.Simulated {
		return unknown
	}
	option, _ := step.Proposal.Option(step.Intent.Option)
	call := unknownCallOf(option)
	var rest []UnknownCall
	for _, earlier := range unknown {
		if !earlier.isRepeatedBy(call) {
			rest = append(rest, earlier)
			continue
		}
		// What the repeat left out of the earlier line is still unknown.
		earlier.Commands = slices.DeleteFunc(slices.Clone(earlier.Commands), func(command string) bool {
			return slices.Contains(call.Commands, command)
		})
		if earlier.Call != call.Call && len(earlier.Commands) > 0 {
			rest = append(rest, earlier)
		}
	}
	if step.Unknown() {
		return append(rest, call)
	}
	return rest
}

// uncertain reports whether the option would repeat a change whose outcome is unknown.
func (l *loop) uncertain(option Option, earlier []Step) bool {
	if option.reads() || option.Tool == "" && l.Act == nil {
		return false
	}
	for _, step := range slices.Backward(earlier) {
		if step.began(option) {
			return step.Unknown()
		}
	}
	unknown := l.history.ledger.Unknown
	for i := range earlier {
		unknown = unknownAfter(unknown, &earlier[i])
	}
	if len(unknown) == 0 {
		return false
	}
	call := unknownCallOf(option)
	return slices.ContainsFunc(unknown, func(u UnknownCall) bool { return u.isRepeatedBy(call) })
}
