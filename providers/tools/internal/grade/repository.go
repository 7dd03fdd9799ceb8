package grade

import (
	"bytes"
	"encoding/binary"
	"os"
	"path"
	"path/filepath"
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
	configs, _ := filepath.Glob(filepath.Join(repo.settings, "modules", "*", "config"))
	for _, file := range append(configs, filepath.Join(repo.settings, "config"), filepath.Join(repo.state, "config.worktree")) {
		if key := riskyGitKey(string(readSmall(file))); key != "" {
			w.raise(Write, "the repository's setting "+key+" could run a program")
		}
	}
	if !content {
		return
	}
	if !workspace.Within(w.Folder.Root(), repo.top) {
		w.raise(Write, "git could show files from outside the working folder")
	}
	names, ok := trackedNames(readSmall(filepath.Join(repo.state, "index")))
	if !ok {
		w.raise(Write, "git could show a secret, since its index cannot be read")
	}
	for _, name := range names {
		if p := w.Folder.Classify(filepath.Join(repo.top, name)); p.Secret {
			w.raise(Destructive, "git could show the tracked secret "+p.Name)
			return
		}
	}
}

// riskyGitKey returns the first setting in a git config file that is not known to be harmless.
func riskyGitKey(config string) string {
	section := ""
	for line := range strings.Lines(strings.ToLower(config)) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			header, line, _ = strings.Cut(header, "]")
			section, _, _ = strings.Cut(strings.ReplaceAll(header, ".", " "), " ")
		}
		name, _, _ := strings.Cut(line, "=")
		if name = strings.TrimSpace(name); name == "" || name[0] == '#' || name[0] == ';' {
			continue
		}
		if key := section + "." + name; !harmlessGitKey(key) || strings.ContainsAny(name, `[]"`) {
			return key
		}
	}
	return ""
}

func harmlessGitKey(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	return oneOf(section, "user author committer branch color advice init pull push fetch gc lfs rerere index feature") ||
		oneOf(key, `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
			core.precomposeunicode core.symlinks core.autocrlf core.eol core.quotepath core.sparsecheckout core.untrackedcache
			remote.url remote.pushurl remote.fetch remote.push remote.pushdefault remote.gh-resolved remote.tagopt
			submodule.url submodule.active commit.gpgsign extensions.objectformat extensions.worktreeconfig`)
}

// trackedNames lists the paths in a git index of version 2 or 3 with SHA-1 names. No index is an empty one.
func trackedNames(index []byte) ([]string, bool) {
	const header, fixed, extendedFlag = 12, 62, 0x4000
	if len(index) == 0 {
		return nil, true
	}
	if len(index) < header || string(index[:4]) != "DIRC" || binary.BigEndian.Uint32(index[4:]) > 3 {
		return nil, false
	}
	var names []string
	rest := index[header:]
	for range binary.BigEndian.Uint32(index[8:]) {
		start := fixed
		if len(rest) < fixed+2 {
			return names, false
		}
		flags := binary.BigEndian.Uint16(rest[fixed-2:])
		if flags&extendedFlag != 0 {
			start += 2
		}
		length := bytes.IndexByte(rest[start:], 0)
		if length <= 0 || min(length, 0xfff) != int(flags&0xfff) {
			return names, false
		}
		names = append(names, path.Clean(string(rest[start:start+length])))
		rest = rest[min(len(rest), (start+length+8)&^7):] // entries are padded to eight bytes
	}
	return names, true
}
