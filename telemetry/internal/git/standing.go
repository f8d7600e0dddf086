package git

import (
	"cmp"
	_ "embed"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/table"
)

// Limits on the standing files: those that say how work is to be done in a project.
const (
	longestFile  = 256 << 10
	mostFiles    = 500
	deepestChain = 5 // of imports, or of symbolic links
)

//go:embed data/standing-files.tsv
var standingTable string

type standingRule struct {
	kind, folder string
	names        []string
}

const instructions = "instructions"

var standingRules = sync.OnceValue(func() (rules []standingRule) {
	for _, row := range table.Rows(standingTable) {
		rules = append(rules, standingRule{row[0], "/" + row[1] + "/", strings.Fields(row[2])})
	}
	return rules
})

// kindOf is the kind of standing file that a path names, if any.
func kindOf(file string) string {
	dir, name := path.Split("/" + strings.ToLower(file))
	fits := func(pattern string) bool {
		return pattern == name || pattern[0] == '*' && strings.HasSuffix(name, pattern[1:])
	}
	for _, rule := range standingRules() {
		if (rule.folder == "/-/" || strings.Contains(dir, rule.folder)) && slices.ContainsFunc(rule.names, fits) {
			return strings.TrimPrefix(rule.kind, "foreign")
		}
	}
	return ""
}

// A document is a file's text, or else the target of a symbolic link.
type document struct {
	id, text, link string
	// imports and links are the paths that the text names, as it spells them.
	imports, links func() []string
}

var (
	importOf = lazily(`@([\pL\pN_./-]*[\pL\pN_])`)
	linkOf   = lazily(`\](?:\(|: +)<?(?:mdc:)?([^\s()<>#:]+\.(?i:md|mdc|mdx|markdown))\b`)
)

// newDocument takes text as people save it. What is not text is no document.
func newDocument(text string) (document, bool) {
	if strings.Contains(text, "\x00") {
		return document{}, false
	}
	text = strings.ToValidUTF8(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\uFFFD")
	named := func(pattern func() *regexp.Regexp) func() []string {
		return sync.OnceValue(func() (paths []string) {
			for _, m := range pattern().FindAllStringSubmatch(text, mostFiles) {
				paths = append(paths, strings.ReplaceAll(m[1], "%20", " "))
			}
			return paths
		})
	}
	return document{id: telemetry.Digest(text), text: text, imports: named(importOf), links: named(linkOf)}, true
}

// A gathering collects the standing files of one tree or folder.
type gathering struct {
	// read is asked only for paths inside the project.
	read  func(path string) (document, bool)
	files map[string]document
	// taken has the real path of each file, which may have been found under a link's name.
	taken map[string]bool
}

// gather reads the named files, and those that instructions import or link to. A file that has several
// names goes by its own if that is a standing file's, and else by the first that leads to it.
func gather(named map[string]bool, read func(path string) (document, bool)) map[string]document {
	g := gathering{read, map[string]document{}, map[string]bool{}}
	names := slices.SortedFunc(maps.Keys(named), func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), cmp.Compare(a, b))
	})
	var level []string
	for _, name := range names {
		if g.add(name, named) && kindOf(name) == instructions {
			level = append(level, name)
		}
	}
	var linked []string
	for range deepestChain {
		var next []string
		for _, name := range level {
			linked = append(linked, places(name, g.files[name].links())...)
			for _, imported := range places(name, g.files[name].imports()) {
				if !named[imported] && g.add(imported, named) {
					next = append(next, imported)
				}
			}
		}
		level = next
	}
	for _, name := range linked {
		g.add(name, named)
	}
	return g.files
}

// add reports whether the name gave a file that is new.
func (g gathering) add(name string, named map[string]bool) bool {
	at := name
	for range deepestChain {
		if !inside(at) || g.taken[at] || at != name && named[at] || len(g.files) == mostFiles {
			break
		}
		doc, ok := g.read(at)
		if !ok || path.IsAbs(doc.link) {
			break
		} else if doc.link == "" {
			g.files[name], g.taken[at] = doc, true
			return true
		}
		at = path.Join(path.Dir(at), doc.link)
	}
	return false
}

// places lists where the paths that a file names may be: beside it, or else from the project's root.
func places(file string, paths []string) (all []string) {
	for _, named := range paths {
		all = append(all, path.Join(path.Dir(file), named), path.Clean(strings.TrimPrefix(named, "/")))
	}
	return slices.Compact(all)
}

func inside(file string) bool {
	first, _, _ := strings.Cut(file, "/")
	return first != ".." && first != "" && !strings.EqualFold(first, ".git")
}

// changedFiles gives the id of each file that differs between two gatherings, and notes the new texts.
func changedFiles(before, after map[string]document, texts map[string]string) map[string]string {
	changed := map[string]string{}
	for name := range before {
		if _, stays := after[name]; !stays {
			changed[name] = ""
		}
	}
	for name, doc := range after {
		if doc.id != before[name].id {
			changed[name], texts[doc.id] = doc.id, doc.text
		}
	}
	return changed
}
