package reading

import (
	"regexp"
	"slices"
)

var yoloClasses = regexp.MustCompile(`(?m)(^|\r)(names|nc)\s*:`)

// IsYAML reports whether name has the extension of a YAML file.
func IsYAML(name string) bool { return HasSuffix(name, ".yaml") || HasSuffix(name, ".yml") }

// YOLOConfigs returns the folder's YAML files that name classes, or data.yaml alone if it is one of them.
func YOLOConfigs(f Folder) []string {
	files := slices.DeleteFunc(slices.Clone(f.Files), func(name string) bool {
		return !IsYAML(name) || !yoloClasses.MatchString(Start(f.Join(name)))
	})
	if i := indexFold(files, "data.yaml"); i >= 0 {
		return files[i : i+1]
	}
	return files
}
