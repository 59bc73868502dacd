package output

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func results(t *testing.T) Folder {
	return Folder{Dir: t.TempDir(), Files: []Named{{Name: "a.csv", Start: "row,"}, {Name: "b.png", Optional: true}}}
}

func put(dir string, files map[string]string) (err error) {
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return err
}

func replace(t *testing.T, f Folder, files map[string]string) error {
	_, err := f.Replace(t.Context(), func(draft string) error { return put(draft, files) })
	return err
}

func requireHolds(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		if text, _ := os.ReadFile(filepath.Join(dir, entry.Name())); entry.Name() != recordName {
			got[entry.Name()] = string(text)
		}
	}
	require.Equal(t, want, got)
}

func TestResultsAreReplacedWholeOrNotAtAll(t *testing.T) {
	f, first, second := results(t), map[string]string{"a.csv": "row,1", "b.png": "1"}, map[string]string{"a.csv": "row,2"}
	require.NoError(t, replace(t, f, first))

	_, err := f.Replace(t.Context(), func(draft string) error {
		return errors.Join(put(draft, second), put(draft, map[string]string{"no/b.png": ""}))
	})
	require.ErrorContains(t, err, filepath.Join(f.Dir, "no", "b.png"))
	requireHolds(t, f.Dir, first)

	ctx, cancel := context.WithCancel(t.Context())
	_, err = f.Replace(ctx, func(draft string) error { defer cancel(); return put(draft, second) })
	require.ErrorIs(t, err, context.Canceled)
	requireHolds(t, f.Dir, first)

	require.NoError(t, replace(t, f, second))
	requireHolds(t, f.Dir, second)
}

func TestAFailedMoveIsUndone(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	files := map[string]string{"a": "old", "new": "new"}
	require.NoError(t, put(dir, files))
	require.Error(t, moveAll([][2]string{{in("a"), in("old")}, {in("new"), in("a")}, {in("none"), in("b")}}))
	requireHolds(t, dir, files)
}

func TestAUsersFileIsSpared(t *testing.T) {
	f := results(t)
	require.NoError(t, replace(t, f, map[string]string{"a.csv": "row,1"}))
	require.NoError(t, put(f.Dir, map[string]string{"b.png": "mine"}))
	require.NoError(t, f.Check())
	require.NoError(t, replace(t, f, map[string]string{"a.csv": "row,2"}))
	require.ErrorContains(t, replace(t, f, map[string]string{"a.csv": "row,3", "b.png": "3"}), "b.png: spl did not write it")
	requireHolds(t, f.Dir, map[string]string{"a.csv": "row,2", "b.png": "mine"})

	require.NoError(t, put(f.Dir, map[string]string{"a.csv": "row,2,my remark"}))
	require.ErrorContains(t, f.Check(), "changed since")
}

func TestRecordOfVersion1Opens(t *testing.T) {
	f := results(t)
	record, err := os.ReadFile("testdata/written-v1.json")
	require.NoError(t, err)
	require.NoError(t, put(f.Dir, map[string]string{recordName: string(record), "a.csv": "abc"}))
	require.NoError(t, f.Check())
	require.NoError(t, put(f.Dir, map[string]string{recordName: `{"version": 2}`}))
	require.ErrorContains(t, f.Check(), "upgrade spl")
}
