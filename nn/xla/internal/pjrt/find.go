package pjrt

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The major versions of CUDA for which JAX has a plugin.
const oldestCUDA, newestCUDA = 12, 13

// drivers has the first of NVIDIA's drivers that runs each of those.
var drivers = map[int]string{12: "525", 13: "580"}

// pluginVariable names the plugin's file, in the environment.
const pluginVariable = "SPL_CUDA_PLUGIN"

// Install returns the command that installs the best plugin for a driver that runs
// the given version of CUDA, which is empty if there is no driver.
func Install(cuda string) string {
	return fmt.Sprintf(`pip install "jax[cuda%d]"`, min(max(offered(cuda), oldestCUDA), newestCUDA))
}

// offered returns the major version of a driver's CUDA. With no driver, none is ruled out.
func offered(cuda string) int {
	major := math.MaxInt
	_, _ = fmt.Sscanf(cuda, "%d.", &major)
	return major
}

// needed returns the major version of CUDA after which a plugin's folder is named, or 0.
func needed(plugin string) (major int) {
	_, _ = fmt.Sscanf(filepath.Base(filepath.Dir(plugin)), "xla_cuda%d", &major)
	return major
}

// FindPlugin returns the full path of the CUDA plugin: the file given, else the one
// that the environment names, else the newest that pip installed and the driver runs.
func FindPlugin(given, cuda string) (string, error) {
	if path := cmp.Or(given, os.Getenv(pluginVariable)); path != "" {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return "", fmt.Errorf("the CUDA PJRT plugin %s is not a file: name the xla_cuda_plugin.so that `%s` installs", path, Install(cuda))
		}
		return filepath.Abs(path)
	}
	tooNew := ""
	for _, sites := range []func() []string{environmentSites, pythonSites} {
		for _, site := range sites() {
			for _, path := range slices.Backward(glob(site, "jax_plugins/xla_cuda*/xla_cuda_plugin.so")) {
				if needed(path) <= offered(cuda) {
					return filepath.Abs(path)
				}
				tooNew = cmp.Or(tooNew, path)
			}
		}
	}
	if tooNew != "" { // of which CheckDriver tells
		return filepath.Abs(tooNew)
	}
	return "", fmt.Errorf("the CUDA PJRT plugin, xla_cuda_plugin.so, is not installed: run `%s`, or name the file in the environment variable %s", Install(cuda), pluginVariable)
}

// CheckDriver returns an error if a driver that runs the given version of CUDA is too old for a plugin.
func CheckDriver(plugin, cuda string) error {
	major := needed(plugin)
	if major <= offered(cuda) {
		return nil
	}
	advice := "install a newer driver"
	if version, known := drivers[major]; known {
		advice = fmt.Sprintf("install version %s or later of the driver", version)
	}
	if offered(cuda) >= oldestCUDA {
		advice = fmt.Sprintf("run `%s`, or %s", Install(cuda), advice)
	}
	return fmt.Errorf("the CUDA PJRT plugin needs CUDA %d, and NVIDIA's driver runs only %s: %s", major, cuda, advice)
}

// environmentSites returns the folders of packages in the active Python environment.
func environmentSites() (sites []string) {
	for _, variable := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		if prefix := os.Getenv(variable); prefix != "" {
			sites = append(sites, glob(prefix, "lib/python3*/site-packages")...)
		}
	}
	return sites
}

// pythonSites returns the folders that python3 imports from, if there is one.
// They leave out the current folder, where anything may lie.
func pythonSites() []string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	output, _ := exec.CommandContext(ctx, "python3", "-c", `import sys; print(*filter(None, sys.path), sep="\n")`).Output()
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}

// Companions are the parts of CUDA that pip installed with a plugin.
type Companions struct {
	// Libraries come each after those that it needs. The plugin asks for them by
	// name, and so gets these if they are loaded first, whatever LD_LIBRARY_PATH says.
	Libraries []string
	// Toolkit is the folder of the assembler, or empty to leave XLA to look for one.
	Toolkit string
}

// FindCompanions looks beside a plugin's file. Since version 13 most of CUDA shares a
// folder such as cu13, and CUDA 12 has one for each part. An environment may hold both.
func FindCompanions(plugin string) (c Companions) {
	nvidia, own := filepath.Join(plugin, "..", "..", "..", "nvidia"), fmt.Sprint("cu", needed(plugin))
	find := func(pattern string) []string {
		if found := glob(nvidia, own+"/"+pattern); len(found) > 0 {
			return found
		}
		if needed(plugin) == 0 {
			return glob(nvidia, "*/"+pattern)
		}
		return glob(nvidia, "??[^0-9]*/"+pattern)
	}
	for _, name := range strings.Fields("cudart nvJitLink nvrtc cublasLt cublas nccl cupti cusparse cusolver cufft nvshmem_host cudnn") {
		c.Libraries = append(c.Libraries, find("lib/lib"+name+".so.*")...)
	}
	if assemblers := find("bin/ptxas"); len(assemblers) > 0 {
		c.Toolkit = filepath.Join(assemblers[0], "..", "..")
	}
	return c
}

// glob returns the paths in a folder, whose own name is no pattern, in order.
func glob(folder, pattern string) []string {
	found, _ := fs.Glob(os.DirFS(folder), pattern) // only a malformed pattern fails
	for i, path := range found {
		found[i] = filepath.Join(folder, path)
	}
	return found
}
