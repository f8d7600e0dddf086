// Package layout learns from a project's paths where its code and its tests lie. It is pure.
package layout

import (
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/count"
)

// notCode are the endings of prose and data.
const notCode = ".md .mdx .txt .rst .adoc .json .jsonl .yaml .yml .toml .lock .csv .svg .xml .ini .mod .sum"

// IsCode reports whether a file's name is that of a source file.
func IsCode(file string) bool {
	kind := path.Ext(file)
	return kind != "" && kind != path.Base(file) && !slices.Contains(strings.Fields(notCode), kind)
}

// Kinds gives the endings that each make up a tenth of the source files in a list, the commonest first.
func Kinds(files []string) (kinds []string) {
	counts, all := map[string]int{}, 0
	for _, file := range files {
		if IsCode(file) {
			counts[path.Ext(file)]++
			all++
		}
	}
	return slices.DeleteFunc(count.Commonest(counts, 4), func(kind string) bool { return 10*counts[kind] < all })
}

// Home is the deepest folder that holds most of the files, with a final slash. It is empty for the root.
func Home(files []string) (home string) {
	within := map[string]int{}
	for _, file := range files {
		for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
			within[dir+"/"]++
		}
	}
	for dir, n := range within {
		if 5*n >= 4*len(files) && len(dir) > len(home) {
			home = dir
		}
	}
	return home
}

// TestGlob gives the glob that a test's file fits, by its name or else by its folder. It is empty for any other file.
func TestGlob(file string) string {
	kind := path.Ext(file)
	name := strings.TrimSuffix(path.Base(file), kind)
	if !IsCode(file) {
		return ""
	}
	for _, ending := range [...]string{"_test", ".test", "_spec", ".spec", "Test", "Tests", "Spec"} {
		if strings.HasSuffix(name, ending) {
			return "*" + ending + kind
		}
	}
	if strings.HasPrefix(name, "test_") {
		return "test_*" + kind
	}
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if slices.Contains([]string{"test", "tests", "Tests", "__tests__", "spec"}, folder) {
			return folder + "/"
		}
	}
	return ""
}

// Tests are how a project names the tests of some kinds of source file.
type Tests struct {
	// Globs fit them, the commonest first.
	Globs []string
	// Beside is set if nearly all lie in a folder with the code.
	Beside bool
}

// TestsOf looks among all of a project's paths for the tests of some kinds of source file.
func TestsOf(kinds, paths []string) Tests {
	globs, hasCode, folders := map[string]int{}, map[string]bool{}, []string{}
	for _, file := range paths {
		// Components in .tsx or .vue files are as often tested from .ts files.
		kind := path.Ext(file)
		scripted := slices.ContainsFunc(kinds, isScript) && isScript(kind)
		if !scripted && !slices.Contains(kinds, kind) {
			continue
		}
		if glob := TestGlob(file); glob == "" {
			hasCode[path.Dir(file)] = true
		} else {
			globs[glob]++
			folders = append(folders, path.Dir(file))
		}
	}
	all := len(folders)
	apart := len(slices.DeleteFunc(folders, func(folder string) bool { return hasCode[folder] }))
	common := slices.DeleteFunc(count.Commonest(globs, 4), func(glob string) bool { return 20*globs[glob] < all })
	return Tests{Globs: common, Beside: all > 0 && 10*apart <= all}
}

func isScript(kind string) bool {
	return slices.Contains([]string{".js", ".jsx", ".mjs", ".ts", ".tsx", ".vue", ".svelte"}, kind)
}
