package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hemi/hemi/core/internal/clip"
)

// batchMark comes between a question's id and the number of its call in a batch.
// No option's id holds it, so no answer can be taken for another call's.
const batchMark = "#"

// decideEach is [Decide] for the proposals of one turn, which share a scene and one query.
// If they do not fit the left together, each is asked alone, so that one long call spoils no other.
func decideEach(ctx context.Context, left Left, scene Scene, proposals []Proposal) (decisions []Decision, usage Usage) {
	if len(proposals) > 1 {
		var err error
		if decisions, usage, err = decideTogether(ctx, left, scene, proposals); !errors.Is(err, ErrOverflow) {
			return decisions, usage
		}
	}
	decisions = make([]Decision, len(proposals))
	for i, proposal := range proposals {
		var spent Usage
		scene.Proposal = proposal
		decisions[i], spent = Decide(ctx, left, scene)
		usage = usage.Add(spent)
	}
	return decisions, usage
}

func decideTogether(ctx context.Context, left Left, scene Scene, proposals []Proposal) ([]Decision, Usage, error) {
	own := make([]Questions, len(proposals))
	var all Questions
	for i, proposal := range proposals {
		scene.Proposal = proposal
		own[i] = scene.questionsInBatch()
		for _, question := range own[i] {
			question.ID = idInBatch(question.ID, i)
			all = append(all, question)
		}
	}
	scene.Proposal, scene.batch = Proposal{}, proposals
	state, shortened := scene.stateWithin(ProfileOf(left).Limits.singleRoom() - all.largest())
	reading, provenance, err := askEvery(ctx, left, Query{State: state, Questions: all})
	var edition Edition
	if err == nil {
		edition = editionOf(ctx, left, provenance, Wording())
	}
	decisions := make([]Decision, len(proposals))
	for i, proposal := range proposals {
		part := Reading{Answers: map[string]Judgement{}}
		for _, question := range own[i] {
			part.Answers[question.ID] = reading.Answers[idInBatch(question.ID, i)]
		}
		decisions[i] = newDecision(proposal, Query{State: state, Questions: own[i]}, part, provenance, err)
		decisions[i].Edition, decisions[i].Shortened = edition, shortened
	}
	return decisions, reading.Usage, err
}

func idInBatch(id string, index int) string {
	if index == 0 {
		return id
	}
	return fmt.Sprint(id, batchMark, index+1)
}

// questionsInBatch are the scene's questions, each of which says which call of the turn it is about.
func (s Scene) questionsInBatch() Questions {
	questions := s.questions()
	fit := &questions[slices.IndexFunc(questions, func(q Question) bool { return q.ID == QuestionFit })]
	fit.Instructions = "Is at least one of these options a useful step towards what `request` asks for?"
	for _, option := range s.Proposal.Options {
		fit.Instructions += "\n" + clip.Middle(option.describe(true), 2*briefLimit)
	}
	return questions
}

// describeBatch lists a turn's calls in brief. Each permit carries its own call in full.
func describeBatch(proposals []Proposal) string {
	lines := make([]string, len(proposals))
	for i, proposal := range proposals {
		calls := make([]string, len(proposal.Options))
		for j, option := range proposal.Options {
			calls[j] = clip.Middle(option.Call(), briefLimit)
		}
		lines[i] = fmt.Sprintf("%d. %s", i+1, strings.Join(calls, " or "))
	}
	return strings.Join(lines, "\n")
}
