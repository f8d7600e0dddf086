package rules

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/count"
)

// bytesPerToken is about what the models' tokenisers make of English and code.
const bytesPerToken = 4

// A File is one that holds instructions.
type File struct {
	Path string `json:"file"`
	// Folder is the one that its rules hold for, which is empty for the whole project. Globs narrow that, from its front matter.
	Folder string   `json:"folder,omitempty"`
	Globs  []string `json:"globs,omitempty"`
	// Linked marks a file that instructions link to and do not import. Agents do not load it.
	Linked bool `json:"linked,omitempty"`
	// Tokens is an estimate.
	Tokens int `json:"tokens"`
}

// everywhere reports whether the file's rules hold for the whole project.
func (f File) everywhere() bool { return f.Folder == "" && len(f.Globs) == 0 }

// folderOf gives the folder that a file of instructions is for, if its path is that of one.
func folderOf(file string) (folder string, ok bool) {
	found := pattern("instructions").FindStringIndex("/" + file)
	if found == nil {
		return "", false
	}
	return strings.TrimPrefix(("/" + file)[:found[0]], "/"), true
}

var importOf = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s(])@([\pL\pN_./-]*[\pL\pN_])`) })

// files lists the instructions among a state's files: those that agents load by name, what those import, and what they link to.
// A file that is reached in several ways holds for the widest folder of them.
func (r *Reader) files(texts map[string]string) []File {
	found := map[string]File{}
	var queue []string
	reach := func(f File) {
		old, known := found[f.Path]
		if _, held := texts[f.Path]; !held {
			return
		}
		if known {
			f.Linked = f.Linked && old.Linked
			if len(old.Folder) <= len(f.Folder) {
				f.Folder, f.Globs = old.Folder, old.Globs
			}
		}
		f.Tokens = (len(texts[f.Path]) + bytesPerToken - 1) / bytesPerToken
		if !f.Linked && (!known || old.Linked || old.Folder != f.Folder) {
			queue = append(queue, f.Path)
		}
		found[f.Path] = f
	}
	for _, name := range count.Keys(texts) {
		if folder, ok := folderOf(name); ok {
			reach(File{Path: name, Folder: folder, Globs: r.parsed(texts[name]).globs})
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		from := found[queue[0]]
		imports, links := r.parsed(texts[from.Path]).references()
		for i, named := range slices.Concat(imports, links) {
			name := path.Join(path.Dir(from.Path), named)
			if _, held := texts[name]; !held {
				name = path.Clean(strings.TrimPrefix(named, "/"))
			}
			if isProse(name) {
				reach(File{Path: name, Folder: from.Folder, Globs: from.Globs, Linked: i >= len(imports)})
			}
		}
	}
	var list []File
	for _, name := range count.Keys(found) {
		list = append(list, found[name])
	}
	slices.SortStableFunc(list, func(a, b File) int { return cmp.Compare(a.rank(), b.rank()) })
	return list
}

// rank puts first the files that the most agents read.
func (f File) rank() int {
	if f.Linked {
		return 1000
	}
	return strings.Count(f.Path, "/")
}

func isProse(file string) bool {
	return slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown", ".txt"}, strings.ToLower(path.Ext(file)))
}

// references gives the paths that a document imports with an at sign, and those that it links to.
func (d *document) references() (imports, links []string) {
	for _, p := range d.passages {
		if p.form != code && strings.Contains(p.plain, "@") {
			for _, found := range importOf().FindAllStringSubmatch(p.source, -1) {
				imports = append(imports, found[1])
			}
		}
		for _, link := range p.links {
			if target := localTarget(link); target != "" {
				links = append(links, target)
			}
		}
	}
	return imports, links
}

// localTarget is the path that a link leads to. It is empty for a link to a site or to a heading.
func localTarget(link string) string {
	target, err := url.Parse(strings.TrimPrefix(link, "mdc:"))
	if err != nil || target.Scheme != "" || target.Host != "" {
		return ""
	}
	return target.Path
}

// frontMatter gives the lines of a file's front matter, with its two fences.
func frontMatter(lines []string) []string {
	isFence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	if len(lines) < 2 || !isFence(lines[0]) || !strings.Contains(lines[1], ":") && !strings.HasPrefix(lines[1], "#") {
		return nil
	}
	if end := slices.IndexFunc(lines[1:], isFence); end >= 0 {
		return lines[:end+2]
	}
	return nil
}

var globOf = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\{[^{}]*\}|[^\s,"'{}\[\]])+`) })

// globsOf reads the paths of Claude Code, the globs of Cursor and the applyTo of Copilot. Cursor writes them bare, which is no YAML.
func globsOf(matter []string) (globs []string) {
	listing := false
	for _, line := range matter {
		line, _, _ = strings.Cut(line, " #")
		value, isItem := strings.CutPrefix(strings.TrimSpace(line), "- ")
		if !isItem {
			var key string
			key, value, _ = strings.Cut(line, ":")
			listing = key == "paths" || key == "globs" || key == "applyTo"
			if key == "alwaysApply" && strings.TrimSpace(value) == "true" {
				return nil
			}
		}
		if listing {
			globs = append(globs, globOf().FindAllString(value, -1)...)
		}
	}
	if slices.ContainsFunc(globs, func(glob string) bool { return strings.Trim(glob, "*/") == "" }) {
		return nil
	}
	return globs
}
