package reading

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
)

// filler matches the words that go with a split's name and say nothing more.
const filler = `(data|sets?|images?|imgs?|pics|files|folder|dir|split|list|samples|annotations?|labels?|集)*`

var (
	wordBreak = regexp.MustCompile(`(\p{Ll})(\p{Lu})|[^\pL\pM]+`)
	roles     = []struct {
		name string
		word *regexp.Regexp
	}{
		{"", roleWord("")},
		{"train", roleWord("train|training|treino|treinamento|entrenamiento|entra[iî]nement|apprentissage|addestramento|trening|训练|訓練")},
		{"val", roleWord("val|dev|eval|evaluation|valid|validate|validation|valida[cç][aã]o|validaci[oó]n|validierung|validazione|验证|検証")},
		{"test", roleWord("test|testing|teste|prueba|测试|テスト")},
		{"trainval", roleWord("trainval")},
	}
)

func roleWord(words string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + words + `)` + filler + `$`)
}

// roleIn returns the role that a name's words show, if just one, and whether they say no more.
func roleIn(name string) (role string, only bool) {
	if strings.EqualFold(name, "t10k") { // MNIST's
		return "test", true
	}
	only = true
words:
	for word := range strings.FieldsSeq(strings.ToLower(wordBreak.ReplaceAllString(name, "$1 $2"))) {
		for _, r := range roles {
			if r.word.MatchString(word) {
				role += r.name
				continue words
			}
		}
		only = false
	}
	if !slices.Contains([]string{"train", "val", "test", "trainval"}, role) {
		return "", false
	}
	return role, only
}

// Role returns "train" for names such as train2017, TrainingSet and "Train Data",
// "val" for valid and val_images, and so on. It is "" for any other name.
func Role(name string) string {
	if role, only := roleIn(name); only {
		return role
	}
	return ""
}

// LikelyRole is Role for a name that is known to be a split's, such as cars_train.
// Among classes it would be misled by "bullet train" and "test tube".
func LikelyRole(name string) string {
	role, _ := roleIn(name)
	return role
}

// WithRole returns the splits whose Role is the given one or, failing any, whose LikelyRole is.
func WithRole(splits []string, role string) (found []string) {
	for _, roleOf := range []func(string) string{Role, LikelyRole} {
		if len(found) == 0 && role != "" {
			found = slices.DeleteFunc(slices.Clone(splits), func(name string) bool { return roleOf(name) != role })
		}
	}
	return found
}

// PickSplit returns the one among splits that is meant by split: the same name
// in any letter case; else the only one with that role; or, for "", the only
// split there is. The error is a *dataset.SplitError.
func PickSplit(source, split string, splits []string) (string, error) {
	if i := indexFold(splits, split); i >= 0 {
		return splits[i], nil
	}
	if split == "" && len(splits) == 0 {
		return "", nil
	}
	matches := splits
	if split != "" {
		matches = WithRole(splits, Role(split))
	}
	if len(matches) > 1 && split != "" { // val means valid rather than dev
		matches = slices.DeleteFunc(matches, func(name string) bool { return !strings.EqualFold(name[:1], split[:1]) })
	}
	if len(matches) != 1 || strings.ContainsAny(split, "0123456789") { // val2014 does not mean val2017
		return "", &dataset.SplitError{Source: source, Split: split, Splits: splits}
	}
	return matches[0], nil
}

// AreSplits reports whether each of several names suggests another split, as
// cars_train and cars_test do. One class may have such a name, but not all.
func AreSplits(names []string) bool {
	seen := map[string]bool{"": true}
	for _, name := range names {
		if seen[LikelyRole(name)] {
			return false
		}
		seen[LikelyRole(name)] = true
	}
	return len(names) > 1
}

// SplitFolders returns the subfolders that are splits of class folders. A split
// holds folders, and either has a split's name or holds the same ones as a folder
// whose name suggests a split.
func SplitFolders(root Folder) (splits []string) {
	subs, classes := root.Subs(), map[string]int{}
	for i, sub := range subs {
		for _, class := range sub.Folders {
			if LikelyRole(root.Folders[i]) != "" {
				classes[class]++
			}
		}
	}
	for i, sub := range subs {
		name, own := root.Folders[i], 0
		if LikelyRole(name) != "" {
			own = 1
		}
		shared := slices.DeleteFunc(slices.Clone(sub.Folders), func(class string) bool { return classes[class] <= own || Role(class) != "" })
		if len(sub.Folders) > 0 && (Role(name) != "" || AreSplits(root.Folders) || 2*len(shared) > len(sub.Folders)) {
			splits = append(splits, name)
		}
	}
	// One name such as "bullet train" does not make splits of the classes that are divided as it is.
	if named := slices.DeleteFunc(slices.Clone(splits), func(name string) bool { return LikelyRole(name) == "" }); 2*len(named) < len(splits) {
		return slices.DeleteFunc(named, func(name string) bool { return Role(name) == "" })
	}
	return splits
}
