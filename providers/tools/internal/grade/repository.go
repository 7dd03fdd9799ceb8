package grade

import (
	"bytes"
	"encoding/binary"
	"iter"
	"os"
	"path"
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

func findRepository(dir string) (repository, bool) {
	for ; ; dir = filepath.Dir(dir) {
		repo := repository{top: dir, state: filepath.Join(dir, ".git")}
		if exists(repo.state) {
			if target, ok := strings.CutPrefix(string(readSmall(repo.state)), "gitdir:"); ok {
				repo.state = joinUnlessAbsolute(dir, target)
			}
			repo.settings = joinUnlessAbsolute(repo.state, string(readSmall(filepath.Join(repo.state, "commondir"))))
			return repo, true
		}
		if exists(filepath.Join(dir, "HEAD")) { // a bare repository, which any archive can hold
			return repository{top: dir, state: dir, settings: dir}, true
		}
		if dir == filepath.Dir(dir) {
			return repository{}, false
		}
	}
}

func joinUnlessAbsolute(dir, name string) string {
	if name = strings.TrimSpace(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

func readSmall(file string) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxGitFile {
		return nil
	}
	data, _ := os.ReadFile(file) // git cannot act on what cannot be read
	return data
}

// repository grades what git would find from here: settings that run programs, and, if the
// command shows the content of files, secrets among those that it tracks.
func (w *walker) repository(st state, content bool) {
	repo, found := findRepository(st.dir)
	if !found {
		return
	}
	entries, ok := w.programsOf(repo)
	if !content {
		return
	}
	if workspace.Within(w.Folder.Root(), repo.top) {
		w.access(known(repo.top), st, File{Tree: true}) // for the rules about reading files
	} else {
		w.raise(Write, "git could show files from outside the working folder")
	}
	if !ok {
		w.raise(Write, "git could show a secret, since its index cannot be read")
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
func (w *walker) programsOf(repo repository) ([]indexEntry, bool) {
	hooks := []string{filepath.Join(repo.settings, "hooks")}
	for _, file := range []string{filepath.Join(repo.settings, "config"), filepath.Join(repo.state, "config.worktree")} {
		for key, value := range gitSettingsIn(string(readSmall(file))) {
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
	if slices.ContainsFunc(hooks, func(dir string) bool { return exists(filepath.Join(dir, indexHook)) }) {
		w.raise(Write, "the repository's "+indexHook+" hook could run")
	}
	entries, ok := readIndex(readSmall(filepath.Join(repo.state, "index")))
	if !ok && exists(filepath.Join(repo.top, ".gitmodules")) {
		w.raise(Write, "the repository's submodules cannot be listed")
	}
	w.nesting++
	defer func() { w.nesting-- }()
	for _, entry := range entries {
		if top := filepath.Join(repo.top, entry.name); entry.submodule && exists(filepath.Join(top, ".git")) && w.spend() {
			submodule, _ := findRepository(top)
			w.programsOf(submodule)
		}
	}
	return entries, ok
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

type indexEntry struct {
	name      string
	submodule bool
}

// readIndex reads a git index of version 2 or 3 with SHA-1 names. No index is an empty one.
func readIndex(index []byte) ([]indexEntry, bool) {
	const header, modeAt, fixed, extendedFlag, kindBits, submoduleKind = 12, 24, 62, 0x4000, 0o170000, 0o160000
	if len(index) == 0 {
		return nil, true
	}
	if len(index) < header || string(index[:4]) != "DIRC" || binary.BigEndian.Uint32(index[4:]) > 3 {
		return nil, false
	}
	var entries []indexEntry
	rest := index[header:]
	for range binary.BigEndian.Uint32(index[8:]) {
		start := fixed
		if len(rest) < fixed+2 {
			return entries, false
		}
		flags := binary.BigEndian.Uint16(rest[fixed-2:])
		if flags&extendedFlag != 0 {
			start += 2
		}
		length := bytes.IndexByte(rest[start:], 0)
		if length <= 0 || min(length, 0xfff) != int(flags&0xfff) {
			return entries, false
		}
		mode := binary.BigEndian.Uint32(rest[modeAt:])
		entries = append(entries, indexEntry{path.Clean(string(rest[start : start+length])), mode&kindBits == submoduleKind})
		rest = rest[min(len(rest), (start+length+8)&^7):] // entries are padded to eight bytes
	}
	return entries, true
}
