package providertest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// ChatRequest is a request that the chat model received.
type ChatRequest struct {
	// Task is from the last "Task: NAME" line of the last message, or empty.
	Task  string
	Model string
	// Messages starts with the system prompt, wherever the protocol carries it.
	Messages []Message
	Path     string
	Header   http.Header
	Body     []byte
}

// Message is one message of a [ChatRequest].
type Message struct {
	Role, Text string
	// Images counts the images attached.
	Images int
}

// Text joins the text of all messages.
func (r ChatRequest) Text() string {
	var all strings.Builder
	for _, message := range r.Messages {
		all.WriteString(message.Text + "\n")
	}
	return all.String()
}

// On scripts the replies to a task, replacing any earlier script. Unscripted,
// the task claims finds no claims, a request with no task gets "OK", and any
// other task fails the test.
func (s *Server) On(task string, first Reply, later ...Reply) {
	s.OnFunc(task, script[ChatRequest](append([]Reply{first}, later...)))
}

// OnFunc has reply answer each request of a task. Calls may overlap.
func (s *Server) OnFunc(task string, reply func(ChatRequest) Reply) {
	s.locked(func() { s.replies[task] = reply })
}

// ChatRequests returns the chat requests so far, in order.
func (s *Server) ChatRequests() (requests []ChatRequest) {
	s.locked(func() { requests = slices.Clone(s.chatRequests) })
	return requests
}

// Tasks returns the task of each chat request so far.
func (s *Server) Tasks() []string {
	var tasks []string
	for _, request := range s.ChatRequests() {
		tasks = append(tasks, request.Task)
	}
	return tasks
}

func (s *Server) serveChat(d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := parseChat(r)
		if err != nil {
			Status(http.StatusBadRequest, encode(object{"error": err.Error()}))(w, r)
			return
		}
		var reply func(ChatRequest) Reply
		s.locked(func() {
			s.chatRequests = append(s.chatRequests, request)
			reply = s.replies[request.Task]
		})
		if reply == nil {
			reply = s.unscripted
		}
		if s.admits(w, r) {
			reply(request).stream(w, r, d, len(request.Body)/4)
		}
	}
}

func (s *Server) unscripted(request ChatRequest) Reply {
	switch request.Task {
	case "":
		return Text("OK")
	case "claims":
		return Claims()
	}
	s.t.Errorf("providertest: no reply is scripted for the task %s", request.Task)
	return Fail(Status(http.StatusBadRequest, `{"error":"no reply is scripted"}`))
}

func (reply Reply) stream(w http.ResponseWriter, r *http.Request, d dialect, inputTokens int) {
	if reply.Fault != nil {
		reply.hold.wait(r)
		reply.Fault(w, r)
		return
	}
	w.Header().Set("Content-Type", d.contentType())
	send(w, d.start(inputTokens))
	chunks := func(text string, frame func(string) string) {
		for chunk := range slices.Chunk([]rune(text), cmp.Or(reply.ChunkSize, 16)) {
			if r.Context().Err() != nil || !send(w, frame(string(chunk))) {
				return
			}
			time.Sleep(reply.Pause)
		}
	}
	chunks(reply.Reasoning, d.reasoning)
	held := 0
	if at := strings.Index(reply.Text, reply.holdAfter); at >= 0 {
		held = at + len(reply.holdAfter)
	}
	frame := func(text string) string { return d.text(text, reply.Tokens) }
	chunks(reply.Text[:held], frame)
	reply.hold.wait(r)
	chunks(reply.Text[held:], frame)
	if reply.End != BreakOff && r.Context().Err() == nil {
		send(w, d.end(reply.End, inputTokens, (len(reply.Text)+3)/4))
	}
}

// content is a message's content: a string, or a list of text and image parts.
type content Message

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.Text) == nil {
		return nil
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		c.Text += part.Text
		if strings.HasPrefix(part.Type, "image") {
			c.Images++
		}
	}
	return err
}

func parseChat(r *http.Request) (ChatRequest, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return ChatRequest{}, err
	}
	var wire struct {
		Model    string
		System   content
		Messages []struct {
			Role    string
			Content content
			Images  []string
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return ChatRequest{}, err
	}
	request := ChatRequest{Model: wire.Model, Path: r.URL.Path, Header: r.Header, Body: body}
	if wire.System.Text != "" {
		request.Messages = []Message{{Role: "system", Text: wire.System.Text}}
	}
	last := ""
	for _, m := range wire.Messages {
		request.Messages = append(request.Messages, Message{m.Role, m.Content.Text, m.Content.Images + len(m.Images)})
		last = m.Content.Text
	}
	for line := range strings.Lines(last) {
		if task, found := strings.CutPrefix(line, "Task: "); found {
			request.Task = strings.TrimSpace(task)
		}
	}
	return request, nil
}
