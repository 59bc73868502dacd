package hub

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const commit = "0123456789abcdef0123456789abcdef01234567"

// fakeHub answers as the hub does for a large file: with a redirection to another server.
type fakeHub struct {
	content, served string
	downloads       int
	token           string
	*httptest.Server
}

func newHub(t *testing.T) *fakeHub {
	h := &fakeHub{content: "weights", served: "weights"}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		h.downloads++
		fmt.Fprint(w, h.served)
	}))
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch h.token = r.Header.Get("Authorization"); r.URL.Path {
		case "/old/name/resolve/main/w":
			http.Redirect(w, r, "/a/b/resolve/main/w", http.StatusTemporaryRedirect)
		case "/a/b/resolve/main/w":
			w.Header().Set("X-Repo-Commit", fmt.Sprintf("%.38s%02d", commit, len(h.content)))
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(h.content))))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(h.content)))
			http.Redirect(w, r, storage.URL, http.StatusFound)
		case "/a/b/resolve/main/absent":
			w.Header().Set("X-Error-Code", "EntryNotFound")
			w.WriteHeader(http.StatusNotFound)
		case "/a/b/resolve/main/odd":
			w.Header().Set("X-Repo-Commit", "../..")
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(storage.Close)
	t.Cleanup(h.Close)
	for _, variable := range []string{"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_PROGRESS_BARS", "HF_HUB_DISABLE_IMPLICIT_TOKEN"} {
		t.Setenv(variable, "")
	}
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_ENDPOINT", h.URL+"/")
	return h
}

func fetch(t *testing.T, repository string) string {
	t.Helper()
	path, err := File(t.Context(), repository, "w", nil)
	require.NoError(t, err)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestAFileIsDownloadedOnceAndThenNeedsNoNetwork(t *testing.T) {
	h := newHub(t)
	var last [2]int
	path, err := File(t.Context(), "a/b", "w", func(done, total int) { last = [2]int{done, total} })
	require.NoError(t, err)
	require.Equal(t, filepath.Join(os.Getenv("HF_HOME"), "hub", "models--a--b", "snapshots", commit[:38]+"07", "w"), path)
	require.Equal(t, [2]int{7, 7}, last)
	require.Equal(t, "weights", fetch(t, "a/b"))
	require.Equal(t, 1, h.downloads)

	h.content, h.served = "new weights", "new weights"
	t.Setenv("HF_HUB_OFFLINE", "yes")
	require.Equal(t, "weights", fetch(t, "a/b"))
	t.Setenv("HF_HUB_OFFLINE", "0")
	require.Equal(t, "new weights", fetch(t, "a/b"))
	require.Equal(t, "new weights", fetch(t, "old/name"))
	h.Close()
	require.Equal(t, "new weights", fetch(t, "a/b"))

	t.Setenv("HF_HUB_CACHE", t.TempDir())
	_, err = File(t.Context(), "a/b", "w", nil)
	require.ErrorContains(t, err, "run once with a network")
	require.ErrorContains(t, err, os.Getenv("HF_HUB_CACHE"))
}

func TestTheTokenComesFromTheEnvironmentOrTheLogin(t *testing.T) {
	h := newHub(t)
	fetch(t, "a/b")
	require.Empty(t, h.token)
	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("HF_HOME"), "token"), []byte("saved\n"), 0o600))
	fetch(t, "a/b")
	require.Equal(t, "Bearer saved", h.token)
	t.Setenv("HF_TOKEN", "given")
	fetch(t, "a/b")
	require.Equal(t, "Bearer given", h.token)
}

func TestFailuresAreNamedAndLeaveNothing(t *testing.T) {
	h := newHub(t)
	h.served = "damaged"
	for want, file := range map[string][2]string{
		"not the file that it announced": {"a/b", "w"},
		"check the name":                 {"a/typo", "w"},
		"does not answer as the hub":     {"a/b", "odd"},
	} {
		_, err := File(t.Context(), file[0], file[1], nil)
		require.ErrorContains(t, err, want)
		require.Empty(t, cacheOf(file[0]).find(file[1]))
	}
	_, err := File(t.Context(), "a/b", "absent", nil)
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestIsName(t *testing.T) {
	for name, want := range map[string]bool{"timm/resnet18.a1_in1k": true, "resnet18": false, "../a": false, "a/..": false, "/a/b": false, "a/b/c": false} {
		require.Equal(t, want, IsName(name), name)
	}
}
