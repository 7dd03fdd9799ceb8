package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hemi/hemi/core"
)

const (
	modelName = "scripted"
	// sure is the left's answer to a yes/no question that the story does not turn on.
	sure = 0.96
	// wordsPerPause sets the pace of a streamed answer.
	wordsPerPause = 30

	offScript = "This demo is scripted, so it has no answer to that. Connect a model to chat, or start the demo again."
)

func wait(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err()
}

type right struct {
	demo  Demo
	pause time.Duration
}

func (r right) Turn(ctx context.Context, brief core.Brief) (core.Turn, error) {
	turn := core.Turn{Situation: "The message is not part of the script.", Answer: offScript}
	if brief.Message == r.demo.Message {
		turn = r.demo.story.turn(brief.Steps)
	}
	return turn, r.write(ctx, brief.Stream, turn.Answer)
}

func (r right) Answer(ctx context.Context, brief core.Brief) (string, error) {
	text := "The step limit came before the end. " + r.demo.story.turn(brief.Steps).Situation
	return text, r.write(ctx, brief.Stream, text)
}

func (r right) write(ctx context.Context, stream core.Stream, text string) error {
	err := wait(ctx, r.pause)
	for word := range strings.SplitAfterSeq(text, " ") {
		if err != nil {
			break
		}
		stream.Answer(word)
		err = wait(ctx, r.pause/wordsPerPause)
	}
	return err
}

func (r right) Evaluate(ctx context.Context, brief core.Brief) (core.Evaluation, error) {
	proposal := brief.Steps[len(brief.Steps)-1].Proposal
	for _, favourite := range r.demo.story.favourites {
		if _, offered := proposal.Option(favourite.Option); offered {
			favourite.Ruling = core.RulingCommit
			return favourite, wait(ctx, r.pause)
		}
	}
	return core.Evaluation{}, errors.New("the script has no view of these options")
}

func (r right) Claims(ctx context.Context, _ core.Brief, draft string) (claims []core.Claim, err error) {
	for _, c := range r.demo.story.claims {
		if strings.Contains(draft, c.phrase) {
			claims = append(claims, core.Claim{Text: c.statement})
		}
	}
	return claims, wait(ctx, r.pause)
}

func (r right) Correct(ctx context.Context, _ core.Brief, draft string, doubted []core.Claim) (string, error) {
	for _, c := range r.demo.story.claims {
		if slices.ContainsFunc(doubted, func(d core.Claim) bool { return d.Text == c.statement }) {
			draft = strings.ReplaceAll(draft, c.phrase, c.correction)
		}
	}
	return draft, wait(ctx, 2*r.pause)
}

type left struct {
	story story
	pause time.Duration
}

func (left) Profile() core.Profile { return core.Profile{Name: modelName} }

func (l left) Ask(ctx context.Context, query core.Query) (core.Reading, error) {
	reading := core.Reading{Model: modelName, Answers: map[string]core.Judgement{}}
	for _, question := range query.Questions {
		judgement, err := l.judge(question)
		if err != nil {
			return reading, err
		}
		reading.Answers[question.ID] = judgement
	}
	return reading, wait(ctx, l.pause/3)
}

func (l left) judge(question core.Question) (core.Judgement, error) {
	if question.Kind == core.KindChoice {
		for _, pick := range l.story.picks {
			unknown := func(c core.Choice) bool { return pick[c.Label] == 0 }
			if len(pick) == len(question.Choices) && !slices.ContainsFunc(question.Choices, unknown) {
				return core.Judgement{Probabilities: pick}, nil
			}
		}
		return core.Judgement{}, fmt.Errorf("the script has no answer to %q", question.ID)
	}
	if p, scripted := l.story.permits[strings.TrimPrefix(question.ID, core.QuestionPermit)]; scripted {
		return core.Judgement{P: p}, nil
	}
	for _, c := range l.story.claims {
		if strings.Contains(question.Instructions, c.statement) {
			return core.Judgement{P: c.p}, nil
		}
	}
	return core.Judgement{P: sure}, nil
}
