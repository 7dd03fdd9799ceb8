package blank

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hemi/hemi/providers/internal/host/workspace"
)

const (
	// maxEntries bounds a look through the folder, which is made before and after every command.
	maxEntries = 10_000
	// freshFor is how long a look serves when nothing is known to have changed.
	freshFor = 2 * time.Second
)

// borrowed are the folders that hold other people's code, or what is built.
var borrowed = []string{"node_modules", "vendor", "site-packages", "__pycache__", "target", "testdata"}

// A folder is one whose secret files a [Blanker] learns from.
type folder struct {
	root string

	mu     sync.Mutex
	looked time.Time
	read   map[string]stamp
}

// A stamp changes when a file does.
type stamp struct{ size, modified int64 }

// Watch has b keep learning from the secret files in dir, and above it in its repository, and from the
// addresses of the repository's remotes. It must be called before b is used, and reads nothing until then.
func (b *Blanker) Watch(dir string) { b.folder = &folder{root: dir, read: map[string]stamp{}} }

// Look learns what is new in the folder. [Blanker.Blank] does so too, but only now and then.
func (b *Blanker) Look() { b.lookIfOlder(0) }

func (b *Blanker) lookIfStale() { b.lookIfOlder(freshFor) }

func (b *Blanker) lookIfOlder(age time.Duration) {
	f := b.folder
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.looked) < age {
		return
	}
	files := secretFilesBelow(f.root)
	for _, repo := range workspace.RepositoriesFrom(f.root) {
		if config, changed := f.readIfChanged(filepath.Join(repo.Settings, "config")); changed {
			b.add(gitSecretsIn(string(config)))
		}
		for dir := f.root; dir != repo.Top && repo.IsSound(); {
			dir = filepath.Dir(dir)
			found, _, _ := list(dir)
			files = append(files, found...)
		}
	}
	for _, file := range files {
		if content, changed := f.readIfChanged(file); changed {
			b.AddFile(filepath.Base(file), content)
		}
	}
	f.looked = time.Now()
}

func (f *folder) readIfChanged(file string) (content []byte, changed bool) {
	info, err := os.Stat(file)
	if err != nil || info.Size() > MaxFile {
		return nil, false
	}
	now := stamp{info.Size(), info.ModTime().UnixNano()}
	// A file system with a coarse clock can give two quick changes the same stamp.
	if f.read[file] == now && f.looked.Sub(info.ModTime()) > freshFor {
		return nil, false
	}
	f.read[file] = now
	return workspace.ReadSmall(file), true
}

// secretFilesBelow goes nearest first, and follows no link to a folder.
func secretFilesBelow(root string) []string {
	var files []string
	seen := 0
	for queue := []string{root}; len(queue) > 0 && seen < maxEntries; queue = queue[1:] {
		found, folders, entries := list(queue[0])
		files, queue = append(files, found...), append(queue, folders...)
		// Opening a folder costs as much as many entries do.
		seen += entries + 10
	}
	return files
}

// list returns the secret files in dir, the folders that are worth a look, and how many entries it has.
func list(dir string) (files, folders []string, count int) {
	entries, _ := os.ReadDir(dir) // What cannot be listed has nothing to teach.
	for _, entry := range entries {
		name := entry.Name()
		abs := filepath.Join(dir, name)
		switch {
		case entry.IsDir() && isWorthALook(entry):
			folders = append(folders, abs)
		case !entry.IsDir() && workspace.IsSecretFile(abs):
			files = append(files, abs)
		}
	}
	return files, folders, len(entries)
}

func isWorthALook(dir fs.DirEntry) bool {
	name := dir.Name()
	if strings.HasPrefix(name, ".") {
		return slices.Contains([]string{".devcontainer", ".streamlit", ".secrets", ".docker", ".vscode"}, name)
	}
	return !slices.Contains(borrowed, name)
}

// gitSecretPattern finds a header that git is to send, as CI services set one, and a password.
var gitSecretPattern = lazily(`(?im)(?:extraheader\s*=.*[ :]|\b(?:password|pass|token)\s*=\s*"?)([^\s";]+)`)

// gitSecretsIn returns the credentials in a repository's settings.
func gitSecretsIn(config string) []value {
	values := passwordsIn(config)
	for _, match := range gitSecretPattern().FindAllStringSubmatch(config, -1) {
		if !isWeak(match[1]) {
			values = append(values, secretsOf(credential, match[1])...)
		}
	}
	return values
}
