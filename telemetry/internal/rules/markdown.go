package rules

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// What lies past these limits is not read: a file's lines, a line's bytes, a table's columns, and the depth of lists and quotations.
const (
	mostLines   = 5000
	longestLine = 4000
	mostColumns = 50
	deepest     = 12
)

// A form is the sort of Markdown that a passage is.
type form int

const (
	paragraph form = iota
	item
	row
	heading
	// code is one line of a block of commands, and its words are the comment beside it.
	code
)

// A passage is the smallest part of a file that can be a rule.
type passage struct {
	phrase
	form      form
	line, end int
	// source is its Markdown on one line, and lines as it is wrapped.
	source    string
	lines     []string
	sentences []phrase
	links     []string
	// lead is the list item, paragraph or comment that leads in to it, and heading the one that it stands under.
	lead, heading *passage
	leadsIn       bool
	// group is its list or block of code, and next the passage after it.
	group *group
	next  *passage
	// command is a line of code without its comment, and dir where the lines before it have gone.
	command, dir string
	// level is a heading's, and samples and groups are the blocks of code and the lists right under it.
	level   int
	samples []string
	groups  []*group
}

// A group is the passages of one list or block of commands.
type group struct {
	members []*passage
	ordered bool
}

// A document is a parsed file.
type document struct {
	passages []*passage
	// globs are those of its front matter, and programs the first words of its lines of commands.
	globs    []string
	programs map[string]bool
}

