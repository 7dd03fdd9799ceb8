package providertest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// openAI holds what OpenAI's two protocols share.
type openAI struct{}

func openAIError(message, code string) Fault {
	failure := object{"message": message, "type": "invalid_request_error", "code": code}
	return Status(http.StatusBadRequest, encode(object{"error": failure}))
}

func (openAI) invalid(message string) Fault {
	return openAIError(message, "invalid_value")
}

func (openAI) overflow(tokens, window int) Fault {
	const words = "This model's maximum context length is %d tokens. However, your messages resulted in %d tokens."
	return openAIError(fmt.Sprintf(words, window, tokens), "context_length_exceeded")
}

// function is a declared tool.
type function struct {
	Name, Description string
	Parameters        json.RawMessage
}

func (openAI) declare(p *prompt, place string, f function) {
	checkOpenAIName(p, place+".name", f.Name)
	if f.Parameters != nil && !isPlainSchema(f.Parameters) {
		p.object("Invalid schema for function '%s': schema must have type 'object' and not have "+
			"'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.", f.Name)
	}
	p.addTool(f.Name, f.Description, f.Parameters, false)
}

func checkOpenAIName(p *prompt, place, name string) {
	if !plainName.MatchString(name) {
		p.object("Invalid '%s': string does not match pattern. "+
			"Expected a string that matches the pattern '%s'.", place, plainName)
	}
	checkOpenAILength(p, place, name, longestName)
}

func checkOpenAILength(p *prompt, place, text string, longest int) {
	switch {
	case text == "":
		p.object("Invalid '%s': empty string. Expected a string with minimum length 1, "+
			"but got an empty string instead.", place)
	case len(text) > longest:
		p.object("Invalid '%s': string too long. Expected a string with maximum length %d, "+
			"but got a string with length %d instead.", place, longest, len(text))
	}
}

func cacheDetails(p *prompt) object {
	return object{"cached_tokens": p.CachedTokens, "cache_write_tokens": p.writtenTokens}
}
