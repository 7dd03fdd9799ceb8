package undo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Outcome is what became of one file.
type Outcome struct {
	Path    string
	Existed bool   // before the run, so it was restored and not removed
	Kept    bool   // it changed since, and was left alone
	Backup  string // for a kept file that existed: its content before the run
}

// A Report is what came of one undo.
type Report struct {
	Outcomes []Outcome
	// Omitted is what was done and cannot be put back.
	Omitted []string
	// Next are the files that another undo would put back. They are given if this one had none.
	Next []string
}

// Undo puts back the conversation's newest run, wherever it worked, or with "" this folder's. Each call goes one
// run further back. Runs that left nothing to put back are told of first, so that an earlier one is no surprise.
func (j *Journal) Undo(conversation string) (report Report, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	owner := tag(j.folder)
	if conversation != "" {
		owner = tag(conversation) + "-"
	}
	for _, dir := range j.runsOf(owner) {
		changes, err := load(dir)
		switch {
		case err != nil:
			return report, err
		case len(changes) > 0 && len(report.Omitted) > 0:
			for _, change := range changes {
				report.Next = appendNew(report.Next, change.Path)
			}
			return report, nil
		}
		for _, file := range filesIn(dir, omittedSuffix) {
			what, err := os.ReadFile(file)
			if err != nil {
				return report, err
			}
			report.Omitted = appendNew(report.Omitted, string(what))
		}
		report.Outcomes, err = j.putBack(conversation, dir, changes)
		if err != nil || len(changes) > 0 {
			return report, err
		}
	}
	if len(report.Omitted) == 0 {
		return report, ErrNothing
	}
	return report, nil
}

func appendNew(texts []string, text string) []string {
	if slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}

// putBack restores a run's changes, and takes it off the record.
func (j *Journal) putBack(conversation, dir string, changes []entry) ([]Outcome, error) {
	var outcomes []Outcome
	for _, change := range slices.Backward(changes) {
		outcome, err := j.restore(conversation, dir, change)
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
	for _, file := range filesIn(dir, entrySuffix) {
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

func (j *Journal) restore(conversation, dir string, e entry) (Outcome, error) {
	outcome := Outcome{Path: e.Path, Existed: e.Existed}
	content, now := current(e.Path)
	switch {
	case e.Existed && now == e.Before, !e.Existed && now == "":
		return outcome, nil
	case now != e.After:
		outcome.Kept = true
		if e.Existed {
			outcome.Backup = filepath.Join(dir+keptSuffix, e.Before)
		}
		return outcome, nil
	case e.Existed:
		before, err := os.ReadFile(filepath.Join(dir, e.Before))
		if err != nil {
			return outcome, err
		}
		return outcome, j.Write(conversation, Change{Path: e.Path, Existed: true, Before: content, After: before})
	}
	err := os.Remove(e.Path)
	for _, folder := range e.NewFolders {
		_ = os.Remove(folder) // fails, as it should, unless the folder is empty
	}
	return outcome, err
}

// current returns a file's content and its digest. That is "" for a missing
// file, and matches no content if the path is no longer a plain file.
func current(path string) (content []byte, state string) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ""
	}
	resolved, _ := filepath.EvalSymlinks(path)
	if err != nil || !info.Mode().IsRegular() || !strings.EqualFold(resolved, path) || info.Size() > maxBytes {
		return nil, "changed"
	}
	content, err = os.ReadFile(path)
	if err != nil {
		return nil, "changed"
	}
	return content, digest(content)
}
