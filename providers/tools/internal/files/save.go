package files

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/host/workspace"
	"github.com/hemi/hemi/providers/textfile"
	"github.com/hemi/hemi/providers/tools/internal/process"
	"github.com/hemi/hemi/providers/tools/internal/undo"
)

var (
	errEmptyPath = errors.New("the path is empty")
	errTooLarge  = fmt.Errorf("it would be over the limit of %d MiB", maxFile>>20)
)

// A rewrite is a call that gives a file new text.
type rewrite interface {
	apply(doc document, exists bool) (string, error)
	// report tells the model what was done.
	report(name string, pl plan) string
}

// A saver assesses and carries out rewrites.
type saver struct {
	folder  *workspace.Folder
	journal *undo.Journal
	secrets *process.Vault
}

// A plan is a rewrite worked out against the file as it is now.
type plan struct {
	undo.Change
	doc              document
	oldText, newText string
	fingerprint      string
}

// makePlan returns as much of the plan as it has made, also with an error.
func makePlan(p workspace.Path, change rewrite) (plan, error) {
	pl := plan{Change: undo.Change{Path: p.Abs}, fingerprint: "absent"}
	if info, err := Stat(p); !errors.Is(err, fs.ErrNotExist) {
		switch {
		case err != nil:
			return pl, err
		case info.Size() > maxFile:
			return pl, fmt.Errorf("%s is over the limit of %d MiB", p.Name, maxFile>>20)
		case info.Mode().Perm()&0o222 == 0:
			return pl, fmt.Errorf("%s is marked read-only", p.Name)
		}
		if pl.Before, err = os.ReadFile(p.Abs); err != nil {
			return pl, explain(p, err)
		}
		pl.Existed, pl.fingerprint = true, fmt.Sprintf("%x", sha256.Sum256(pl.Before))
		if p.Secret { // a short secret could be guessed from its hash
			pl.fingerprint = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
		if pl.doc, err = decode(pl.Before); err != nil {
			return pl, explain(p, err)
		}
		pl.oldText = unixLines(pl.doc.text)
	}
	text, err := change.apply(pl.doc, pl.Existed)
	if err == nil {
		pl.After, err = pl.doc.encode(text)
	}
	if err == nil && len(pl.After) > maxFile {
		err = errTooLarge
	}
	if err != nil {
		return pl, explain(p, err)
	}
	pl.newText = unixLines(text)
	return pl, nil
}

// assess grades what [makePlan] returned.
func (s saver) assess(tool string, p workspace.Path, pl plan, err error) core.Assessment {
	a := core.Assessment{
		Risk: core.RiskWrite, Why: "it changes " + p.Name, Summary: p.Name, Fingerprint: pl.fingerprint,
		Subjects: []core.Subject{s.folder.Subject(p)}, Grants: grantsFor(p),
	}
	if tool == editTool {
		a.Subjects = append(a.Subjects, s.folder.Restricted(workspace.WriteTool, p))
	} else if pl.Existed {
		a.Subjects = append(a.Subjects, s.folder.Restricted(editTool, p))
	}
	switch danger := p.Danger(true); {
	case danger != "":
		a.Risk, a.Why, a.Grants = core.RiskDestructive, danger, []core.Rule{core.ExactRule(tool, p.Name)}
	case err != nil:
		a.Why = "it will fail: " + err.Error()
		a.Failure = &core.Failure{
			// Nobody screens the problem, and the name that a link leads to is outside text.
			Problem: strings.Replace(err.Error(), p.Name, p.Spelt, 1),
			Reads:   []core.Subject{s.folder.Restricted(workspace.ReadTool, p)},
		}
	}
	if err == nil && !p.Secret { // the lines round a change would show a secret before anyone allowed that
		before := "a/" + p.Name
		if !pl.Existed {
			before = "/dev/null"
		}
		a.Preview = s.secrets.Redact(udiff.Unified(before, "b/"+p.Name, pl.oldText, pl.newText))
	}
	return a
}

// grantsFor covers changes beside and below a file. At the top, where that would be everything, it covers only the top.
func grantsFor(p workspace.Path) []core.Rule {
	pattern := "*"
	if dir := path.Dir(p.Name); dir != "." {
		pattern = core.ExactRule("", dir).Pattern + "/**"
	}
	return []core.Rule{{Tool: workspace.WriteTool, Pattern: pattern}, {Tool: editTool, Pattern: pattern}}
}

func (s saver) save(p workspace.Path, change rewrite, call core.Invocation) (core.Result, error) {
	result := core.Result{Trusted: true}
	pl, err := makePlan(p, change)
	switch {
	case pl.fingerprint != call.Assessment.Fingerprint || p.Name != call.Assessment.Summary:
		return result, fmt.Errorf("%s has changed since this call was made, and was left alone; read it again", p.Name)
	case err != nil:
		return result, err
	case pl.Existed && bytes.Equal(pl.Before, pl.After):
		result.Output = p.Name + " already has that content."
		return result, nil
	}
	for dir := filepath.Dir(p.Abs); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil {
			break
		}
		pl.NewFolders = append(pl.NewFolders, dir)
	}
	forget, note := func() {}, ""
	if s.secrets.Redact(pl.oldText) != pl.oldText {
		note = " It held a provider's key, so no backup was kept."
	} else if s.journal != nil {
		if forget, err = s.journal.Save(call.Conversation, call.Run, pl.Change); err != nil {
			return result, fmt.Errorf("%s was left alone, because its backup could not be saved: %w", p.Name, err)
		}
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(p.Abs), 0o777), textfile.Replace(p.Abs, pl.After, 0o666)); err != nil {
		forget()
		return result, explain(p, err)
	}
	result.Output = change.report(p.Name, pl) + note
	return result, nil
}
