package providertest_test

import (
	"strings"
	"testing"

	"github.com/hemi/hemi/providers/providertest"
)

func TestATurnTakesTheFormThatTheRequestCallsFor(t *testing.T) {
	const (
		bare    = `{'messages':[{'role':'user','content':'Task: turn'}]}`
		start   = `{'tools':[{'function':{'name':'plan'}}],'messages':[{'role':'user','content':'Go.'}`
		planned = `,{'role':'assistant','tool_calls':[{'id':'call_3','function':{'name':'plan','arguments':{}}}]},` +
			`{'role':'tool','tool_call_id':'call_3','content':'ok'}`
	)
	server, proposal := providertest.New(t), providertest.Propose(providertest.Option{ID: "wait"})
	server.On("turn", proposal, proposal, providertest.Turn{Answer: "I cannot."}.Reply(), providertest.Answer("Done."))
	for i, step := range []struct {
		body  string
		wants []string
		never string
	}{
		{bare, []string{`"content":"{\"goal_met\":fals"`}, "tool_calls"},
		{start + "]}", []string{
			`{"goal_met":false,"plan":["Take the step"],"situation":"A step is needed."},"index":0,"name":"plan"`,
			`"options":[{"id":"wait","description":"wait"}],` +
				`"rationale":"It is the next step.","stakes":"low"},"index":1,"name":"choose"`,
		}, "proposal"},
		{start + "]}", []string{`"goal_met":false`, `"name":"plan"},"id":"call_3"`}, "I cannot."},
		{start + planned + "]}", []string{`"content":"I cannot."`}, "goal_met"},
		{start + "]}", []string{`"content":"Done."`}, "goal_met"},
		{strings.Replace(start, "Go.", "Task: compact", 1) + "]}", []string{"Summary"}, "Done."},
	} {
		_, reply := post(t, server, ollama, step.body)
		for _, want := range step.wants {
			if !strings.Contains(reply, want) || strings.Contains(reply, step.never) {
				t.Errorf("request %d: got %s, want %s", i+1, reply, want)
			}
		}
	}
}
