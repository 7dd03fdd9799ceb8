package catalog

import (
	_ "embed" // The table is part of the binary.
	"encoding/json"
	"slices"
	"strings"
)

//go:generate go run ./generate $LITELLM_JSON models.txt

// table has a line for each model: VENDOR/NAME, a space, and its [Facts] as JSON.
// It is derived from LiteLLM's list of prices, whose licence is in LICENSE.litellm.
//
//go:embed models.txt
var table string

// Vendor is a company whose models are in the table.
type Vendor string

// The vendors, named as LiteLLM names them.
const (
	OpenAI    Vendor = "openai"
	Anthropic Vendor = "anthropic"
	Gemini    Vendor = "gemini"
	XAI       Vendor = "xai"
	DeepSeek  Vendor = "deepseek"
)

// Known returns the table's facts of a vendor's model. It reads only that model's line.
func Known(vendor Vendor, model string) (facts Facts, known bool) {
	_, rest, found := strings.Cut(table, "\n"+string(vendor)+"/"+strings.TrimPrefix(model, "models/")+" ")
	line, _, _ := strings.Cut(rest, "\n")
	return facts, found && json.Unmarshal([]byte(line), &facts) == nil
}

// KnownToRouter is [Known] for one of OpenRouter's names, such as anthropic/claude-opus-5.5.
func KnownToRouter(name string) (Facts, bool) {
	switch author, model, _ := strings.Cut(name, "/"); author {
	case "openai":
		return Known(OpenAI, model)
	case "anthropic":
		return Known(Anthropic, strings.ReplaceAll(model, ".", "-"))
	case "google":
		return Known(Gemini, model)
	case "x-ai":
		return Known(XAI, model)
	}
	return Facts{}, false
}

// Usable returns those of a vendor's models that can hold a conversation, over Responses or else Chat Completions.
func Usable(vendor Vendor, models []string, overResponses bool) []string {
	return slices.DeleteFunc(models, func(model string) bool {
		facts, _ := Known(vendor, model)
		return facts.ResponsesOnly && !overResponses || vendor == OpenAI && isOpenAISpecialist(model)
	})
}

// isOpenAISpecialist spots the models that need sound, a hosted tool or another endpoint.
func isOpenAISpecialist(model string) bool {
	return strings.HasPrefix(model, "gpt-3.5-turbo-instruct") || strings.Contains(model, "deep-research") ||
		hasWord(model, "audio", "realtime", "image", "sora", "search", "computer", "babbage", "davinci")
}
