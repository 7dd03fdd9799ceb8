package right

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
)

// maxQuotedReply is how much of an unusable reply is shown to its author again.
const maxQuotedReply = 8 << 10

// transcript is a request whose last message does not name its task yet. It is
// a function of the brief alone, so each turn repeats the one before unchanged.
type transcript struct {
	system   string
	messages []chat.Message
	// asTurn is the text of the last message once it asks for a turn.
	asTurn string
}

// userText is the text of a user's message, alone and with the line that asks for a turn.
type userText struct {
	alone, asTurn string
}

func newUserText(text string) userText {
	asTurn := withTask(text, taskTurn, "")
	return userText{asTurn[:len(text)], asTurn}
}

func (r *Right) transcript(brief core.Brief) transcript {
	// Beside the pairs there are the request, a draft or doubtful step, and a second attempt.
	const others = 5
	t := transcript{system: r.system(brief), messages: make([]chat.Message, 0, 2*(len(brief.History)+len(brief.Steps))+others)}
	for _, exchange := range brief.History {
		met := exchange.Status == core.StatusDone
		t.messages = append(t.messages,
			chat.Message{Role: chat.User, Text: withTask(paragraphs(exchange.Message, describeExchange(exchange)), taskTurn, "")},
			chat.Message{Role: chat.Assistant, Text: r.answering(core.Outlook{Situation: exchange.Situation, GoalMet: met}, exchange.Answer)})
	}
	request := newUserText(describeRequest(brief))
	t.messages, t.asTurn = append(t.messages, chat.Message{Role: chat.User, Text: request.alone, Images: brief.Images}), request.asTurn
	for _, step := range r.wordSteps(brief.Steps) {
		t = t.answered(step.said, step.outcome)
	}
	return t
}

// answered closes the last message as a turn, and adds the reply to it and the next message.
func (t transcript) answered(reply string, next userText) transcript {
	t.messages[len(t.messages)-1].Text, t.asTurn = t.asTurn, next.asTurn
	t.messages = append(t.messages, chat.Message{Role: chat.Assistant, Text: reply}, chat.Message{Role: chat.User, Text: next.alone})
	return t
}

// ask uses the transcript up.
func (t transcript) ask(task, instruction string) chat.Request {
	last := &t.messages[len(t.messages)-1]
	last.Text = withTask(last.Text, task, instruction)
	return chat.Request{Task: task, System: t.system, Messages: t.messages}
}

func withTask(text, task, instruction string) string {
	return paragraphs(text, lines(taskLine(task), instruction))
}

func taskLine(task string) string { return "Task: " + task }

func withRetry(request chat.Request, retry *core.MalformedError) chat.Request {
	if retry == nil {
		return request
	}
	said := strings.TrimSpace(retry.Reply)
	if turn := retry.Turn; turn != nil {
		said = writeHeader(core.Outlook{Situation: turn.Situation, Plan: turn.Plan}, turn.Proposal, "")
	}
	if len(said) > maxQuotedReply {
		said = strings.ToValidUTF8(said[:maxQuotedReply], "") + "…"
	}
	complaint := "That reply cannot be used: " + retry.Problem + ". Write it again, in the form asked for."
	asked := request.Messages[len(request.Messages)-1].Text
	task := asked[strings.LastIndex(asked, taskLine(request.Task)):]
	request.Messages = append(request.Messages,
		chat.Message{Role: chat.Assistant, Text: cmp.Or(said, "…")},
		chat.Message{Role: chat.User, Text: paragraphs(complaint, task)})
	return request
}

// said is the turn that led to a step, in the form that the model is asked to write.
func (r *Right) said(step core.Step) string {
	if step.Verification != nil {
		return r.answering(step.Outlook, step.Verification.Answer)
	}
	return writeHeader(step.Outlook, &step.Proposal, "")
}

func (r *Right) answering(outlook core.Outlook, answer string) string {
	if r.jsonOnly() {
		return writeHeader(outlook, nil, answer)
	}
	return strings.TrimSpace(writeHeader(outlook, nil, "") + "\n" + answer)
}

func writeHeader(outlook core.Outlook, proposal *core.Proposal, answer string) string {
	header := struct {
		Situation string         `json:"situation"`
		Plan      []string       `json:"plan"`
		GoalMet   bool           `json:"goal_met"`
		Proposal  *core.Proposal `json:"proposal"`
		Answer    string         `json:"answer,omitempty"`
	}{outlook.Situation, append([]string{}, outlook.Plan...), outlook.GoalMet, nil, answer}
	if proposal != nil {
		header.Proposal = new(*proposal)
		header.Proposal.Options = slices.Clone(proposal.Options)
		for i := range header.Proposal.Options {
			header.Proposal.Options[i].Assessment = core.Assessment{}
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(header) // Arguments were valid JSON when they were read.
	return strings.TrimSpace(text.String())
}
