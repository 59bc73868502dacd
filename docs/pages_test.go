package docs

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/go-spl/spl"

// pages returns the text of the README and of the manual's pages, by path.
func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("*.md")
	require.NoError(t, err)
	methods, err := filepath.Glob("methods/*.md")
	require.NoError(t, err)
	texts := map[string]string{}
	for _, path := range slices.Concat(paths, methods, []string{"../README.md"}) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		texts[path] = string(bytes.ReplaceAll(text, []byte("\r"), nil))
	}
	return texts
}

// A listed is a package as go list describes it.
type listed struct {
	ImportPath, Name, Export  string
	Deps, Imports             []string
	TestImports, XTestImports []string
}

var list = sync.OnceValues(func() ([]byte, error) {
	command := exec.Command("go", "list", "-export", "-deps", "-json=ImportPath,Name,Export,Deps,Imports,TestImports,XTestImports", "../...")
	command.Stderr = os.Stderr
	return command.Output()
})

// packages compiles and returns the module's packages and all that they import, by path.
func packages(t *testing.T) map[string]listed {
	output, err := list()
	require.NoError(t, err)
	all := map[string]listed{}
	for stream := json.NewDecoder(bytes.NewReader(output)); stream.More(); {
		var p listed
		require.NoError(t, stream.Decode(&p))
		all[p.ImportPath] = p
	}
	return all
}