// loneTag is a line such as <important>, which Markdown would take for the start of HTML, with the rules under it.
var loneTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^</?[A-Za-z][^<>]*>\s*$`) })

func parse(source string) *document {
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(source, "\ufeff"), "\r\n", "\n"), "\n")
	matter := frontMatter(lines)
	w := walker{document: &document{globs: globsOf(matter), programs: map[string]bool{}}, heading: &passage{form: heading}}
	for i, line := range lines[:min(len(lines), mostLines)] {
		if i < len(matter) || len(line) > longestLine || startsWideTable(line) || loneTag().MatchString(line) {
			line = ""
		}
		w.starts = append(w.starts, len(w.source))
		w.source = append(append(w.source, strings.ToValidUTF8(line, "")...), '\n')
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList))
	w.blocks(markdown.Parser().Parse(text.NewReader(w.source)), nil, nil, 0)
	return w.document
}

// startsWideTable reports whether a line is the rule under too wide a header. Each row would be filled out to its width.
func startsWideTable(line string) bool {
	return strings.Count(line, "|") > mostColumns+1 && strings.Trim(line, "|-:> \t") == ""
}

// A walker goes through a file's blocks in order.
type walker struct {
	*document
	source []byte
	// starts has the offset of each line.
	starts  []int
	heading *passage
}

func (w *walker) lineAt(offset int) int {
	line, _ := slices.BinarySearch(w.starts, offset+1)
	return line
}

func (w *walker) add(p *passage, lead *passage, in *group) *passage {
	p.lead, p.heading, p.group, p.sentences = lead, w.heading, in, p.split()
	if lead != nil && strings.HasSuffix(lead.plain, ":") {
		lead.leadsIn = true
	}
	if in != nil {
		in.members = append(in.members, p)
	}
	if n := len(w.passages); n > 0 {
		w.passages[n-1].next = p
	}
	w.passages = append(w.passages, p)
	return p
}

// blocks reads a node's children. If the node is an item of a list, its first paragraph leads in to the rest.
func (w *walker) blocks(parent ast.Node, outer *passage, list *group, depth int) {
	lead := outer
	for node := parent.FirstChild(); node != nil && depth < deepest; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			w.open(node)
		case *ast.Paragraph, *ast.TextBlock:
			p := w.prose(node)
			if list != nil && node == parent.FirstChild() {
				p.form = item
				outer = w.add(p, outer, list)
			} else {
				w.add(p, outer, nil)
			}
			lead = p
			continue
		case *ast.List:
			in := w.newGroup(node.IsOrdered())
			for child := node.FirstChild(); child != nil; child = child.NextSibling() {
				w.blocks(child, lead, in, depth+1)
			}
		case *ast.FencedCodeBlock:
			w.fence(node, string(node.Language(w.source)), lead)
		case *ast.CodeBlock:
			w.fence(node, "", lead)
		case *tables.Table:
			w.table(node, lead)
		case *ast.Blockquote:
			w.blocks(node, lead, nil, depth+1)
		}
		lead = outer
	}
}

func (w *walker) newGroup(ordered bool) *group {
	g := &group{ordered: ordered}
	w.heading.groups = append(w.heading.groups, g)
	return g
}

// open starts a section.
func (w *walker) open(node *ast.Heading) {
	for w.heading.level >= node.Level {
		w.heading = w.heading.heading
	}
	p := w.prose(node)
	p.form, p.level = heading, node.Level
	w.heading = w.add(p, nil, nil)
}

func (w *walker) prose(node ast.Node) *passage {
	p, lines := &passage{}, node.Lines()
	if lines.Len() > 0 {
		p.line, p.end = w.lineAt(lines.At(0).Start), w.lineAt(lines.At(lines.Len()-1).Start)
	}
	for _, line := range lines.Sliced(0, lines.Len()) {
		p.lines = append(p.lines, string(line.Value(w.source)))
	}
	var plain strings.Builder
	w.inline(node, p, &plain, 0)
	p.source, p.plain = oneLine(strings.Join(p.lines, " ")), simplified(plain.String())
	return p
}

func (w *walker) inline(parent ast.Node, p *passage, plain *strings.Builder, depth int) {
	for node := parent.FirstChild(); node != nil && depth < deepest; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			plain.WriteString(strings.ReplaceAll(string(node.Value(w.source)), mark, ""))
			if node.SoftLineBreak() || node.HardLineBreak() {
				plain.WriteByte(' ')
			}
		case *ast.CodeSpan:
			var span strings.Builder
			w.inline(node, p, &span, 0)
			p.spans = append(p.spans, oneLine(span.String()))
			plain.WriteString(mark)
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
			w.inline(node, p, plain, depth+1)
		case *ast.Emphasis:
			w.inline(node, p, plain, depth+1)
		}
	}
}

// table makes a passage of each row, whose cells are its sentences.
func (w *walker) table(node *tables.Table, lead *passage) {
	for line := node.FirstChild().NextSibling(); line != nil; line = line.NextSibling() {
		p := &passage{form: row}
		var sources, plains []string
		for cell := line.FirstChild(); cell != nil; cell = cell.NextSibling() {
			part := w.prose(cell)
			p.line, p.spans, p.links = max(p.line, part.line), append(p.spans, part.spans...), append(p.links, part.links...)
			sources, plains = append(sources, part.source), append(plains, part.plain)
		}
		p.end, p.source, p.plain = p.line, strings.Join(sources, " | "), strings.Join(plains, " | ")
		if p.line > 0 {
			w.add(p, lead, nil)
		}
	}
}

// fence makes a passage of each line of a block of commands. A comment on its own line leads in to those up to the next blank one.
func (w *walker) fence(node ast.Node, language string, outer *passage) {
	lines := node.Lines()
	if !slices.Contains([]string{"", "sh", "bash", "zsh", "shell", "console", "fish"}, strings.ToLower(language)) {
		w.heading.samples = append(w.heading.samples, string(lines.Value(w.source)))
		return
	}
	in, lead, dir, continued := w.newGroup(false), outer, "", false
	for _, segment := range lines.Sliced(0, lines.Len()) {
		line, at := strings.TrimPrefix(strings.TrimSpace(string(segment.Value(w.source))), "$ "), w.lineAt(segment.Start)
		command, comment, _ := strings.Cut(" "+line, " #")
		p := &passage{form: code, line: at, end: at, command: strings.TrimSpace(command), dir: dir}
		p.plain, p.source = simplified(strings.ReplaceAll(comment, mark, "")), "`"+p.command+"`"
		switch to, goes := strings.CutPrefix(p.command, "cd "); {
		case line == "":
			lead = outer
		case continued || strings.HasSuffix(p.command, `\`):
		case p.command == "":
			p.source, p.lead, p.sentences, lead = oneLine(comment), outer, p.split(), p
		case goes && !strings.Contains(to, " "):
			dir = to
		default:
			w.programs[strings.Fields(p.command)[0]] = true
			w.add(p, lead, in)
		}
		continued = strings.HasSuffix(p.command, `\`)
	}
}

// above lists what a passage stands under, the nearest first: its lead-ins, then its headings.
func (p *passage) above() (all []*passage) {
	for lead := p.lead; lead != nil; lead = lead.lead {
		all = append(all, lead)
	}
	for h := p.heading; h != nil && h.level > 0; h = h.heading {
		all = append(all, h)
	}
	return all
}

// illustrates reports whether a passage is only an example.
func (p *passage) illustrates() bool {
	return slices.ContainsFunc(p.above(), func(other *passage) bool { return other.is("examples") })
}

// excepted reports whether a passage, or the one after it, allows for cases that code cannot tell.
func (p *passage) excepted() bool {
	return p.is("excepts") || p.next != nil && p.next.is("exception") || p.lead != nil && p.lead.is("excepts")
}

// forbidden reports whether a passage is an item of a list of what not to do.
func (p *passage) forbidden() bool {
	if p.form != item || p.is("negated") {
		return false
	}
	if p.lead != nil && p.lead.is("forbids") {
		return true
	}
	return p.heading.is("forbids") && slices.Index(p.heading.groups, p.group) == 0 && (p.lead == nil || !p.lead.is("recommends") && !p.lead.is("right-way"))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
