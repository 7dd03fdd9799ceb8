// Package undo keeps what the file tools replaced, a run at a time, so that
// this process or a later one can put it back.
package undo

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hemi/hemi/providers/textfile"
)

// Older runs are dropped once either limit is passed.
const (
	maxRuns  = 100
	maxBytes = 256 << 20
)

// keptSuffix marks a run that was undone, but for files that had changed since.
const keptSuffix = ".kept"

// ErrNothing says that no run's changes are on record.
var ErrNothing = errors.New("there are no file changes to undo")

// A Journal is the record for one working folder. Each run has a directory,
// named by time, folder, conversation and run, with a numbered entry for each change.
type Journal struct {
	dir, folder string
	mu          sync.Mutex
}

// New returns the journal that keeps its backups in dir, which is made when first needed.
func New(dir, folder string) *Journal { return &Journal{dir: dir, folder: folder} }

// A Change is a write that is about to happen.
type Change struct {
	Path          string
	Existed       bool
	Before, After []byte
	NewFolders    []string // made to hold the file, deepest first
}

type entry struct {
	Path       string   `json:"path"`
	Existed    bool     `json:"existed"`
	Before     string   `json:"before"`
	After      string   `json:"after"`
	NewFolders []string `json:"new_folders,omitempty"`
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
func tag(text string) string    { return "-" + digest([]byte(text))[:12] }

// Save records a change before it is made. Call forget if it then is not.
func (j *Journal) Save(conversation, run string, change Change) (forget func(), err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	owner := tag(j.folder) + tag(conversation) + tag(run)
	dir, found := j.newest(owner)
	if !found {
		j.prune()
		dir = filepath.Join(j.dir, fmt.Sprintf("%020d", time.Now().UnixNano())+owner)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	e := entry{change.Path, change.Existed, digest(change.Before), digest(change.After), change.NewFolders}
	record, err := json.Marshal(e)
	if err == nil && change.Existed {
		err = textfile.Replace(filepath.Join(dir, e.Before), change.Before, 0o600)
	}
	file := filepath.Join(dir, fmt.Sprintf("%06d.json", len(entryFiles(dir))))
	if err == nil {
		err = textfile.Replace(file, record, 0o600)
	}
	return func() {
		if os.Remove(file) == nil && len(entryFiles(dir)) == 0 {
			_ = os.RemoveAll(dir)
		}
	}, err
}

func entryFiles(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if filepath.Ext(e.Name()) == ".json" {
			files = append(files, filepath.Join(dir, e.Name()))
		}
	}
	return files
}

func (j *Journal) newest(owner string) (string, bool) {
	runs, _ := os.ReadDir(j.dir)
	for _, run := range slices.Backward(runs) {
		if strings.Contains(run.Name(), owner) && !strings.HasSuffix(run.Name(), keptSuffix) {
			return filepath.Join(j.dir, run.Name()), true
		}
	}
	return "", false
}

// prune makes room for one more run.
func (j *Journal) prune() {
	runs, _ := os.ReadDir(j.dir)
	var size int64
	for i, run := range slices.Backward(runs) {
		dir := filepath.Join(j.dir, run.Name())
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if info, err := file.Info(); err == nil {
				size += info.Size()
			}
		}
		if len(runs)-i >= maxRuns || size > maxBytes {
			_ = os.RemoveAll(dir) // tried again with the next run
		}
	}
}

// An Outcome is what became of one file.
type Outcome struct {
	Path    string
	Existed bool   // before the run, so it was restored and not removed
	Kept    bool   // it changed since, and was left alone
	Backup  string // for a kept file that existed: its content before the run
}

// Undo puts back the newest run of the conversation, or of any if that is "".
// Each call goes one run further back.
func (j *Journal) Undo(conversation string) ([]Outcome, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	owner := tag(j.folder)
	if conversation != "" {
		owner += tag(conversation)
	}
	dir, found := j.newest(owner)
	if !found {
		return nil, ErrNothing
	}
	changes, err := load(dir)
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for _, change := range slices.Backward(changes) {
		outcome, err := restore(dir, change)
		if err != nil {
			return outcomes, fmt.Errorf("cannot put %s back: %w", change.Path, err)
		}
		if !slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Path == outcome.Path }) {
			outcomes = append(outcomes, outcome)
		}
	}
	slices.Reverse(outcomes)
	if slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Backup != "" }) {
		return outcomes, os.Rename(dir, dir+keptSuffix)
	}
	return outcomes, os.RemoveAll(dir)
}

// load reads a run's changes, joining those to one file that nothing else came between.
func load(dir string) ([]entry, error) {
	var changes []entry
	last := map[string]int{}
	for _, file := range entryFiles(dir) {
		var e entry
		data, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(data, &e)
		}
		if err != nil {
			return nil, fmt.Errorf("the undo record %s is damaged; remove its folder to go further back: %w", file, err)
		}
		if i, ok := last[e.Path]; ok && e.Existed && changes[i].After == e.Before {
			changes[i].After = e.After
			continue
		}
		last[e.Path] = len(changes)
		changes = append(changes, e)
	}
	return changes, nil
}

func restore(dir string, e entry) (Outcome, error) {
	outcome := Outcome{Path: e.Path, Existed: e.Existed}
	switch now := currentDigest(e.Path); {
	case e.Existed && now == e.Before, !e.Existed && now == "":
		return outcome, nil
	case now != e.After:
		if outcome.Kept = true; e.Existed {
			outcome.Backup = filepath.Join(dir+keptSuffix, e.Before)
		}
		return outcome, nil
	case e.Existed:
		before, err := os.ReadFile(filepath.Join(dir, e.Before))
		if err != nil {
			return outcome, err
		}
		return outcome, textfile.Replace(e.Path, before, 0o600)
	}
	err := os.Remove(e.Path)
	for _, folder := range e.NewFolders {
		_ = os.Remove(folder) // fails, as it should, unless the folder is empty
	}
	return outcome, err
}

// currentDigest is "" for a missing file, and matches no content if the path is no longer a plain file.
func currentDigest(path string) string {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	if resolved, _ := filepath.EvalSymlinks(path); err != nil || !info.Mode().IsRegular() || !strings.EqualFold(resolved, path) || info.Size() > maxBytes {
		return "changed"
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "changed"
	}
	return digest(data)
}
