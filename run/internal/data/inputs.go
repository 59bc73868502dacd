package data

import (
	"fmt"
	"maps"
	"os"
	"slices"
)

// Inputs are what a run is given beside its recipe, by name. A file is known by its content, so it may move.
type Inputs map[string]string

// AddFile does nothing if path is empty.
func (s Inputs) AddFile(setting, path string) error {
	if path == "" {
		return nil
	}
	content, err := os.ReadFile(path)
	s[setting] = "sha256:" + Digest(content)
	return err
}

// Differences says how the inputs differ from those that a run had.
func (s Inputs) Differences(was Inputs) (found []string) {
	all := Inputs{}
	maps.Copy(all, s)
	maps.Copy(all, was)
	for _, setting := range slices.Sorted(maps.Keys(all)) {
		if s[setting] != was[setting] {
			found = append(found, Difference(setting, fmt.Sprintf("%.19s", s[setting]), fmt.Sprintf("%.19s", was[setting])))
		}
	}
	return found
}

// Difference says that a setting is not what it was.
func Difference(setting, is, was string) string {
	spell := func(value string) string {
		if value == "" {
			return "unset"
		}
		return value
	}
	return fmt.Sprintf("%s is %s, not %s", setting, spell(is), spell(was))
}
