// Package cache keeps compiled programs on disk, for other processes.
//
// Each is a file named after its key, a digest of all that it depends on, so a stale
// one is never looked for. The file starts with a digest of the key and the program,
// so a damaged or misplaced one is never returned.
package cache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-spl/spl/internal/output"
)

const (
	// version is part of each key, so a release that changes the files finds none of the old.
	version = 1
	suffix  = ".program"
	// mostBytes is what a folder may hold. Beyond it, the programs that have lain unused the longest go.
	mostBytes = 4 << 30
)

// A Folder is a cache. Several processes may use one at once.
type Folder string

// None keeps nothing.
const None Folder = ""

// Default returns the folder that the environment names, or else one in the user's cache.
func Default() Folder {
	if named := os.Getenv("SPL_XLA_CACHE"); strings.EqualFold(named, "off") {
		return None
	} else if named != "" {
		return Folder(named)
	}
	home, err := os.UserCacheDir()
	if err != nil {
		return None
	}
	return Folder(filepath.Join(home, "spl", "xla"))
}

// A Key names a program.
type Key [sha256.Size]byte

// NewKey returns the key of a module's program on the device with that fingerprint.
func NewKey(fingerprint, module []byte) Key {
	return Key(digest(fmt.Appendf(nil, "%d %q", version, fingerprint), module))
}

func digest(head, body []byte) []byte {
	hash := sha256.New()
	hash.Write(head)
	hash.Write(body)
	return hash.Sum(nil)
}

func (f Folder) path(key Key) string {
	return filepath.Join(string(f), fmt.Sprintf("%x%s", key, suffix))
}

// Get returns the program that was put under the key, if it is there and whole.
func (f Folder) Get(key Key) (program []byte, ok bool) {
	if f == None {
		return nil, false
	}
	content, err := os.ReadFile(f.path(key))
	if err != nil || len(content) < sha256.Size || !bytes.Equal(content[:sha256.Size], digest(key[:], content[sha256.Size:])) {
		return nil, false
	}
	_ = os.Chtimes(f.path(key), time.Time{}, time.Now()) // a folder that cannot be written is never trimmed either
	return content[sha256.Size:], true
}

// Put keeps a program. A new folder is for its owner alone, since what it holds is run.
func (f Folder) Put(key Key, program []byte) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	err := output.File(f.path(key), func(w io.Writer) error {
		_, err := w.Write(slices.Concat(digest(key[:], program), program))
		return err
	})
	f.trim(mostBytes)
	return err
}

// trim leaves alone any file that is not a program, and any that another process removes first.
func (f Folder) trim(room int64) {
	var programs []fs.FileInfo
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		name, ours := strings.CutSuffix(entry.Name(), suffix)
		if info, err := entry.Info(); err == nil && ours && len(name) == 2*sha256.Size {
			programs = append(programs, info)
		}
	}
	slices.SortFunc(programs, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, program := range programs {
		if room -= program.Size(); room < 0 {
			_ = os.Remove(filepath.Join(string(f), program.Name()))
		}
	}
}
