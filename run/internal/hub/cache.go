package hub

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-spl/spl/internal/output"
)

// A cache is a repository's folder. blobs/ETAG has each file's content,
// snapshots/COMMIT/NAME links to it, and refs/main names the latest commit.
type cache string

func cacheOf(repository string) cache {
	root := cmp.Or(folder("HF_HUB_CACHE"), folder("HUGGINGFACE_HUB_CACHE"), filepath.Join(home(), "hub"))
	return cache(filepath.Join(root, "models--"+strings.ReplaceAll(repository, "/", "--")))
}

func (c cache) path(parts ...string) string { return filepath.Join(string(c), filepath.Join(parts...)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// find returns the path of a file in the latest commit that was fetched, or "".
func (c cache) find(name string) string {
	commit, _ := os.ReadFile(c.path("refs", "main")) // none, if nothing was
	if path := c.path("snapshots", string(commit), name); hash.Match(commit) && exists(path) {
		return path
	}
	return ""
}

// keep returns the path of a file in a commit, and has its content written if that is new.
func (c cache) keep(name, commit, etag string, write func(io.Writer) error) (string, error) {
	path, blob := c.path("snapshots", commit, name), c.path("blobs", etag)
	if c.find(name) == path {
		return path, nil // so a cache may be read-only
	}
	if !exists(path) && !exists(blob) {
		if err := output.File(blob, write); err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	// Where links are not allowed, as is usual on Windows, the file itself stands there.
	if os.Symlink(filepath.Join("..", "..", "blobs", etag), path) != nil && !exists(path) {
		if err := os.Rename(blob, path); err != nil {
			return "", err
		}
	}
	return path, output.File(c.path("refs", "main"), func(w io.Writer) error {
		_, err := io.WriteString(w, commit)
		return err
	})
}
