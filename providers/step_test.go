package providers_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/providertest"
	"github.com/hemi/hemi/providers/settings"
)

// readStep is a step that read 1 KB, and differs from every other.
func readStep(n int) core.Step {
	return core.Step{
		Outlook: core.Outlook{Situation: fmt.Sprint(n, " files are read."), Plan: []string{"Read on"}},
		Proposal: core.Proposal{Stakes: core.StakesLow, Options: []core.Option{
			{ID: "look", Description: "Read the next file", Tool: "read", Arguments: fmt.Appendf(nil, `{"path":"%d.go"}`, n)},
		}},
		Intent: &core.Intent{Option: "look"},
		Act:    &core.Act{Result: fmt.Sprint(n, strings.Repeat("\tx := \"<é>\"\n", 80))},
	}
}

// evolve changes a brief as a run would, or as only a careless caller would: in place.
func evolve(brief *core.Brief, random *rand.Rand) {
	n := random.IntN(1000)
	step := readStep(n)
	switch earlier := &brief.Steps[n%len(brief.Steps)]; random.IntN(12) {
	case 0:
		brief.Steps = brief.Steps[:1+n%len(brief.Steps)]
	case 1:
		brief.History = append(brief.History[:n%(len(brief.History)+1)], core.Exchange{Message: `"messages":null`, Answer: fmt.Sprint(n)})
	case 2:
		brief.Images[0].Data[0]++
	case 3:
		brief.Tools = []core.ToolSpec{reader("").Spec(), {Name: "other", Schema: fmt.Appendf(nil, `{"const":%d}`, n)}}[:n%3]
	case 4:
		earlier.Screen, earlier.Outlook.Plan[0] = &core.Screen{Flagged: n%2 == 0}, fmt.Sprint("Step ", n)
	case 5:
		step.Intent, step.Act, step.Verdicts = nil, nil, []core.Verdict{{Outcome: core.OutcomeDenied, Reasons: []string{"a rule"}}}
		brief.Steps = append(brief.Steps, step)
	case 6:
		step.Verification = &core.Verification{Output: "FAIL \xff\u2028", Answer: "Done."}
		fallthrough
	default:
		brief.Steps = append(brief.Steps, step)
	}
}

// askEachWay puts every task to the right, and then a turn as a second attempt.
func askEachWay(t *testing.T, right core.Right, brief core.Brief) {
	_, turnErr := right.Turn(t.Context(), brief)
	_, evaluateErr := right.(core.Evaluator).Evaluate(t.Context(), brief)
	_, answerErr := right.(core.Answerer).Answer(t.Context(), brief)
	_, claimsErr := right.(core.Corrector).Claims(t.Context(), brief, "A draft.")
	_, correctErr := right.(core.Corrector).Correct(t.Context(), brief, "A draft.", []core.Claim{{Text: "A claim."}})
	brief.Retry = &core.MalformedError{Reply: "Hmm.", Problem: "it is wrong"}
	_, retryErr := right.Turn(t.Context(), brief)
	if err := errors.Join(turnErr, evaluateErr, answerErr, claimsErr, correctErr, retryErr); err != nil {
		t.Error(err)
	}
}

func TestWhatWasSentBeforeNeverChangesARequest(t *testing.T) {
	t.Parallel()
	for provider, mode := range map[string]string{"openai": "false", "lmstudio": "true", "anthropic": "schema", "ollama": "schema"} {
		// bodies makes three runs at once, each turn with the right that rightOf gives.
		bodies := func(rightOf func(*settings.Settings) core.Right) (all []string) {
			c := newChatCase(t, provider)
			c.server.On("evaluate", providertest.Commit("look"))
			for _, task := range []string{"turn", "answer", "correct"} {
				c.server.On(task, providertest.Answer("Done."))
			}
			s := load(t, c.server, c.env("RIGHT_JSON_MODE="+mode)...)
			var runs sync.WaitGroup
			for seed := range uint64(3) {
				runs.Go(func() {
					random := rand.New(rand.NewPCG(seed, 1))
					brief := core.Brief{Policy: `"messages":null`, Images: []core.Image{{MediaType: "image/png", Data: []byte("picture")}}, Steps: []core.Step{readStep(0)}}
					for range 15 {
						evolve(&brief, random)
						askEachWay(t, rightOf(s), brief)
					}
				})
			}
			runs.Wait()
			for _, request := range c.server.ChatRequests() {
				all = append(all, string(request.Body))
			}
			slices.Sort(all)
			return all
		}
		var once sync.Once
		var shared core.Right
		fresh := bodies(func(s *settings.Settings) core.Right { return must(providers.NewRight(s)) })
		kept := bodies(func(s *settings.Settings) core.Right {
			once.Do(func() { shared = must(providers.NewRight(s)) })
			return shared
		})
		if !slices.Equal(kept, fresh) {
			t.Errorf("%s: a right that was used before sent other requests than a new one", provider)
		}
	}
}

// BenchmarkTurn measures a turn that follows one more step: wording, encoding and sending
// it to a server in this process, and reading the reply.
func BenchmarkTurn(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		providertest.Stream(chunk(`{\"goal_met\":true} Done.`), stop, "data: [DONE]\n\n")(w, r)
	}))
	defer server.Close()
	s := must(settings.Load(settings.Inputs{Environ: []string{"RIGHT_MODEL=m", "RIGHT_BASE_URL=" + server.URL}, Home: b.TempDir(), SkipProjectFile: true}))
	for _, steps := range []int{5, 50, 500} {
		b.Run(fmt.Sprint(steps, " steps"), func(b *testing.B) {
			right, brief := must(providers.NewRight(s)), core.Brief{Message: "Go."}
			for n := range steps {
				brief.Steps = append(brief.Steps, readStep(n))
			}
			for range 8 {
				brief.Tools = append(brief.Tools, reader("").Spec())
			}
			b.ReportAllocs()
			for n := steps; b.Loop(); n++ {
				brief.Steps[steps-1] = readStep(n)
				must(right.Turn(b.Context(), brief))
			}
		})
	}
}
