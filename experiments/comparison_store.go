package experiments

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"github.com/go-spl/spl/internal/output"
)

const (
	trialVersion = 1
	trialsFolder = "trials"
)

// A trialStore keeps finished trials, a file for each. Its folder is named after
// all that they depend on, so trials of other settings, data or code lie elsewhere.
// Without a folder it keeps nothing.
type trialStore struct{ dir string }

// A savedTrial is a trial's file.
type savedTrial struct {
	Version int `json:"version"`
	trialKey
	outcome
}

// program returns the digest of the running program. Nothing less tells whether an
// algorithm has changed, as a number raised by hand is forgotten.
var program = sync.OnceValues(func() ([sha256.Size]byte, error) {
	path, err := os.Executable()
	content, readErr := os.ReadFile(path)
	return sha256.Sum256(content), cmp.Or(err, readErr)
})

func openTrialStore(ctx context.Context, c comparison, settings Settings) (trialStore, error) {
	if settings.Out == "" {
		return trialStore{}, nil
	}
	code, err := program()
	if err != nil {
		return trialStore{}, err
	}
	digest, kind := sha256.New(), ""
	if on := settings.GPU.On(settings.Device); on.GPU() {
		// Whichever and however many, so that a comparison can go on where there is room.
		kind, _, _ = strings.Cut(strings.ToLower(on.Precision+" "+on.Name), ":")
	}
	fmt.Fprintf(digest, "%x %q %q %d\n", code, c.recipe, kind, settings.Steps)
	if settings.Data != "" {
		seen := map[string]bool{}
		if out, err := realPath(settings.Out); err == nil { // the results may lie among the data
			data, _ := realPath(settings.Data) // digestFiles reports its error
			seen[out] = out != data
		}
		if err := digestFiles(ctx, digest, settings.Data, seen); err != nil {
			return trialStore{}, err
		}
	}
	return trialStore{filepath.Join(settings.Out, trialsFolder, fmt.Sprintf("%s-%.6x", c.name, digest.Sum(nil)))}, nil
}

// digestPretrained tells starting weights by their content or, if they are no file, by a repository's name.
func digestPretrained(ctx context.Context, name string) (string, error) {
	if _, err := os.Stat(name); err != nil {
		return name, nil //nolint:nilerr // a run reports a name that is neither
	}
	digest := sha256.New()
	err := digestFiles(ctx, digest, name, map[string]bool{})
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// digestFiles adds the names and contents of the files under path, so the same
// data is known again in another place. It follows links, each once.
func digestFiles(ctx context.Context, digest hash.Hash, path string, seen map[string]bool) error {
	path, err := realPath(path)
	if err != nil || seen[path] {
		return err
	}
	seen[path] = true
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		size, err := io.Copy(digest, file)
		fmt.Fprintf(digest, "%q %d\n", filepath.Base(path), size)
		return errors.Join(err, file.Close(), ctx.Err())
	case !info.IsDir():
		return nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		// A link to nowhere holds no data.
		if err := digestFiles(ctx, digest, filepath.Join(path, entry.Name()), seen); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return err
}

// stem returns the path of a trial's file, without its extension. The digest
// keeps apart names that differ only in punctuation.
func (s trialStore) stem(key trialKey) string {
	if s.dir == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(key.Case + "\x00" + key.Method))
	return filepath.Join(s.dir, fmt.Sprintf("%.40s_%.40s_%.3x_%d", slug(key.Case, "-"), slug(key.Method, "-"), digest, key.Seed))
}

func (s trialStore) save(key trialKey, found outcome) error {
	if s.dir == "" {
		return nil
	}
	return output.JSON(s.stem(key)+".json", savedTrial{trialVersion, key, found})
}

func (s trialStore) load(key trialKey) (found outcome, ok bool, err error) {
	if s.dir == "" {
		return found, false, nil
	}
	path := s.stem(key) + ".json"
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return found, false, nil
	} else if err != nil {
		return found, false, err
	}
	var kept savedTrial
	err = json.Unmarshal(content, &kept)
	switch {
	case kept.Version > trialVersion:
		return found, false, fmt.Errorf("%s has version %d, and this program reads up to %d; upgrade it, or use another folder", path, kept.Version, trialVersion)
	case err != nil || kept.trialKey != key || kept.check() != nil:
		return found, false, fmt.Errorf("%s is damaged; delete it to run that trial again", path)
	}
	return kept.outcome, true, nil
}

// slug returns a name's letters and numbers in lower case, with the separator
// between its words.
func slug(name, separator string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' })
	return strings.Join(words, separator)
}
