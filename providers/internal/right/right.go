// Package right makes a right hemisphere of a chat model: it words the five
// tasks, and reads the replies.
package right

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/memo"
	"github.com/hemi/hemi/providers/internal/reply"
	"github.com/hemi/hemi/providers/settings"
)

const (
	// maxReplyBytes limits a reply's text and reasoning together.
	maxReplyBytes = 4 << 20
	// bytesPerToken errs towards sending: a server that finds a request too long says so itself.
	bytesPerToken = 4
)

// Right implements [core.Right], and all that a right may be besides.
type Right struct {
	Client   chat.Client
	Settings settings.Right

	// Each turn repeats the steps and tools of the last, so their wording is kept.
	steps      memo.List[wordedStep]
	signatures memo.List[string]
}

// Turn implements [core.Right].
func (r *Right) Turn(ctx context.Context, brief core.Brief) (core.Turn, error) {
	// In mid-task, prose may be only "let me look", so it goes back once.
	needsHeader := len(brief.Steps) > 0 && brief.Retry == nil
	got, err := r.ask(ctx, brief, r.transcript(brief).ask(taskTurn, ""), needsHeader)
	switch {
	case err != nil:
		return core.Turn{}, err
	case got.Problem != "":
		return core.Turn{}, malformed(got, got.Problem)
	case got.Header == nil && got.Answer == "":
		return core.Turn{}, nil
	case got.Header == nil && needsHeader:
		return core.Turn{}, malformed(got, "it has no JSON header. Start with the header, and then either propose the next step or give the final answer")
	case got.Header == nil:
		return core.Turn{Answer: got.Answer}, nil
	}
	h := got.Header
	// A copy of the prompt's example says nothing. With no answer, the harness asks for one alone.
	if h.Situation == sampleSituation {
		h.Situation = ""
	}
	if strings.HasPrefix(got.Answer, sampleAnswer) {
		streamOf(brief).Restart()
		got.Answer = ""
	}
	return core.Turn{Situation: h.Situation, Plan: h.Plan, Proposal: h.Proposal, Answer: got.Answer, GoalUnmet: h.GoalUnmet}, nil
}

// Answer implements [core.Answerer].
func (r *Right) Answer(ctx context.Context, brief core.Brief) (string, error) {
	instruction := answerInstruction
	if brief.AtLimit {
		instruction = limitInstruction
	}
	return r.markdown(ctx, brief, r.transcript(brief).ask(taskAnswer, instruction))
}

// Evaluate implements [core.Evaluator].
func (r *Right) Evaluate(ctx context.Context, brief core.Brief) (core.Evaluation, error) {
	if len(brief.Steps) == 0 {
		return core.Evaluation{}, errors.New("there is no step to evaluate")
	}
	earlier, doubtful := brief, brief.Steps[len(brief.Steps)-1]
	earlier.Steps = brief.Steps[:len(brief.Steps)-1]
	t := r.transcript(earlier).answered(r.said(doubtful), newUserText(describeDoubt(doubtful)))
	return readJSON(ctx, r, brief, t.ask(taskEvaluate, evaluateInstruction), reply.Evaluation)
}

// Claims implements [core.Corrector].
func (r *Right) Claims(ctx context.Context, brief core.Brief, draft string) ([]core.Claim, error) {
	return readJSON(ctx, r, brief, r.transcript(brief).answered(draft, newUserText("")).ask(taskClaims, claimsInstruction), reply.Claims)
}

// Correct implements [core.Corrector].
func (r *Right) Correct(ctx context.Context, brief core.Brief, draft string, doubted []core.Claim) (string, error) {
	t := r.transcript(brief).answered(draft, newUserText(describeDoubted(doubted)))
	return r.markdown(ctx, brief, t.ask(taskCorrect, correctInstruction))
}

func readJSON[T any](ctx context.Context, r *Right, brief core.Brief, request chat.Request, read func(string) (T, error)) (value T, err error) {
	got, err := r.ask(ctx, brief, request, true)
	if err != nil {
		return value, err
	}
	if value, err = read(got.Text); err != nil {
		return value, malformed(got, err.Error())
	}
	return value, nil
}

// markdown drops the header that a model may write out of habit.
func (r *Right) markdown(ctx context.Context, brief core.Brief, request chat.Request) (string, error) {
	got, err := r.ask(ctx, brief, request, false)
	switch {
	case err != nil:
		return "", err
	case got.Answer == "" || got.Header != nil && got.Header.Proposal != nil:
		return "", malformed(got, "it holds no answer. Write the answer as plain Markdown, with no JSON")
	case strings.Contains("\n"+got.Answer+"\n", "\n"+taskLine(request.Task)+"\n"), strings.HasPrefix(got.Answer, doubtedHeading):
		// A small model may hand the request back, which must not replace a good draft.
		return "", malformed(got, "it repeats the request. Write only the answer for the user")
	}
	return got.Answer, nil
}

func malformed(got reply.Reply, problem string) error {
	return &core.MalformedError{Reply: got.Text, Problem: problem}
}

func (r *Right) ask(ctx context.Context, brief core.Brief, request chat.Request, holdProse bool) (reply.Reply, error) {
	request = withRetry(request, brief.Retry)
	request.JSON = r.format(request.Task, brief)
	if window := r.Settings.ContextTokens; window > 0 && size(request)/bytesPerToken > window {
		return reply.Reply{}, fmt.Errorf("the request is %w, which RIGHT_CONTEXT_TOKENS puts at %d tokens", core.ErrOverflow, window)
	}
	stream := streamOf(brief)
	reader := reply.Reader{Sink: stream, HoldProse: holdProse}
	var loop loopDetector
	received := 0
	usage, err := r.Client.Chat(ctx, request, func(delta chat.Delta) error {
		if received += len(delta.Text) + len(delta.Reasoning); received > maxReplyBytes {
			return fmt.Errorf("%s sent a reply of more than the limit of %d MiB. Set RIGHT_MAX_TOKENS, or use another model", r.Settings.Provider, maxReplyBytes>>20)
		}
		if request.JSON != nil && loop.looping(delta.Text) {
			return &core.MalformedError{Problem: "it repeated itself without end. Keep it short, and close the JSON"}
		}
		stream.Reasoning(delta.Reasoning)
		reader.Write(delta.Text)
		return nil
	})
	usage.Requests, usage.Cost = 1, cmp.Or(usage.Cost, r.Settings.Price.Cost(usage.InputTokens, usage.OutputTokens))
	stream.Spend(usage)
	if err != nil {
		return reply.Reply{}, err
	}
	return reader.Close(), nil
}

func size(request chat.Request) int {
	n := len(request.System)
	for _, message := range request.Messages {
		n += len(message.Text)
	}
	return n
}

func streamOf(brief core.Brief) core.Stream { return cmp.Or[core.Stream](brief.Stream, silence{}) }

// silence is the stream of a brief that did not come from a harness.
type silence struct{}

func (silence) Answer(string)    {}
func (silence) Reasoning(string) {}
func (silence) Restart()         {}
func (silence) Spend(core.Usage) {}

// loopDetector notices a model that writes one passage over and over, as small
// ones do when a grammar keeps them from stopping.
type loopDetector struct {
	tail strings.Builder
}

func (d *loopDetector) looping(piece string) bool {
	const window, longestPassage = 2048, 400
	if d.tail.WriteString(piece); d.tail.Len() < window {
		return false
	}
	text := d.tail.String()
	d.tail.Reset()
	for period := 1; period <= longestPassage; period++ {
		if text[period:] == text[:len(text)-period] {
			return true
		}
	}
	return false
}
