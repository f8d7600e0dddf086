package amend

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A reader is a harness, and the files that it reads at a project's root.
type reader struct {
	harness, title string
	files          []string
}

// readers starts with the file that most harnesses read.
func readers() []reader {
	return []reader{
		{"codex", "Codex", []string{"AGENTS.md"}},
		{"claude", "Claude Code", []string{"CLAUDE.md", ".claude/CLAUDE.md"}},
		{"gemini", "Gemini CLI", []string{"GEMINI.md"}},
		{"copilot", "Copilot", []string{"AGENTS.md"}},
		{"cursor", "Cursor", []string{"AGENTS.md"}},
		{"opencode", "OpenCode", []string{"AGENTS.md"}},
	}
}

func (d *Draft) employs(r reader) bool {
	return slices.ContainsFunc(d.team, func(name string) bool { return strings.HasPrefix(strings.ToLower(name), r.harness) })
}

func (d *Draft) has(name string) bool {
	_, err := os.Lstat(filepath.Join(d.root, name))
	return !errors.Is(err, fs.ErrNotExist) || slices.ContainsFunc(d.files, func(f *File) bool { return f.Path == name && f.After != "" })
}

// named reads files, each once however it is reached.
func (d *Draft) named(names []string) (files []*File, err error) {
	for _, name := range names {
		file, err := d.instructions(name)
		if err != nil {
			return nil, err
		} else if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files, nil
}

func (d *Draft) existing() ([]*File, error) {
	var names []string
	for _, r := range readers() {
		names = append(names, slices.DeleteFunc(r.files, func(name string) bool { return !d.has(name) })...)
	}
	return d.named(names)
}

// targets are the named files, or else the fewest that every agent of the team reads.
func (d *Draft) targets(names []string) ([]*File, error) {
	if len(names) > 0 {
		return d.named(names)
	}
	var others []string
	var unserved []reader
	for _, r := range readers() {
		switch i := slices.IndexFunc(r.files, d.has); {
		case i < 0 && d.employs(r):
			unserved = append(unserved, r)
		case i >= 0 && d.employs(r):
			names = append(names, r.files[i])
		case i >= 0:
			others = append(others, r.files[i])
		}
	}
	if len(names) == 0 {
		names = others
	}
	if len(names) == 0 {
		names = append(unserved, readers()[0])[0].files[:1]
	}
	for i, name := range names {
		var err error
		if names[i], err = d.source(name); err != nil {
			return nil, err
		}
	}
	for _, r := range unserved {
		if !slices.Contains(names, r.files[0]) {
			d.notef("%s looks for %s, which this project lacks. A link of that name to %s would give it the rule.", r.title, r.files[0], names[0])
		}
	}
	return d.named(names)
}

// source is the instructions file that a file imports or only points to, or else the file itself.
func (d *Draft) source(name string) (string, error) {
	file, err := d.instructions(name)
	if err != nil {
		return "", err
	}
	for _, r := range readers() {
		for _, other := range r.files {
			if other == name || !d.has(other) || !defersTo(file.Before, name, other) {
				continue
			}
			if target, err := d.instructions(other); err != nil || !defersTo(target.Before, other, name) {
				return other, err
			}
		}
	}
	return name, nil
}

// defersTo reports whether a file imports another, outside code, or is a few lines that name it.
func defersTo(text, name, other string) bool {
	const signpost = 300 // bytes
	if len(text) <= signpost && path.Base(name) != path.Base(other) && strings.Contains(text, other) {
		return true
	}
	for i, prose := range strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, bom), "```", "`"), "`") {
		for word := range strings.FieldsSeq(prose) {
			imported, ok := strings.CutPrefix(strings.Trim(word, "()*_,.;:"), "@")
			if ok && i%2 == 0 && name != readers()[0].files[0] && path.Join(path.Dir(name), imported) == other {
				return true
			}
		}
	}
	return false
}
