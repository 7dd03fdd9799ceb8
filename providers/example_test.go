package providers_test

import (
	"context"
	"fmt"
	"os"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/settings"
)

// A program registers its services once, before it calls cmd.Main or loads settings.
func init() {
	// An OpenAI-compatible service is one line.
	providers.Register(providers.Service{Name: "acme", BaseURL: "https://api.acme.test/v1", KeyVariable: "ACME_API_KEY"})

	// Any other is one method.
	providers.Register(providers.Service{Name: "parrot", Connect: func(c providers.Connection) (chat.Client, error) {
		return chat.ClientFunc(func(_ context.Context, request chat.Request, emit func(chat.Delta) error) (core.Usage, error) {
			return core.Usage{}, emit(chat.Delta{Text: c.Model + " was given the task " + request.Task + "."})
		}), nil
	}})
}

func ExampleRegister() {
	s, err := settings.Load(settings.Inputs{
		Environ:   []string{"RIGHT_PROVIDER=parrot", "RIGHT_MODEL=Polly", "HEMI_DATA_DIR=" + os.TempDir()},
		ExtraKeys: providers.KeyVariables(),
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	right, err := providers.NewRight(s)
	if err != nil {
		fmt.Println(err)
		return
	}
	harness := core.Harness{Right: right}
	record, err := harness.Start(context.Background(), core.Input{Message: "Hello."}).Wait()
	fmt.Println(record.Text(), err)
	// Output: Polly was given the task turn. <nil>
}
