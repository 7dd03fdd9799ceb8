package cmd

import (
	"context"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/tools"
)

// signoffBell is a journal that rings a webhook when a run stops for a person.
type signoffBell struct {
	app  *app
	hook tools.Webhook
}

func (b signoffBell) Append(ctx context.Context, event core.Event) error {
	if end, ok := event.Data.(core.End); ok && end.Status == core.StatusNeedsHuman {
		record, err := b.lastRun(ctx, event.Conversation)
		b.app.background.Go(func() {
			if err == nil {
				err = core.Contain(func() error { return b.hook.Notify(ctx, record) })
			}
			if err != nil {
				b.app.notify(err.Error())
			}
		})
	}
	return nil
}

func (b signoffBell) lastRun(ctx context.Context, id string) (core.Record, error) {
	c, err := b.app.store.Get(ctx, id)
	if err != nil {
		return core.Record{}, err
	}
	return c.Last(ctx)
}
