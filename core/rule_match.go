package core

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hemi/hemi/core/internal/glob"
)

// match is three-valued, so that a doubt can tighten the gate and never loosen it.
type match int

const (
	matchNo match = iota
	matchMaybe
	matchYes
)

// ruleName is what rules call an option: its tool or, without one, its id.
func (o Option) ruleName() string { return cmp.Or(o.Tool, o.ID) }

func (r Rule) covers(tool string) bool { return glob.Match(r.Tool, tool, false) }

// namesExactly reports whether the rule spells out this call, with no wildcard.
func (r Rule) namesExactly(o Option) bool {
	tool, plainTool := glob.Literal(r.Tool)
	pattern, plainPattern := glob.Literal(r.Pattern)
	return plainTool && plainPattern && tool == o.ruleName() && pattern == strings.TrimSpace(o.Assessment.Summary)
}

// restricts is how a deny or confirm rule reads a call: any part, under any spelling.
func (r Rule) restricts(o Option) match {
	best := matchNo
	if r.covers(o.ruleName()) {
		if r.Pattern == "" || r.namesExactly(o) {
			return matchYes
		}
		if c, ok := parseCondition(r.Pattern); ok && c.concerns(o) {
			best = c.test(o.Arguments)
		} else if len(o.Assessment.Subjects) == 0 {
			best = r.restrictsArguments(o.Arguments)
		}
	}
	for _, subject := range o.Assessment.Subjects {
		if r.covers(cmp.Or(subject.Tool, o.ruleName())) {
			best = max(best, r.restrictsSubject(subject))
		}
	}
	return best
}

func (r Rule) restrictsSubject(s Subject) match {
	matches := func(text string) bool { return glob.Match(r.Pattern, text, s.Path) }
	switch {
	case r.Pattern == "" || matches(s.Text) || slices.ContainsFunc(s.Aliases, matches):
		return matchYes
	case s.Unknown:
		return matchMaybe
	}
	return matchNo
}

// restrictsArguments keeps a pattern from being silently void on a tool that has no subjects.
func (r Rule) restrictsArguments(arguments json.RawMessage) match {
	dec := json.NewDecoder(strings.NewReader(string(arguments)))
	for {
		token, err := dec.Token()
		if err != nil {
			return matchNo
		}
		if text, ok := token.(string); ok && glob.Match(r.Pattern, text, false) {
			return matchYes
		}
	}
}

// strongest returns the rule that restricts the call most surely.
func strongest(rules []Rule, o Option) (found Rule, best match) {
	for _, rule := range rules {
		if m := rule.restricts(o); m > best {
			found, best = rule, m
		}
	}
	return found, best
}

// restrict reports whether a deny or confirm rule holds for something that a call of the tool comes upon.
func (r Rules) restrict(tool string, subject Subject) bool {
	return slices.ContainsFunc(slices.Concat(r.Deny, r.Confirm), func(rule Rule) bool {
		judge := cmp.Or(subject.Tool, tool)
		// A rule on the whole of the calling tool has had its say on this call already.
		return (rule.Pattern != "" || !rule.covers(tool)) && rule.covers(judge) && rule.restrictsSubject(subject) != matchNo
	})
}

// letFail reports whether a call is bound to fail, and the right may be told why without the gate's word.
func (r Rules) letFail(o Option) bool {
	failure := o.Assessment.Failure
	if failure == nil {
		return false
	}
	_, denied := strongest(r.Deny, o)
	return denied == matchNo && !slices.ContainsFunc(failure.Reads, func(read Subject) bool {
		_, m := strongest(slices.Concat(r.Deny, r.Confirm), Option{
			Tool: cmp.Or(read.Tool, o.Tool), Assessment: Assessment{Subjects: []Subject{read}},
		})
		return m != matchNo
	})
}

// allowing returns the rules that together allow the call, or none.
func allowing(rules []Rule, o Option) []Rule {
	for _, rule := range rules {
		if rule.allowsWhole(o) {
			return []Rule{rule}
		}
	}
	var used []Rule
	for _, subject := range o.Assessment.Subjects {
		if subject.Incidental {
			continue
		}
		i := slices.IndexFunc(rules, func(r Rule) bool {
			return r.covers(cmp.Or(subject.Tool, o.ruleName())) && (r.Pattern == "" || glob.Match(r.Pattern, subject.Text, subject.Path))
		})
		if i < 0 || subject.Unknown {
			return nil
		}
		if !slices.Contains(used, rules[i]) {
			used = append(used, rules[i])
		}
	}
	return used
}

func (r Rule) allowsWhole(o Option) bool {
	if !r.covers(o.ruleName()) {
		return false
	}
	if r.Pattern == "" || r.namesExactly(o) {
		return true
	}
	c, ok := parseCondition(r.Pattern)
	return ok && c.test(o.Arguments) == matchYes
}

// bearingOn returns the rules that make a difference to any of the options.
func (r Rules) bearingOn(p Proposal) Rules {
	keep := func(rules []Rule, bears func(Rule, Option) bool) (kept []Rule) {
		for _, rule := range rules {
			if slices.ContainsFunc(p.Options, func(o Option) bool { return bears(rule, o) }) {
				kept = append(kept, rule)
			}
		}
		return kept
	}
	allows := func(rule Rule, o Option) bool {
		return rule.namesExactly(o) || slices.Contains(allowing(r.Allow, o), rule)
	}
	restricts := func(rule Rule, o Option) bool { return rule.restricts(o) != matchNo }
	return Rules{keep(r.Allow, allows), keep(r.Confirm, restricts), keep(r.Deny, restricts)}
}
