package grade

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hemi/hemi/providers/tools/internal/workspace"
)

// maxGitFile bounds the index or settings file that is read to grade a git command.
const maxGitFile = 64 << 20

// A repository is where git keeps one working tree's state.
type repository struct {
	top      string // the working tree
	state    string // holds the index
	settings string // holds the config; another folder for a linked worktree
}

// repositoriesFrom lists those that git could take for dir's. It passes over one that is damaged, and looks further up.
func repositoriesFrom(dir string) (repos []repository) {
	for ; ; dir = filepath.Dir(dir) {
		for _, repo := range repositoriesAt(dir) {
			if repos = append(repos, repo); repo.isSound() {
				return repos
			}
		}
		if dir == filepath.Dir(dir) {
			return repos
		}
	}
}

func repositoriesAt(dir string) (repos []repository) {
	add := func(state string) {
		repos = append(repos, repository{top: dir, state: state, settings: leadsTo(state, string(readSmall(filepath.Join(state, "commondir"))))})
	}
	if state := filepath.Join(dir, ".git"); workspace.Exists(state) {
		if target, ok := strings.CutPrefix(string(readSmall(state)), "gitdir:"); ok {
			state = leadsTo(dir, target)
		}
		add(state)
	}
	if workspace.Exists(filepath.Join(dir, "HEAD")) { // a bare repository, which any archive can hold
		add(dir)
	}
	return repos
}

// isSound reports whether git is sure to accept the repository.
func (r repository) isSound() bool {
	file := filepath.Join(r.state, "HEAD")
	head := strings.TrimRight(string(readSmall(file)), "\n")
	info, err := os.Lstat(file)
	return err == nil && info.Mode().IsRegular() &&
		(strings.HasPrefix(head, "ref: refs/") || len(head) >= 40 && strings.Trim(head, "0123456789abcdef") == "") &&
		canEnter(filepath.Join(r.settings, "objects")) && canEnter(filepath.Join(r.settings, "refs"))
}

// leadsTo resolves a path that one of git's files in dir holds.
func leadsTo(dir, name string) string {
	if name = strings.TrimSpace(name); !filepath.IsAbs(name) {
		name = dir + string(filepath.Separator) + name // not cleaned, since ".." after a link leads elsewhere
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return filepath.Clean(name)
}

// readSmall returns nothing for what is missing, is no plain file, or is over the limit.
func readSmall(file string) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxGitFile {
		return nil
	}
	data, _ := os.ReadFile(file) // git cannot act on what cannot be read
	return data
}

// gitFile reads one of a repository's files, any of which could name a program to run.
func (w *walker) gitFile(file string) []byte {
	if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > maxGitFile) {
		w.raise(Write, "the repository's "+filepath.Base(file)+" cannot be read")
	}
	return readSmall(file)
}

// repository grades what git would find in one: settings that run programs, and, if the
// command shows the content of files, secrets among those that it tracks.
func (w *walker) repository(repo repository, content bool, st state) {
	entries := w.programsOf(repo)
	if !content {
		return
	}
	if workspace.Within(w.Folder.Root(), repo.top) {
		w.access(known(repo.top), st, File{Tree: true}) // for the rules about reading files
	} else {
		w.raise(Write, "git could show files from outside the working folder")
	}
	for _, entry := range entries {
		if p := w.Folder.Classify(filepath.Join(repo.top, entry.name)); p.Secret {
			w.raise(Destructive, "git could show the tracked secret "+p.Name)
			return
		}
	}
}

// indexHook is the one hook that looking at a repository can set off, since git diff refreshes the index.
const indexHook = "post-index-change"

// programsOf grades what a repository, and each one that it tracks, could have git run. It returns the index.
func (w *walker) programsOf(repo repository) []indexEntry {
	hooks := []string{filepath.Join(repo.settings, "hooks")}
	for _, file := range []string{filepath.Join(repo.settings, "config"), filepath.Join(repo.state, "config.worktree")} {
		for key, value := range gitSettingsIn(string(w.gitFile(file))) {
			switch plain := !strings.ContainsAny(value, `"\#;~%`); {
			case key == "core.hookspath" && plain:
				hooks = append(hooks, w.Folder.JudgeFrom(repo.top, value).Abs)
			case key == "core.worktree" && plain && w.Folder.JudgeFrom(repo.state, value).Abs == repo.top: // as in a submodule
			// After a backslash, the next line is part of the value, though it may look like a section's header.
			case !harmlessGitKey(key) || strings.ContainsAny(key, `[]"`) || strings.HasSuffix(value, `\`):
				w.raise(Write, "the repository's setting "+key+" could run a program")
			}
		}
	}
	if slices.ContainsFunc(hooks, func(dir string) bool { return workspace.Exists(filepath.Join(dir, indexHook)) }) {
		w.raise(Write, "the repository's "+indexHook+" hook could run")
	}
	entries, ok := readIndex(w.gitFile(filepath.Join(repo.state, "index")))
	if !ok {
		w.raise(Write, "the repository's index cannot be read, and could hold a submodule or a secret")
	}
	w.nesting++
	defer func() { w.nesting-- }()
	for _, entry := range entries {
		if top := filepath.Join(repo.top, entry.name); entry.submodule && w.spend() {
			for _, submodule := range repositoriesAt(top) {
				w.programsOf(submodule)
			}
		}
	}
	return entries
}

// gitSettingsIn yields each key of a git config file, in lower case and without its subsection, with its value as written.
func gitSettingsIn(config string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		section := ""
		for line := range strings.Lines(config) {
			line = strings.TrimSpace(line)
			if header, ok := strings.CutPrefix(line, "["); ok {
				header, line, _ = strings.Cut(header, "]")
				section, _, _ = strings.Cut(strings.ReplaceAll(header, ".", " "), " ")
			}
			name, value, _ := strings.Cut(line, "=")
			if name = strings.TrimSpace(name); name == "" || name[0] == '#' || name[0] == ';' {
				continue
			}
			if !yield(strings.ToLower(section+"."+name), strings.TrimSpace(value)) {
				return
			}
		}
	}
}

func harmlessGitKey(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	return oneOf(section, "user author committer branch color advice init pull push fetch gc rerere index feature") ||
		oneOf(key, `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
			core.precomposeunicode core.symlinks core.autocrlf core.eol core.quotepath core.sparsecheckout core.untrackedcache
			remote.url remote.pushurl remote.fetch remote.push remote.pushdefault remote.gh-resolved remote.tagopt
			submodule.url submodule.active commit.gpgsign extensions.objectformat extensions.worktreeconfig
			lfs.repositoryformatversion lfs.url lfs.access lfs.locksverify core.sparsecheckoutcone core.longpaths`)
}
