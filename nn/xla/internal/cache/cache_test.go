package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func key(module string) Key { return NewKey([]byte("device"), []byte(module)) }

func has(f Folder, k Key) bool {
	_, ok := f.Get(k)
	return ok
}

func TestOnlyAWholeProgramUnderItsOwnKeyIsFound(t *testing.T) {
	f := Folder(filepath.Join(t.TempDir(), "new"))
	require.NoError(t, f.Put(key("a"), []byte("code")))
	got, _ := f.Get(key("a"))
	require.Equal(t, "code", string(got))
	require.False(t, has(f, NewKey([]byte("another device"), []byte("a"))))
	require.False(t, has(f, NewKey([]byte("devic"), []byte("ea"))))

	whole, err := os.ReadFile(f.path(key("a")))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(f.path(key("b")), whole, 0o600))
	require.False(t, has(f, key("b")))
	for i := range whole {
		require.NoError(t, os.WriteFile(f.path(key("a")), whole[:i], 0o600))
		require.False(t, has(f, key("a")))
		whole[i]++
		require.NoError(t, os.WriteFile(f.path(key("a")), whole, 0o600))
		require.False(t, has(f, key("a")))
		whole[i]--
	}
}

func TestTheLongestUnusedGoFirst(t *testing.T) {
	f := Folder(t.TempDir())
	foreign := filepath.Join(string(f), "notes"+suffix)
	require.NoError(t, os.WriteFile(foreign, make([]byte, 1000), 0o600))
	for i, module := range []string{"a", "b", "c"} {
		require.NoError(t, f.Put(key(module), make([]byte, 68)))
		require.NoError(t, os.Chtimes(f.path(key(module)), time.Time{}, time.Unix(int64(1+i), 0)))
	}
	require.True(t, has(f, key("a")))
	f.trim(200)
	require.Equal(t, []bool{true, false, true}, []bool{has(f, key("a")), has(f, key("b")), has(f, key("c"))})
	require.FileExists(t, foreign)
}

func TestTheEnvironmentChoosesTheFolder(t *testing.T) {
	home, err := os.UserCacheDir()
	require.NoError(t, err)
	for value, want := range map[string]Folder{"": Folder(filepath.Join(home, "spl", "xla")), "OFF": None, "programs": "programs"} {
		t.Setenv("SPL_XLA_CACHE", value)
		require.Equal(t, want, Default())
	}
}
