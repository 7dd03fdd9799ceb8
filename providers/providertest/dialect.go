package providertest

import "math"

// A dialect frames the parts of a streamed reply for one chat protocol.
type dialect interface {
	contentType() string
	start(inputTokens int) string
	reasoning(chunk string) string
	text(chunk string, tokens map[string]float64) string
	end(end End, inputTokens, outputTokens int) string
}

const midStreamError = "the model fell over"

func topLogprobs(chunk string, tokens map[string]float64) []object {
	var top []object
	for token, p := range tokens {
		top = append(top, object{"token": token, "logprob": math.Log(p)})
	}
	return []object{{"token": chunk, "top_logprobs": top}}
}

type openAIDialect struct{}

func data(value object) string { return "data: " + encode(value) + "\n\n" }

func delta(change object) string {
	return data(object{"choices": []object{{"index": 0, "delta": change}}})
}

func (openAIDialect) contentType() string { return "text/event-stream" }
func (openAIDialect) start(int) string    { return delta(object{"role": "assistant"}) }

func (openAIDialect) reasoning(chunk string) string { return delta(object{"reasoning_content": chunk}) }

func (openAIDialect) text(chunk string, tokens map[string]float64) string {
	if tokens == nil {
		return delta(object{"content": chunk})
	}
	logprobs := object{"content": topLogprobs(chunk, tokens)}
	return data(object{"choices": []object{{"index": 0, "delta": object{"content": chunk}, "logprobs": logprobs}}})
}

func (openAIDialect) end(end End, inputTokens, outputTokens int) string {
	if end == ErrorEvent {
		return data(object{"error": object{"message": midStreamError, "code": 500}})
	}
	reason := map[End]string{Stop: "stop", Length: "length"}[end]
	return data(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}}) +
		data(object{"choices": []object{}, "usage": object{"prompt_tokens": inputTokens, "completion_tokens": outputTokens}}) +
		"data: [DONE]\n\n"
}

type anthropicDialect struct{}

func event(name string, value object) string {
	value["type"] = name
	return "event: " + name + "\n" + data(value)
}

func (anthropicDialect) contentType() string { return "text/event-stream" }

func (anthropicDialect) start(inputTokens int) string {
	return event("message_start", object{"message": object{"usage": object{"input_tokens": inputTokens, "output_tokens": 1}}}) +
		event("ping", object{})
}

func (anthropicDialect) reasoning(chunk string) string {
	return event("content_block_delta", object{"index": 0, "delta": object{"type": "thinking_delta", "thinking": chunk}})
}

func (anthropicDialect) text(chunk string, _ map[string]float64) string {
	return event("content_block_delta", object{"index": 1, "delta": object{"type": "text_delta", "text": chunk}})
}

func (anthropicDialect) end(end End, _, outputTokens int) string {
	if end == ErrorEvent {
		return event("error", object{"error": object{"type": "overloaded_error", "message": midStreamError}})
	}
	reason := map[End]string{Stop: "end_turn", Length: "max_tokens"}[end]
	return event("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": outputTokens}}) +
		event("message_stop", object{})
}

type ollamaDialect struct{}

func line(value object) string { return encode(value) + "\n" }

func (ollamaDialect) contentType() string { return "application/x-ndjson" }
func (ollamaDialect) start(int) string    { return "" }

func (ollamaDialect) reasoning(chunk string) string {
	return line(object{"message": object{"role": "assistant", "content": "", "thinking": chunk}, "done": false})
}

func (ollamaDialect) text(chunk string, _ map[string]float64) string {
	return line(object{"message": object{"role": "assistant", "content": chunk}, "done": false})
}

func (ollamaDialect) end(end End, inputTokens, outputTokens int) string {
	if end == ErrorEvent {
		return line(object{"error": midStreamError})
	}
	reason := map[End]string{Stop: "stop", Length: "length"}[end]
	return line(object{"done": true, "done_reason": reason, "prompt_eval_count": inputTokens, "eval_count": outputTokens})
}
