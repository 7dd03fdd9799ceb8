package right

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/hemi/hemi/core"
)

// changeEach changes each string, switch and byte below v in place, one at a time, and calls check after each.
func changeEach(v reflect.Value, path string, check func(path string)) {
	try := func(changed any) {
		was := reflect.ValueOf(v.Interface())
		v.Set(reflect.ValueOf(changed).Convert(v.Type()))
		check(path)
		v.Set(was)
		check(path + " back")
	}
	switch v.Kind() {
	case reflect.String:
		try(v.String() + "x")
	case reflect.Bool:
		try(!v.Bool())
	case reflect.Uint8:
		try(byte('7'))
	case reflect.Pointer:
		if !v.IsNil() {
			try(reflect.Zero(v.Type()).Interface())
			changeEach(v.Elem(), path, check)
		}
	case reflect.Slice:
		for i := range v.Len() {
			changeEach(v.Index(i), fmt.Sprint(path, "[", i, "]"), check)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				changeEach(value, path+"."+field.Name, check)
			}
		}
	}
}

// This fails if the wording of a step comes to depend on something that its key leaves out.
func TestAChangedStepIsWordedAgain(t *testing.T) {
	for name, step := range map[string]core.Step{
		"acted":    {Intent: &core.Intent{}, Act: &core.Act{Result: "out"}, Signoff: &core.Signoff{Approved: true}},
		"rejected": {Signoff: &core.Signoff{}},
		"denied":   {Verdicts: []core.Verdict{{Outcome: core.OutcomeDenied, Reasons: []string{"a rule"}}}},
		"revised":  {Evaluation: &core.Evaluation{Ruling: core.RulingRevise}},
		"failed":   {Verification: &core.Verification{Output: "out"}},
	} {
		step.Outlook.Plan, step.Screen, step.Decision = []string{"next"}, &core.Screen{}, &core.Decision{}
		step.Proposal.Options = []core.Option{{Arguments: []byte(`{"n":1}`)}}
		steps := []core.Step{step}
		var used Right
		used.wordSteps(steps)
		changeEach(reflect.ValueOf(&steps[0]).Elem(), name, func(path string) {
			if got, want := used.wordSteps(steps)[0], new(Right).wordSteps(steps)[0]; got != want {
				t.Errorf("%s: got %q, want %q", path, got, want)
			}
		})
	}
}
