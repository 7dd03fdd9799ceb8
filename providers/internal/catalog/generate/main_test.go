package main

import "testing"

func TestOnlyTheVendorsChatModelsAreKept(t *testing.T) {
	got, err := convert([]byte(`{
		"sample_spec": {"max_input_tokens": "a note", "mode": "chat"},
		"reseller/m": {"litellm_provider": "reseller", "mode": "chat", "max_input_tokens": 1},
		"embedder": {"litellm_provider": "openai", "mode": "embedding", "max_input_tokens": 1},
		"no-window": {"litellm_provider": "openai", "mode": "chat"},
		"xai/g": {
			"litellm_provider": "xai", "mode": "responses", "max_input_tokens": 9, "supports_function_calling": false
		},
		"c": {
			"litellm_provider": "anthropic", "mode": "chat", "max_input_tokens": 9, "supports_reasoning": true,
			"input_cost_per_token": 1e-7, "output_cost_per_token": 5e-7, "cache_read_input_token_cost": 1e-8,
			"input_cost_per_token_above_100k_tokens": 2e-7, "input_cost_per_token_above_100k_tokens_batches": 1
		}
	}`))
	want := heading + `anthropic/c {"window":9,"reasoning":"on-budget","price":{"input":0.1,"output":0.5,"read":0.01,` +
		`"long":{"input":0.2,"output":0.5},"long_from":100000}}` + "\n" +
		`xai/g {"window":9,"reasoning":"never","no_tools":true,"responses_only":true}` + "\n"
	if got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := convert([]byte(`{}`)); err == nil {
		t.Error("an empty list would replace the table")
	}
}
