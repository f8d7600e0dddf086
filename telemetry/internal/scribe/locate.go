package scribe

import (
	"cmp"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dissonance/telemetry/internal/conversation"
)

// A checkout is the project as it lies on this machine.
type checkout struct {
	root string
	top  map[string]bool // the names at its root
}

func openCheckout(root string) checkout {
	c := checkout{root: slashed(root), top: map[string]bool{}}
	entries, _ := os.ReadDir(root) // a project that is not here tells nothing
	for _, entry := range entries {
		c.top[entry.Name()] = true
	}
	return c
}

// rootOf is the folder of another machine under which a path is one of the project's, by the longest end of it that exists here.
func (c checkout) rootOf(foreign string) (root string, found bool) {
	for i := range len(foreign) {
		if foreign[i] != '/' || !canBeRoot(foreign[:i]) {
			continue
		}
		rest := foreign[i+1:]
		if first, _, _ := strings.Cut(rest, "/"); c.top[first] && !strings.Contains(rest, worktrees) {
			if _, err := os.Lstat(filepath.Join(c.root, rest)); err == nil {
				return foreign[:i], true
			}
		}
	}
	return "", false
}

// worktrees ends the name of a folder in which tools and people keep further checkouts.
const worktrees = "worktrees/"

func canBeRoot(dir string) bool {
	return len(dir) > len("C:/") && homeLength(dir) != len(dir) && dir != "/tmp" && dir != "/home" && !strings.HasSuffix(dir, "/Users")
}

// locate finds where the project lay on the machine that wrote the drafts. A conversation may move between several checkouts.
// The evidence is which of the paths that it touched exist here. Without any, it is where the conversation ran.
func locate(root string, drafts []*draft) places {
	var dirs, paths []string
	seen := map[string]bool{"": true}
	for _, d := range drafts {
		if isAbsolute(d.Dir) && !slices.Contains(dirs, d.Dir) {
			dirs = append(dirs, d.Dir)
		}
		if !seen[d.Path] && d.Path != d.Dir && d.Outcome != conversation.Failed {
			seen[d.Path], paths = true, append(paths, d.Path)
		}
	}
	here := openCheckout(root)
	roots := here.evidenced(dirs, paths)
	if slices.ContainsFunc(slices.Concat(dirs, paths), func(p string) bool { return within(p, here.root) }) {
		roots = append(roots, here.root)
	}
	if len(dirs) > 0 && !slices.ContainsFunc(roots, func(root string) bool { return within(dirs[0], root) || holds(dirs[0], root) }) {
		roots = append(roots, here.guess(dirs))
	}
	for _, p := range slices.Concat(dirs, paths) {
		if tree := worktreeOf(p, roots); tree != "" {
			roots = append(roots, tree)
		}
	}
	return newPlaces(slices.DeleteFunc(roots, func(root string) bool { return root == "" }), dirs)
}

// evidenced returns the roots that the paths speak for: the likeliest around each working directory,
// and any other under which most paths are the project's, beyond the files that every project has.
func (c checkout) evidenced(dirs, paths []string) (roots []string) {
	votes, deep := map[string]int{}, map[string]int{}
	for _, p := range paths {
		if root, found := c.rootOf(p); found {
			votes[root]++
			if rest := p[len(root)+1:]; rest[0] != '.' {
				deep[root] += strings.Count(rest, "/")
			}
		}
	}
	for _, dir := range dirs {
		best := ""
		for above := dir; canBeRoot(above); above = path.Dir(above) {
			if votes[above] > votes[best] {
				best = above
			}
		}
		if best != "" && !slices.Contains(roots, best) && (deep[best] > 0 || within(dirs[0], best)) {
			roots = append(roots, best)
		}
	}
	around := slices.Clone(roots)
	for root, depth := range deep {
		under := 0
		for _, p := range paths {
			if within(p, root) {
				under++
			}
		}
		if depth >= 2 && 2*votes[root] > under && !slices.ContainsFunc(around, func(known string) bool { return holds(known, root) || within(known, root) }) {
			roots = append(roots, root)
		}
	}
	slices.Sort(roots)
	return roots
}

// worktreeOf is the checkout that a path lies in, if that is kept inside a known root and is not known itself.
func worktreeOf(p string, roots []string) string {
	at := strings.Index(p, worktrees)
	if at < 0 || slices.ContainsFunc(roots, func(root string) bool { return len(root) > at && within(p, root) }) {
		return ""
	}
	for _, root := range roots {
		if within(p, root) && strings.HasPrefix(p[len(root):], "/.") && !strings.HasPrefix(p[len(root):], "/.git/") {
			name, _, _ := strings.Cut(p[at+len(worktrees):], "/")
			return p[:at+len(worktrees)] + name
		}
	}
	return ""
}

// guess is the root of a conversation that touched no path of the project's: the folder that it began in,
// unless that is a known subfolder, or it also ran in one that has the project's name or lies above.
func (c checkout) guess(dirs []string) string {
	first := dirs[0]
	if root, found := c.rootOf(first); found && (path.Base(root) == path.Base(c.root) || strings.Count(first[len(root):], "/") > 1) {
		return root
	}
	if i := slices.IndexFunc(dirs, func(dir string) bool { return path.Base(dir) == path.Base(c.root) }); i >= 0 && canBeRoot(dirs[i]) {
		return dirs[i]
	}
	for _, dir := range dirs {
		if within(first, dir) && canBeRoot(dir) {
			first = dir
		}
	}
	if !canBeRoot(first) {
		return ""
	}
	return first
}

func within(p, dir string) bool {
	return dir != "" && strings.HasPrefix(p, dir) && (len(p) == len(dir) || p[len(dir)] == '/')
}

// holds reports whether p is an ordinary part of dir, and not of a further checkout in it.
func holds(dir, p string) bool { return within(p, dir) && !strings.Contains(p[len(dir):], worktrees) }

// slashed spells a path of any system with forward slashes, and a drive with a capital.
func slashed(p string) string {
	if escaped, isURL := strings.CutPrefix(p, "file://"); isURL {
		unescaped, _ := url.PathUnescape(escaped) // a bad escape stands for itself
		p = cmp.Or(unescaped, escaped)
	}
	p = strings.TrimPrefix(p, `\\?\`)
	if hasDrive(strings.TrimPrefix(p, "/")) {
		p = strings.TrimPrefix(p, "/")
		p = strings.ToUpper(p[:1]) + strings.ReplaceAll(p[1:], `\`, "/")
	}
	return cmp.Or(strings.TrimSuffix(p, "/"), p)
}

func hasDrive(p string) bool { return len(p) > 2 && p[1] == ':' && (p[2] == '/' || p[2] == '\\') }

func isAbsolute(p string) bool { return strings.HasPrefix(p, "/") || hasDrive(p) }

// resolve is a path as seen from dir.
func resolve(dir, p string) string {
	p = slashed(p)
	if hasDrive(dir) {
		p = strings.ReplaceAll(p, `\`, "/")
		if len(p) > 2 && p[0] == '/' && p[2] == '/' { // as Git Bash spells a drive
			p = slashed(p[1:2] + ":" + p[2:])
		}
	}
	if rest, atHome := strings.CutPrefix(p, "~/"); atHome {
		return path.Join(cmp.Or(dir[:homeLength(dir)], "~"), rest)
	}
	if isAbsolute(p) {
		return path.Clean(p)
	}
	return cmp.Or(path.Join(dir, p), ".")
}

// Resolve is a folder as seen from the working directory dir.
func Resolve(dir, folder string) string {
	if folder == "" {
		return dir
	}
	return resolve(slashed(dir), folder)
}
