package cmd

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
)

// addTermFlags adds the flags that set a run's terms.
func addTermFlags(flags *pflag.FlagSet, terms *conversation.Terms) {
	addRuleFlags(flags, &terms.Rules)
	addLimitFlags(flags, terms)
	flags.StringVar(&terms.Verify, "verify", "", "count the run as done only once `COMMAND` passes")
}

func addLimitFlags(flags *pflag.FlagSet, terms *conversation.Terms) {
	flags.Func("max-steps", "stop after `N` steps", func(text string) (err error) {
		if terms.MaxSteps, err = strconv.Atoi(text); err != nil || terms.MaxSteps < 1 {
			return errors.New("give a whole number from 1 up")
		}
		return nil
	})
	flags.Func("timeout", "stop after a `DURATION`, such as 90s or 10m", func(text string) (err error) {
		if terms.Timeout, err = time.ParseDuration(text); err != nil || terms.Timeout <= 0 {
			return errors.New("give a length of time with its unit, such as 90s or 10m")
		}
		return nil
	})
	flags.Func("max-cost", "stop once the run has cost this many `USD`", func(text string) (err error) {
		terms.MaxCost, err = strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
		if err != nil || terms.MaxCost <= 0 || math.IsNaN(terms.MaxCost) || math.IsInf(terms.MaxCost, 0) {
			return errors.New("give an amount above zero, such as 0.50")
		}
		return nil
	})
}

func addRuleFlags(flags *pflag.FlagSet, rules *core.Rules) {
	into := func(list *[]core.Rule) func(string) error {
		return func(text string) error {
			rule, err := tools.ParseRule(text)
			*list = append(*list, rule)
			return err
		}
	}
	flags.Func("allow", "run calls that match `RULE` without asking, as in 'shell(go test *)' (repeatable)", into(&rules.Allow))
	flags.Func("confirm", "always ask about calls that match `RULE` (repeatable)", into(&rules.Confirm))
	flags.Func("deny", "never run calls that match `RULE` (repeatable)", into(&rules.Deny))
}

// addPolicyFlag adds --policy, which overrides HARNESS_POLICY.
func (a *app) addPolicyFlag(flags *pflag.FlagSet) {
	flags.Func("policy", "what may be done without a person, as `TEXT` or @FILE", func(text string) error {
		a.overrides = append(a.overrides, settings.Flag{Name: "--policy", Variable: "HARNESS_POLICY", Value: text})
		return nil
	})
}

// setupFlags say what a conversation is about.
type setupFlags struct {
	// context is nil unless the flag was given.
	context *string
}

func (f *setupFlags) add(a *app, flags *pflag.FlagSet) {
	a.addPolicyFlag(flags)
	flags.Func("context", "background for both hemispheres, as `TEXT` or @FILE", func(text string) error {
		f.context = &text
		a.afterFlags = append(a.afterFlags, func() (err error) {
			if text, err = a.textOrFile(a.signalled, text, core.MaxMessageBytes); err != nil {
				return usagef("--context: %w", err)
			}
			return nil
		})
		return nil
	})
}

// over returns setup with what the flags change.
func (f *setupFlags) over(setup conversation.Setup, s *settings.Settings) conversation.Setup {
	if s.Value("HARNESS_POLICY").Source.Origin == settings.FromFlag {
		setup.Policy = s.Harness.Policy
	}
	if f.context != nil {
		setup.Context = *f.context
	}
	return setup
}

// conversationFlags say which conversation a message goes to, and on what terms.
type conversationFlags struct {
	setupFlags
	terms  conversation.Terms
	latest bool
	resume string
	attach []string
}

func (f *conversationFlags) add(a *app, flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.BoolVarP(&f.latest, "continue", "c", false, "go on with the latest conversation")
	flags.Func("resume", "go on with the conversation `ID`", func(id string) error {
		if f.resume = id; id == "" {
			return errors.New("the id is empty")
		}
		return nil
	})
	flags.StringArrayVar(&f.attach, "attach", nil, "attach a text or image `FILE` to the message (repeatable)")
	f.setupFlags.add(a, flags)
	addTermFlags(flags, &f.terms)
}

// open returns the conversation that the flags name, or a new one. A resumed
// one keeps its own policy and context, unless a flag replaces them.
func (f *conversationFlags) open(ctx context.Context, a *app) (c *conversation.Conversation, err error) {
	store, err := a.openStore()
	if err != nil {
		return nil, err
	}
	s := a.current.Load()
	switch {
	case f.latest && f.resume != "":
		err = usagef("give --continue or --resume, not both")
	case f.latest:
		c, err = store.Latest(ctx, realPath(s.Paths.WorkDir))
	case f.resume != "":
		c, err = store.Get(ctx, f.resume)
	default:
		return store.New(f.over(conversation.Setup{Policy: s.Harness.Policy}, s)), nil
	}
	if err != nil {
		return nil, err
	}
	if setup := f.over(c.Setup(), s); setup != c.Setup() {
		err = c.SetSetup(ctx, setup)
	}
	return c, err
}
