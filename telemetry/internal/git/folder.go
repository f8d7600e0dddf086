package git

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/project"
)

// WorkFolder is where the files of the project at root are: root itself, or for a bare repository
// the worktree of its default branch, or else its first.
func WorkFolder(ctx context.Context, root string) string {
	if !hasEntry(root, ".git") && !hasEntry(root, "HEAD") {
		return root
	}
	r := Repository{dir: root}
	trees := strings.Split(r.ask(ctx, "worktree", "list", "--porcelain"), "\n\n")
	if !slices.Contains(strings.Split(trees[0], "\n"), "bare") {
		return root
	}
	usual, first := "branch "+r.ask(ctx, "symbolic-ref", "--quiet", "HEAD"), ""
	for _, tree := range trees[1:] {
		lines := strings.Split(tree, "\n")
		dir := filepath.FromSlash(strings.TrimPrefix(lines[0], "worktree "))
		if !hasEntry(dir, ".git") {
			continue
		} else if slices.Contains(lines, usual) {
			return dir
		}
		first = cmp.Or(first, dir)
	}
	return cmp.Or(first, root)
}

func hasEntry(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// Present is the state of a working folder as it is on disk, whether committed or not, and not redacted.
// Its paths include those that are neither tracked nor ignored. A vast folder that is no repository lists none.
func Present(ctx context.Context, dir string) (project.State, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return project.State{}, err
	}
	defer root.Close()
	files, paths := readFolder(ctx, root)
	state := project.State{Files: map[string]string{}, Paths: paths}
	for name, doc := range files {
		state.Files[name] = doc.text
	}
	return state, ctx.Err()
}

// AddEdits adds what a working folder's files have beyond its last commit, each from when it was saved.
func (l *Line) AddEdits(ctx context.Context, dir string, until time.Time) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	present, paths := readFolder(ctx, root)
	committed, err := committedFiles(ctx, dir)
	if err != nil {
		return err
	}
	if len(l.Revisions) == 0 {
		l.Revisions, l.Texts = []project.Revision{{Since: time.Unix(0, 0).UTC(), Added: paths}}, map[string]string{}
	}
	edits := changedFiles(committed, present, l.Texts)
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		saved := name
		if edits[name] == "" {
			saved = path.Dir(name) // which a sparse checkout may lack too
		}
		if info, err := root.Stat(saved); err == nil {
			at := slices.MinFunc([]time.Time{info.ModTime(), until.Add(-time.Millisecond)}, time.Time.Compare)
			l.Revisions = append(l.Revisions, project.Revision{Since: at.UTC(), Files: map[string]string{name: edits[name]}, Uncommitted: true})
		}
	}
	slices.SortStableFunc(l.Revisions, func(a, b project.Revision) int { return a.Since.Compare(b.Since) })
	return ctx.Err()
}

// committedFiles are the standing files of the commit that is checked out in dir, if there is one.
func committedFiles(ctx context.Context, dir string) (map[string]document, error) {
	if !hasEntry(dir, ".git") {
		return nil, nil
	}
	r, err := Open(ctx, dir)
	tree := r.ask(ctx, "rev-parse", "--verify", "--quiet", "HEAD^{tree}")
	if err != nil || tree == "" {
		return nil, err
	}
	_, files, err := r.follow(ctx, []stop{{tree: tree}})
	return files, err
}

func readFolder(ctx context.Context, root *os.Root) (files map[string]document, paths []string) {
	paths, unlisted := listFolder(ctx, root)
	named := map[string]bool{}
	for _, file := range slices.Concat(paths, unlisted) {
		if kindOf(file) != "" {
			named[file] = true
		}
	}
	return gather(named, func(file string) (document, bool) {
		// What git ignores may be anything, such as a file of keys.
		if _, listed := slices.BinarySearch(paths, file); !listed && !named[file] && !strings.EqualFold(path.Ext(file), ".md") {
			return document{}, false
		}
		return readDocument(root, file)
	}), paths
}

// listFolder gives a folder's paths, sorted, and some more that may be standing files, such as instructions that git ignores.
func listFolder(ctx context.Context, root *os.Root) (paths, unlisted []string) {
	if !hasEntry(root.Name(), ".git") {
		files, whole := walkFolder(root, ".")
		if !whole {
			return nil, files
		}
		return files, nil
	}
	list, _ := Repository{dir: root.Name()}.command(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output() // a bare repository has none
	paths = strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
	slices.Sort(paths)
	for _, dir := range []string{".", ".claude"} {
		entries, _ := fs.ReadDir(root.FS(), dir) // it may not be there
		for _, e := range entries {
			unlisted = append(unlisted, path.Join(dir, e.Name()))
		}
	}
	rules, _ := walkFolder(root, ".claude/rules", ".cursor/rules")
	return slices.Compact(paths), append(unlisted, rules...)
}

// walkFolder lists the files under some folders, sorted, but for those of other repositories. Past a limit it has only the shallowest.
func walkFolder(root *os.Root, dirs ...string) (files []string, whole bool) {
	const mostEntries = 20000
	for seen := 0; len(dirs) > 0 && seen < mostEntries; dirs = dirs[1:] {
		entries, _ := fs.ReadDir(root.FS(), dirs[0]) // what cannot be listed holds nothing that can be read
		seen += len(entries)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }) {
			continue
		}
		for _, e := range entries {
			if name := path.Join(dirs[0], e.Name()); !e.IsDir() {
				files = append(files, name)
			} else if e.Name() != "node_modules" && e.Name() != ".venv" {
				dirs = append(dirs, name)
			}
		}
	}
	slices.Sort(files)
	return files, len(dirs) == 0
}

func readDocument(root *os.Root, name string) (document, bool) {
	if target, err := root.Readlink(name); err == nil {
		return document{link: filepath.ToSlash(target)}, true
	}
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return document{}, false
	}
	file, err := root.Open(name)
	if err != nil {
		return document{}, false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, longestFile))
	doc, ok := newDocument(string(text))
	return doc, ok && err == nil
}
