package settings

import "github.com/hemi/hemi/providers/internal/blank"

// Blank puts "[redacted]" for each secret in a text that is bound for a model. Besides [Settings.Secrets], it knows
// the credentials in the environment and in the working folder's secret files, and the well-known forms of
// keys and tokens. It is safe for concurrent use.
func (s *Settings) Blank(text string) string { return s.blanker().Blank(text) }

func (s *Settings) newBlanker() *blank.Blanker {
	blanker := &blank.Blanker{}
	blanker.Watch(s.Paths.WorkDir)
	blanker.AddKeys(s.secrets)
	blanker.AddEnviron(s.inputs.Environ)
	return blanker
}
