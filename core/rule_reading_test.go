package core_test

import (
	"testing"

	"github.com/hemi/hemi/core"
)

// A rule that restricts is read more widely than one that allows, and never more narrowly.
func FuzzWhatARuleAllowsItAlsoDenies(f *testing.F) {
	f.Add("shell(git  push:*)", "git  push:a", false)
	f.Add("shell(path=./docs/**)", "docs/a", true)
	f.Add("shell(https://*.a.test:*/b*)", "https://b.a.test:1/b", false)
	f.Add(`shell("a"\\*)`, `"a"\b`, true)
	f.Fuzz(func(t *testing.T, text, subject string, isPath bool) {
		rule, err := core.ParseRule(text)
		if err != nil {
			return
		}
		option, only := call("shell", "{}", core.Subject{Text: subject, Path: isPath}), []core.Rule{rule}
		denied := admit(core.Rules{Deny: only}, option) == core.OutcomeDenied
		if admit(core.Rules{Allow: only}, option) == core.OutcomeProceed && !denied {
			t.Errorf("%s allows %q, and does not deny it", rule, subject)
		}
	})
}
