package project_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hemi/hemi/providers/internal/host/workspace"
	"github.com/hemi/hemi/providers/internal/scratch"
	"github.com/hemi/hemi/providers/project"
)

func TestAUsualRepositoryIsDescribedBrieflyAndAlike(t *testing.T) {
	w := newWorld(t, scratch.Files{"repo/main.go": "", "repo/README.md": ""})
	w.commit("repo")
	w.write(scratch.Files{"repo/main.go": "changed", "repo/internal/new.go": "", "repo/notes.txt": ""})
	briefings := w.describe("repo")
	var topics []string
	size := 0
	for _, briefing := range briefings {
		topics, size = append(topics, briefing.Topic), size+len(briefing.Text)
	}
	if !slices.Equal(topics, []string{"folder", "date", "git"}) || size > 500 {
		t.Errorf("%v take %d bytes", topics, size)
	}
	wantPart(t, told(briefings, "folder"), "Working folder: "+w.at("repo")+"\nSystem: "+runtime.GOOS)
	wantPart(t, told(briefings, "folder"), "sh\n</environment>")
	again := w.describe("repo")
	wantEqual(t, told(again, "folder")+told(again, "git"), told(briefings, "folder")+told(briefings, "git"))
}

func TestTheDateChangesOnlyWithTheDay(t *testing.T) {
	now := time.Date(2031, time.March, 4, 0, 0, 0, 0, time.UTC)
	p := project.New(project.Options{
		Folder: scratch.Must(workspace.New(t.TempDir(), "", nil, nil)), Now: func() time.Time { return now },
		Redact: func(text string) string { return text }, Notify: func(notice string) { t.Error(notice) },
	})
	for _, want := range []string{"Tuesday, 2031-03-04", "Tuesday, 2031-03-04", "Wednesday, 2031-03-05"} {
		wantEqual(t, told(p.Describe(t.Context()), "date"), "Today is "+want+".")
		now = now.Add(23 * time.Hour)
	}
}

func TestWithNoToolsThereIsGuidanceButNoShellAndNoNamesOfFiles(t *testing.T) {
	w := newWorld(t, scratch.Files{"repo/AGENTS.md": "tabs", "repo/diary.txt": ""})
	w.git("repo", "init")
	w.groups = nil
	briefings := w.describe("repo")
	wantEqual(t, advice(briefings), "tabs")
	wantEqual(t, told(briefings, "git"), "<git>\nBranch: main\nUncommitted: not checked\n</git>")
	if place := told(briefings, "folder"); strings.Contains(place, "Shell:") {
		t.Errorf("a shell is named in %s", place)
	}
}
