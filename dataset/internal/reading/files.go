// Package reading holds what the readers of image sets have in common: finding
// files and splits, numbering examples, and summing up what was left out.
package reading

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/go-spl/spl/dataset/internal/picture"
)

// Folder is the listing of a folder, by sorted name, without the hidden
// entries that file managers and archivers leave behind.
type Folder struct {
	Path           string
	Files, Folders []string

	// Err is why the folder could not be listed. To a search for a layout such
	// a folder is merely empty; whoever needs all of its files checks.
	Err error
}

var litter = []string{"__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini"}

// List lists the folder at dir, following links.
func List(dir string) Folder {
	entries, err := os.ReadDir(dir)
	folder := Folder{Path: dir, Err: err}
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case strings.HasPrefix(name, ".") || indexFold(litter, name) >= 0:
		case entry.IsDir() || entry.Type()&os.ModeSymlink != 0 && IsDir(filepath.Join(dir, name)):
			folder.Folders = append(folder.Folders, name)
		default:
			folder.Files = append(folder.Files, name)
		}
	}
	return folder
}

// Join returns the path of one of the folder's entries.
func (f Folder) Join(name string) string { return filepath.Join(f.Path, name) }

// Has reports whether there is a subfolder of that name, in any letter case.
func (f Folder) Has(name string) bool { return indexFold(f.Folders, name) >= 0 }

// Sub lists the subfolder of that name in any letter case, or gives an empty Folder.
// It goes on into a lone folder of the same name, as unpacking an archive leaves it,
// and into a lone one named images that holds folders.
func (f Folder) Sub(name string) Folder {
	i := indexFold(f.Folders, name)
	if i < 0 {
		return Folder{}
	}
	sub := List(f.Join(f.Folders[i]))
	if len(sub.Folders) != 1 || !sub.Has(name) && !sub.Has("images") || len(sub.Images())+len(sub.With(".xml"))+len(sub.With(".json")) > 0 {
		return sub
	}
	if inner := List(sub.Join(sub.Folders[0])); sub.Has(name) || len(inner.Folders) > 0 && len(inner.Files)+len(sub.Files) == 0 {
		return inner
	}
	return sub
}

// Subs lists every subfolder.
func (f Folder) Subs() (subs []Folder) {
	for _, name := range f.Folders {
		subs = append(subs, f.Sub(name))
	}
	return subs
}

// Name returns the last element of the folder's path.
func (f Folder) Name() string { return filepath.Base(f.Path) }

// With returns the files that end in suffix, in any letter case.
func (f Folder) With(suffix string) []string {
	return slices.DeleteFunc(slices.Clone(f.Files), func(name string) bool { return !HasSuffix(name, suffix) })
}

// Images returns the files that are images.
func (f Folder) Images() []string {
	return slices.DeleteFunc(slices.Clone(f.Files), func(name string) bool { return !picture.Holds(f.Join(name)) })
}

func indexFold(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// HasSuffix is strings.HasSuffix in any letter case.
func HasSuffix(name, suffix string) bool {
	return len(name) >= len(suffix) && strings.EqualFold(name[len(name)-len(suffix):], suffix)
}

// IsDir reports whether there is a folder at name.
func IsDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// Above returns the folder above dir if dir has the given name, in any letter
// case, as it was typed or once links are followed. Otherwise it returns "".
func Above(dir, name string) string {
	absolute, _ := filepath.Abs(dir) // a failure gives "", which has no name
	if strings.EqualFold(filepath.Base(absolute), name) {
		return filepath.Join(dir, "..")
	}
	if target, err := filepath.EvalSymlinks(absolute); err == nil && strings.EqualFold(filepath.Base(target), name) {
		return filepath.Dir(target)
	}
	return ""
}

// Start returns the first 64 KiB of a text file, or "" if it cannot be read.
func Start(name string) string {
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read from
	start, _ := io.ReadAll(io.LimitReader(Text(file), 64<<10))
	return string(start)
}

var (
	vocRoot  = regexp.MustCompile(`^(?s)\s*(<[?!].*?>\s*)*<annotations?[\s/>]`)
	cocoList = regexp.MustCompile(`^(?s)\s*\{.*"(images|annotations|categories)"\s*:\s*\[\s*\{`)
)

// IsVOC reports whether a file starts as XML annotations do.
func IsVOC(name string) bool { return vocRoot.MatchString(Start(name)) }

// IsCOCO reports whether a file starts as a COCO data set does.
func IsCOCO(name string) bool { return cocoList.MatchString(Start(name)) }

// IsTable reports whether name has the extension of a table.
func IsTable(name string) bool { return HasSuffix(name, ".csv") || HasSuffix(name, ".tsv") }

// Exists reports whether there is anything at name.
func Exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// Slashed returns a path that was written on any system with forward slashes.
func Slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// TrimExt returns name without its extension.
func TrimExt(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// TrimImageExt returns name without its extension, if that is an image's.
func TrimImageExt(name string) string {
	if picture.IsImage(name) {
		return TrimExt(name)
	}
	return name
}

// Stem returns the last element of an image's path, without the extension.
func Stem(name string) string {
	name = Slashed(name)
	return TrimImageExt(name[strings.LastIndexByte(name, '/')+1:])
}

// Text reads r as UTF-8, or as its byte-order mark says.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Each calls do for 0 to n−1 on all cores, and returns the error of the lowest
// index that fails, so that the message does not depend on timing.
func Each(n int, do func(i int) error) error {
	var group errgroup.Group
	var next atomic.Int64
	errs := make([]error, n)
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				if errs[i] = do(int(i)); errs[i] != nil {
					next.Store(int64(n))
					return errs[i]
				}
			}
			return nil
		})
	}
	if group.Wait() == nil {
		return nil
	}
	return errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
}
