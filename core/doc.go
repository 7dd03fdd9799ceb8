// Package core is hemi's loop and gate. It touches no network, disk or terminal.
//
// A [Right] (a generative model) proposes options and writes answers. A [Left]
// (a decision model) picks among the options and says how sure it is. The
// [Gate] decides who may commit: the left, the right, or only a person.
//
//	h := core.Harness{Right: right, Left: left, Act: act}
//	run := h.Start(ctx, core.Input{Message: "Unlock Dana's account."})
//	for event := range run.Events() {
//		fmt.Println(event.Data.Actor(), event.Data.Type())
//	}
//	record, err := run.Wait()
//
// Events are the only state. A [Record] is what a run's events add up to: the
// loop works from it, screens draw it, and [Harness.Resolve] goes on from it
// after a person has answered, in this process or another.
package core
