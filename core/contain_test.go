package core_test

import (
	"io"
	"regexp"
	"testing"

	"github.com/hemi/hemi/core"
)

func panicOutright() error { panic("no such luck") }

func panicInTheRuntime() error {
	var counts map[string]int
	counts["x"]++ //nolint:staticcheck // The panic is the point.
	return nil
}

func TestContainNamesAPanicAndItsPlace(t *testing.T) {
	for want, work := range map[string]func() error{
		`^internal error: no such luck \(in core_test\.panicOutright:\d+\)$`:  panicOutright,
		`^internal error: .*nil map \(in core_test\.panicInTheRuntime:\d+\)$`: panicInTheRuntime,
		`^EOF$`: func() error { return io.EOF },
	} {
		if err := core.Contain(work); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
