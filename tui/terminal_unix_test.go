//go:build unix

package tui

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"

	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
)

func TestAPanicLeavesTheTerminalAsItWas(t *testing.T) {
	t.Setenv("TERM", "xterm-256color")
	for where, breakIt := range map[string]func(o *Options, shown <-chan struct{}){
		"on the screen's goroutine": func(o *Options, _ <-chan struct{}) {
			o.Toolbox = func(*settings.Settings) (*tools.Toolbox, error) { panic("a fault") }
		},
		"in the background": func(o *Options, shown <-chan struct{}) {
			o.Connect = func(*settings.Settings) (Connection, error) {
				<-shown
				panic("a fault")
			}
		},
	} {
		t.Run(where, func(t *testing.T) {
			master, device, err := pty.Open()
			if err != nil {
				t.Skip("there is no pseudo-terminal:", err)
			}
			defer master.Close()
			before, err := term.GetState(device.Fd())
			if err = errors.Join(err, pty.Setsize(device, &pty.Winsize{Cols: 80, Rows: 24})); err != nil {
				t.Fatal(err)
			}
			shown, written := make(chan struct{}), make(chan string)
			go func() {
				var output strings.Builder
				for err := error(nil); err == nil && !strings.Contains(output.String(), "commands"); {
					_, err = io.CopyN(&output, master, 1)
				}
				_, _ = master.WriteString("/undo\r")
				close(shown)
				_, _ = io.Copy(&output, master) // it ends in an error when the device is closed
				written <- output.String()
			}()
			opts := testOptions(t, 0)
			opts.In, opts.Out = device, device
			breakIt(&opts, shown)
			if err := Run(t.Context(), opts); !errors.Is(err, tea.ErrProgramPanic) {
				t.Errorf("the error is %v", err)
			}
			after, _ := term.GetState(device.Fd())
			device.Close()
			output := <-written
			if !reflect.DeepEqual(before, after) || strings.LastIndex(output, "\x1b[?1049h") > strings.LastIndex(output, "\x1b[?1049l") {
				t.Errorf("the terminal was not put back: %q", output)
			}
		})
	}
}
