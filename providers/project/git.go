package project

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hemi/hemi/providers/internal/host/workspace"
)

const (
	maxChanges = 15
	shortHash  = 12
)

// repository finds the one whose working tree holds the working folder, without running git.
func (p *Project) repository() (workspace.Repository, bool) {
	repos := workspace.RepositoriesFrom(p.opts.Folder.Root())
	if len(repos) == 0 {
		return workspace.Repository{}, false
	}
	repo := repos[len(repos)-1]
	isBare := repo.State == repo.Top
	return repo, repo.IsSound() && !isBare
}

// git describes the repository. Where git cannot be asked, it gives what the HEAD file says.
func (p *Project) git(ctx context.Context, repo workspace.Repository) string {
	text := "Git is " + p.branch(repo.Head())
	status, known := p.status(ctx, repo)
	if status.noCommits {
		text += ", with no commits yet"
	}
	if repo.Top != p.opts.Folder.Root() {
		text += ". The repository's root is at " + p.relative(repo.Top) + "/"
	}
	if !known {
		return text + ". Uncommitted: not checked."
	}
	return text + ". Uncommitted: " + p.uncommitted(repo, status.changes) + "."
}

// branch names what a sound repository's HEAD holds.
func (p *Project) branch(head string) string {
	ref, isRef := strings.CutPrefix(head, "ref: ")
	switch name := strings.TrimPrefix(strings.TrimSpace(ref), "refs/heads/"); {
	case !isRef:
		return "on no branch, at the commit " + head[:shortHash]
	case name == ".invalid": // Git writes this when it keeps its refs in a table.
		return "on a branch"
	default:
		return "on the branch " + p.label(name, maxName)
	}
}

type status struct {
	noCommits bool
	changes   []change
}

// A change is a path from the repository's root, with git's two letters for what has happened to it.
type change struct{ code, path string }

// status reports false if git may not be asked, or fails. The right can still ask it, through the gate.
func (p *Project) status(ctx context.Context, repo workspace.Repository) (status, bool) {
	if p.opts.GitStatus == nil {
		return status{}, false
	}
	output, err := p.opts.GitStatus(ctx, repo.Top)
	if err != nil {
		return status{}, false
	}
	var s status
	for entry := range strings.SplitSeq(output, "\x00") {
		if header, ok := strings.CutPrefix(entry, "## "); ok {
			s.noCommits = strings.HasPrefix(header, "No commits yet on ")
		} else if len(entry) > len("XY ") {
			s.changes = append(s.changes, change{code: entry[:2], path: entry[3:]})
		}
	}
	return s, true
}

func (p *Project) uncommitted(repo workspace.Repository, changes []change) string {
	if len(changes) == 0 {
		return "nothing"
	}
	var items []string
	for _, c := range changes[:min(len(changes), maxChanges)] {
		name := p.relative(filepath.Join(repo.Top, c.path))
		if strings.HasSuffix(c.path, "/") {
			name += "/"
		}
		items = append(items, p.label(name, maxName)+" ("+c.word()+")")
	}
	if more := len(changes) - maxChanges; more > 0 {
		items = append(items, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(items, ", ")
}

func (c change) word() string {
	switch {
	case c.code == "??":
		return "untracked"
	case strings.Contains(c.code, "U") || c.code == "AA" || c.code == "DD":
		return "in conflict"
	case strings.Contains(c.code, "D"):
		return "deleted"
	case strings.Contains(c.code, "A"):
		return "added"
	}
	return "modified"
}
