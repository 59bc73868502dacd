package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)]*))?\)`)
	code        = regexp.MustCompile("(?s)```.*?```")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for path, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); assert.NoError(t, err, path) && anchor != "" {
				page, err := os.ReadFile(target)
				assert.NoError(t, err, path)
				assert.Contains(t, anchors(string(page)), anchor, "%s links to %s", path, target)
			}
		}
	}
}

func TestEachGuideStartsWithSomethingToRun(t *testing.T) {
	for path, text := range pages(t) {
		if filepath.Dir(path) == "." && path != "architecture.md" {
			opening, _, _ := strings.Cut(text, "\n## ")
			assert.True(t, code.MatchString(opening), "%s has no code before its first section", path)
		}
	}
}

func TestEachMethodIsLinkedFromItsGuide(t *testing.T) {
	all := pages(t)
	for path := range all {
		if filepath.Dir(path) == "methods" {
			name := filepath.Base(path)
			assert.True(t, strings.Contains(all[name], "](methods/"+name), "%s does not link to %s", name, path)
		}
	}
}

func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
