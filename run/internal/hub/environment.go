package hub

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func endpoint() string {
	return strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
}

func home() string {
	user, _ := os.UserHomeDir() // without one, the cache is in the working folder
	return cmp.Or(folder("HF_HOME"), filepath.Join(cmp.Or(folder("XDG_CACHE_HOME"), filepath.Join(user, ".cache")), "huggingface"))
}

func token() string {
	if on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return ""
	}
	saved, _ := os.ReadFile(cmp.Or(folder("HF_TOKEN_PATH"), filepath.Join(home(), "token"))) // none, without a login
	return strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved)))
}

// folder returns a variable that holds a path, which may start with ~ and hold other variables.
func folder(variable string) string {
	path := os.ExpandEnv(os.Getenv(variable))
	if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path+"/", "~/") {
		return user + path[1:]
	}
	return path
}

func on(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}

// seconds returns a time limit, by default 10 seconds.
func seconds(variable string) time.Duration {
	n, _ := strconv.ParseUint(os.Getenv(variable), 10, 31) // 0 if it is unset
	return time.Duration(cmp.Or(n, 10)) * time.Second
}
