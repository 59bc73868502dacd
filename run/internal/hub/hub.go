// Package hub fetches a model's files from Hugging Face, into the cache that the
// Python library huggingface_hub keeps, and by the same environment variables.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	repositoryName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	// The server's hashes become file names.
	hash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// IsName reports whether name has the form of a repository's: OWNER/MODEL.
func IsName(name string) bool { return repositoryName.MatchString(name) }

// File returns the path of a file of the repository's main branch, which it downloads
// unless the cache has it. If the hub cannot say what that is, the cache's own is used.
// The error is an fs.ErrNotExist if the repository lacks the file.
func File(ctx context.Context, repository, name string, progress func(done, total int)) (string, error) {
	c := cacheOf(repository)
	latest, err := describe(ctx, endpoint()+"/"+repository+"/resolve/main/"+name)
	if err != nil {
		if path := c.find(name); path != "" && ctx.Err() == nil {
			return path, nil
		}
		return "", fmt.Errorf("cannot fetch %s of %s, and the cache %s lacks it: %w", name, repository, filepath.Dir(string(c)), err)
	}
	if !on("HF_HUB_DISABLE_PROGRESS_BARS") {
		latest.progress = progress
	}
	return c.keep(name, latest.commit, latest.etag, func(w io.Writer) error { return latest.download(ctx, w) })
}

// A remote is a file on the hub.
type remote struct {
	url, commit, etag string
	size              int
	progress          func(done, total int)
}

const withoutNetwork = "run once with a network, or download model.safetensors elsewhere and give its path"

// describe asks for a file's version. The hub answers for a large file with a
// redirection to another host, and only that answer has the version.
func describe(ctx context.Context, address string) (*remote, error) {
	if on("HF_HUB_OFFLINE") || on("TRANSFORMERS_OFFLINE") {
		return nil, errors.New("HF_HUB_OFFLINE is set; " + withoutNetwork)
	}
	ctx, cancel := context.WithTimeout(ctx, seconds("HF_HUB_ETAG_TIMEOUT"))
	defer cancel()
	response, err := ask(ctx, http.MethodHead, address, func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != via[0].URL.Host || len(via) > 10 {
			return http.ErrUseLastResponse
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	_ = response.Body.Close() // it is empty
	header := response.Header
	r := &remote{url: address, commit: header.Get("X-Repo-Commit")}
	r.etag = strings.Trim(strings.TrimPrefix(cmp.Or(header.Get("X-Linked-Etag"), header.Get("ETag")), "W/"), `"`)
	r.size, _ = strconv.Atoi(cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length"))) // 0 if unknown
	if !hash.MatchString(r.commit) || !hash.MatchString(r.etag) {
		return nil, fmt.Errorf("%s does not answer as the hub does: check HF_ENDPOINT and any proxy", endpoint())
	}
	return r, nil
}

func ask(ctx context.Context, method, address string, redirect func(*http.Request, []*http.Request) error) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept-Encoding", "identity")
	if token := token(); token != "" { // which the client does not send on to another domain
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := (&http.Client{CheckRedirect: redirect}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%w; %s", failed.Err, withoutNetwork)
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	_ = response.Body.Close() // the status says enough
	if response.Header.Get("X-Error-Code") == "EntryNotFound" {
		return nil, fs.ErrNotExist
	}
	return nil, fmt.Errorf("the hub answers %q; check the name, and set HF_TOKEN for a private or gated model", response.Status)
}

// download gives up when no bytes have come for a while.
func (r *remote) download(ctx context.Context, w io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := seconds("HF_HUB_DOWNLOAD_TIMEOUT")
	stalled := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing came for %v (HF_HUB_DOWNLOAD_TIMEOUT)", patience)) })
	defer stalled.Stop()
	response, err := ask(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // only read from
	sum, done := sha256.New(), 0
	for err == nil {
		var n int64
		n, err = io.CopyN(io.MultiWriter(w, sum), response.Body, 1<<16)
		stalled.Reset(patience)
		if done += int(n); r.progress != nil {
			r.progress(done, max(done, r.size))
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case r.size > 0 && done != r.size, len(r.etag) == 2*sha256.Size && r.etag != fmt.Sprintf("%x", sum.Sum(nil)):
		return fmt.Errorf("what came from %s is not the file that it announced: try again", r.url)
	}
	return nil
}
