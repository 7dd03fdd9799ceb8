package providers

import (
	"testing"

	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/settings"
)

func TestAPlaceThatPanicsHasNothingToOffer(t *testing.T) {
	broken := place{service: Service{Connect: func(Connection) (chat.Client, error) { panic("broken") }}}
	if offer := broken.look(t.Context(), new(settings.Settings)); offer.Right != nil || offer.Left != nil {
		t.Errorf("got %+v", offer)
	}
}
