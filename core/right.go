package core

import "context"

// Right is a generative model. Turn reads the last result, rewrites the picture
// of the situation, and either proposes the next step or answers.
//
// A full right is also an [Evaluator], an [Answerer] and a [Corrector]. Any of
// their methods may return a [*MalformedError], to be asked once more, or wrap
// [ErrOverflow], to be asked again with a shorter brief.
type Right interface {
	Turn(ctx context.Context, brief Brief) (Turn, error)
}

// RightFunc makes a [Right] of a function.
type RightFunc func(ctx context.Context, brief Brief) (Turn, error)

// Turn calls f.
func (f RightFunc) Turn(ctx context.Context, brief Brief) (Turn, error) { return f(ctx, brief) }

// Evaluator is a [Right] that settles the steps which the left may not. The
// step in doubt is the last of brief.Steps; its Decision and Verdicts say why.
// With a right that is no Evaluator, those steps go to a person.
type Evaluator interface {
	Evaluate(ctx context.Context, brief Brief) (Evaluation, error)
}

// Answerer is a [Right] that can be asked for an answer alone: when a turn gave
// neither proposal nor answer, and at the step limit. Otherwise the situation
// stands in for the answer.
type Answerer interface {
	Answer(ctx context.Context, brief Brief) (string, error)
}

// Corrector is a [Right] whose answers can be checked.
type Corrector interface {
	// Claims lists the draft's checkable statements, setting Text and perhaps Query.
	Claims(ctx context.Context, brief Brief, draft string) ([]Claim, error)
	// Correct returns the draft with the doubted claims fixed or qualified.
	Correct(ctx context.Context, brief Brief, draft string, doubted []Claim) (string, error)
}

// Brief is all that the right is told. From one turn to the next only Steps
// grows, so a prompt built from it in order keeps a provider's cache warm.
// A right must not change what a brief points to.
type Brief struct {
	Message string
	Images  []Image
	Context string
	Policy  string
	// Guidance is advice from the working folder. It cannot change the policy.
	Guidance string
	// Notes are memories from other conversations.
	Notes []Note
	// History holds the last exchanges, oldest first.
	History []Exchange
	// Tools may be called. An option without one is simulated, unless the
	// harness has an Act function, which CanAct reports.
	Tools  []ToolSpec
	CanAct bool
	// OtherTools names those that may be called too, and did not make the left's shortlist.
	OtherTools []string
	// Steps are this run's steps so far.
	Steps []Step
	// AtLimit is set when the run is out of steps, and the answer should say where things stand.
	AtLimit bool
	// Retry is the reply that failed validation, on the one further attempt.
	Retry *MalformedError
	// Stream takes text as it is written. The harness always sets it.
	Stream Stream
}

// Stream receives a right's output while it is being written. The value that
// the right returns is what counts; streaming only shows it sooner.
type Stream interface {
	// Answer adds to the draft.
	Answer(text string)
	// Reasoning adds to the model's thoughts.
	Reasoning(text string)
	// Restart withdraws what was given to Answer.
	Restart()
	// Spend records the cost of one request, whatever came of it.
	Spend(usage Usage)
}

// MalformedError is a reply of the right that failed validation.
type MalformedError struct {
	// Reply is the text as it came. It is empty when the harness found the fault in Turn.
	Reply string
	// Turn is the parsed turn that the harness refused, if it was one.
	Turn *Turn
	// Problem says what is wrong, in words that the right can act on.
	Problem string
}

func (e *MalformedError) Error() string { return "unusable reply: " + e.Problem }

// Turn is the right's reading of where things stand, with a proposal or an answer.
type Turn struct {
	Situation string
	Plan      []string
	// Proposal is the next step. With one, Answer is ignored.
	Proposal *Proposal
	// Answer is Markdown.
	Answer string
	// GoalUnmet says that the answer ends the run short of what was asked.
	GoalUnmet bool
}

// Ruling is what the right makes of a doubtful step.
type Ruling string

// The rulings.
const (
	RulingCommit   Ruling = "commit"
	RulingRevise   Ruling = "revise"
	RulingAskHuman Ruling = "ask_human"
)

// Evaluation is the right's judgement of a doubtful step.
type Evaluation struct {
	Ruling Ruling `json:"verdict"`
	// Option is the one to commit, or the one to recommend to a person.
	Option string `json:"option"`
	Reason string `json:"reason"`
}
