package providertest

import "strings"

// sign returns Claude's signature for thinking that follows the prompt. Its three
// parts cover the thinking with its model, all that came before, and the last signature.
func (p *prompt) sign(thinking string) string {
	return strings.Join([]string{digestOf(p.Model, thinking), p.history, digestOf(p.signed)}, ".")
}

// addThinking appends a block of thinking, and objects unless its signature holds at that place.
func (p *prompt) addThinking(place, thinking, signature string) {
	const invalid = "%s: Invalid `signature` in `thinking` block"
	got, want := strings.Split(signature, "."), strings.Split(p.sign(thinking), ".")
	switch {
	case len(got) != len(want) || got[0] != want[0]:
		p.object(invalid, place)
	case got[1] != want[1], p.signed != "" && got[2] != want[2]: // Thinking may be dropped, but only from the front.
		p.object(invalid+". The block is bound to a different conversation. Remove the block, "+
			"or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\".", place)
	}
	p.signed = signature
	p.addUnsigned("thinking", thinking, false)
}
