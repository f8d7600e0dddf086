package scribe

import (
	"cmp"
	"slices"
	"strings"
)

// places rewrites the paths of one machine so that they are the same on all, and name nobody.
type places struct {
	// roots are the project's checkouts, the longest first.
	roots []string
	// spellings are the ways in which text may spell a root, the longest first.
	spellings []string
	// flatHomes are home folders as agents spell them in the names of their own folders: -Users-sam.
	flatHomes []string
}

// elsewhere stands for the project's root in a command that has left the project.
const elsewhere = "$PROJECT"

func newPlaces(roots, dirs []string) places {
	p := places{roots: roots}
	for _, root := range roots {
		p.spellings = append(p.spellings, root)
		if home := homeLength(root); home > 0 {
			p.spellings = append(p.spellings, "~"+root[home:], "$HOME"+root[home:])
		}
		if hasDrive(root) {
			drive, backward := strings.ToLower(root[:1]), strings.ReplaceAll(root, "/", `\`)
			p.spellings = append(p.spellings, backward, strings.ReplaceAll(root, "/", `\\`), drive+root[1:], drive+backward[1:], "/"+drive+root[2:])
		}
	}
	for _, dir := range dirs {
		flat := strings.NewReplacer("/", "-", ":", "-", ".", "-", " ", "-", "_", "-").Replace(dir[:homeLength(dir)])
		if flat != "" && !slices.Contains(p.flatHomes, flat) {
			p.flatHomes = append(p.flatHomes, flat)
		}
	}
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	slices.SortStableFunc(p.roots, longestFirst)
	slices.SortStableFunc(p.spellings, longestFirst)
	return p
}

// inside is a path's place in the project, which is empty for the root.
func (p places) inside(path string) (relative string, found bool) {
	for _, root := range p.roots {
		if within(path, root) {
			return strings.TrimPrefix(path[len(root):], "/"), true
		}
	}
	return "", false
}

// path is a path relative to the project, or else under ~ or absolute.
func (p places) path(path string) string {
	if relative, found := p.inside(path); found {
		return cmp.Or(relative, ".")
	}
	return p.unnamed(path)
}

// prose makes the paths in a message or failure relative to the project.
func (p places) prose(text string) string {
	return p.unnamed(p.rewrite(text, func(_ int, relative string) string { return cmp.Or(relative, ".") }))
}

// command makes the paths in a command relative to the folder that it is in when it uses them.
func (p places) command(command, dir string) string {
	var route []move
	return p.unnamed(p.rewrite(command, func(offset int, relative string) string {
		if route == nil {
			route = moves(command, dir)
		}
		for _, m := range route {
			if m.offset <= offset {
				dir = m.dir
			}
		}
		if from, found := p.inside(dir); found {
			return between(from, relative)
		}
		return strings.TrimSuffix(elsewhere+"/"+relative, "/")
	}))
}

// leavesCheckout reports whether a command names a checkout of the project other than that of its folder. That one has a branch of its own.
func (p places) leavesCheckout(command, dir string) bool {
	relative, _ := p.inside(dir)
	own := strings.TrimSuffix(strings.TrimSuffix(dir, relative), "/")
	return slices.ContainsFunc(p.roots, func(root string) bool { return root != own && !within(own, root) && strings.Contains(command, root) })
}

// between is the way from one place in the project to another. It starts with a dot, so that a shell or a build tool takes it for a path.
func between(from, to string) string {
	way := "."
	for from != "" && !within(to, from) {
		from = from[:max(0, strings.LastIndexByte(from, '/'))]
		way = strings.TrimPrefix(way+"/..", "./")
	}
	to = strings.TrimPrefix(to[len(from):], "/")
	if to != "" {
		return way + "/" + to
	}
	return way
}

// rewrite replaces each path in text that starts at a root by what spell makes of its offset and its place in the project.
func (p places) rewrite(text string, spell func(offset int, relative string) string) string {
	var out strings.Builder
	done := 0
	for {
		from, to := p.nextRoot(text, done)
		if from < 0 {
			break
		}
		backward, end := strings.Contains(text[from:to], `\`), to
		for end < len(text) && (inName(text[end]) || text[end] == '/' || backward && text[end] == '\\') {
			end++
		}
		rest := strings.ReplaceAll(strings.ReplaceAll(text[to:end], `\\`, "/"), `\`, "/")
		out.WriteString(text[done:from])
		if relative, below := strings.CutPrefix(rest, "/"); below && relative != "" {
			out.WriteString(spell(from, relative))
		} else {
			out.WriteString(spell(from, "") + rest)
		}
		done = end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// nextRoot finds the first spelling of a root from an offset on, as a whole path or the start of one.
func (p places) nextRoot(text string, offset int) (from, to int) {
	from = -1
	for _, spelling := range p.spellings {
		limit := len(text)
		if from >= 0 {
			limit = min(limit, from+len(spelling)-1)
		}
		for at := offset; at < limit; at++ {
			n := strings.Index(text[at:limit], spelling)
			if n < 0 {
				break
			}
			at += n
			if (at == 0 || !inName(text[at-1])) && endsName(text[at+len(spelling):]) {
				from, to = at, at+len(spelling)
				break
			}
		}
	}
	return from, to
}

func inName(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' || b == '_' || b == '-' || b == '.' || b >= 0x80
}

// endsName reports whether a name is over where rest begins. A full stop may end the sentence.
func endsName(rest string) bool {
	rest = strings.TrimPrefix(rest, ".")
	return rest == "" || !inName(rest[0])
}

// unnamed replaces every home folder in text by ~.
func (p places) unnamed(text string) string {
	if !strings.Contains(text, "Users") && !strings.Contains(text, "home") {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if i == 0 || !inName(text[i-1]) {
			if n := homeLength(text[i:]); n > 0 {
				out.WriteByte('~')
				i += n - 1
				continue
			}
		}
		out.WriteByte(text[i])
	}
	text = out.String()
	for _, flat := range p.flatHomes {
		text = strings.ReplaceAll(text, flat, "-~")
	}
	return text
}

// homeLength is the length of the home folder that text starts with, or 0.
func homeLength(text string) int {
	rest := text
	if hasDrive(text) {
		rest = text[2:]
	} else if !strings.HasPrefix(text, "/") {
		return 0
	}
	for _, folder := range [...]string{"/Users/", "/home/", "/var/home/", "/c/Users/", "/mnt/c/Users/", `\Users\`, `\\Users\\`} {
		if name, found := strings.CutPrefix(rest, folder); found {
			n := 0
			for n < len(name) && (inName(name[n]) || name[n] == '@') {
				n++
			}
			// Windows allows a space in the name: C:\Users\Sam Lee\.
			if end := strings.IndexAny(name[:min(len(name), 40)], `/\`); hasDrive(text) && end > n && strings.Count(name[:end], " ") == 1 && !strings.ContainsAny(name[:end], "\"':\n") {
				n = end
			}
			if n > 0 {
				return len(text) - len(name) + n
			}
		}
	}
	return 0
}
