package cmd

import (
	"context"
	"slices"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
)

func gateOf(s *settings.Settings) core.Gate {
	return core.Gate{
		Thresholds: core.Thresholds{Commit: s.Harness.Commit, PermitYes: s.Harness.PermitYes, PermitNo: s.Harness.PermitNo},
		Autonomy:   core.Autonomy(s.Harness.Autonomy),
	}
}

// calibratedVariables are the settings that a calibration stands in for, unless the user has set them.
var calibratedVariables = map[string]string{
	core.CalibratesCommit: "HARNESS_COMMIT_THRESHOLD", core.CalibratesPermit: "HARNESS_PERMIT_YES_THRESHOLD",
}

func setByUser(s *settings.Settings, c core.Calibration) bool {
	return s.Value(calibratedVariables[c.Question]).Source.Origin != settings.FromDefault
}

// calibratedGate returns the gate of the settings, with the stored calibrations that they leave room for.
func (a *app) calibratedGate(ctx context.Context, s *settings.Settings) (core.Gate, error) {
	gate := gateOf(s)
	store, err := a.openStore()
	if err == nil {
		gate.Calibrations, err = store.Calibrations(ctx)
	}
	gate.Calibrations = slices.DeleteFunc(gate.Calibrations, func(c core.Calibration) bool { return setByUser(s, c) })
	return gate, err
}
