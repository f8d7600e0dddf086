package checks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dissonance/configs"
	"dissonance/telemetry/ingest"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/git"
	"dissonance/telemetry/internal/project"
)

// A part is what a call does in one checkout. Its paths are from there.
type part struct {
	call     Call
	root     string
	commands []shell.Command
	edits    []Edit
	// worktrees has the way to it from the checkout that the call starts in, if that is another.
	worktrees []string
	diary     Diary
}

// parts sorts a call by the checkouts that it works in. Each has the whole line, with the others' commands marked as elsewhere.
func (c Call) parts() (parts []*part) {
	dir, roots := resolved(c.Dir), map[string]string{}
	partOf := func(dir string) *part {
		if roots[dir] == "" {
			roots[dir] = checkoutOf(dir)
		}
		i := slices.IndexFunc(parts, func(p *part) bool { return p.root == roots[dir] })
		if i < 0 {
			i, parts = len(parts), append(parts, &part{call: c, root: roots[dir]})
		}
		return parts[i]
	}
	for _, edit := range c.Edits {
		file := resolved(from(dir, edit.Path))
		p := partOf(filepath.Dir(file))
		edit.Path = p.relative(file)
		p.edits = append(p.edits, edit)
	}
	if c.Line == "" {
		return parts
	}
	start := partOf(dir)
	commands := shell.Parse(c.Line, start.relative(dir))
	homes := make([]*part, len(commands))
	for i, command := range commands {
		if !strings.Contains(command.Dir, shell.Unknown) {
			homes[i] = partOf(from(start.root, command.Dir))
		}
	}
	for _, p := range parts {
		if p != start {
			p.worktrees = []string{start.relative(p.root)}
		}
		for i, command := range commands {
			p.commands = append(p.commands, p.own(command, start.root, homes[i] == p))
		}
	}
	return parts
}

// own gives a command, whose paths are from start, as the checkout sees it.
func (p *part) own(c shell.Command, start string, here bool) shell.Command {
	switch {
	case !here:
		c.Dir = shell.Unknown
	case start != p.root || !shell.Inside(c.Dir):
		c.Dir = p.relative(resolved(from(start, c.Dir)))
	}
	c.Writes = slices.Clone(c.Writes)
	for i, file := range c.Writes {
		c.Writes[i] = p.relative(resolved(from(start, file)))
	}
	return c
}

func from(dir, file string) string {
	if home, err := os.UserHomeDir(); err == nil && (file == "~" || strings.HasPrefix(file, "~/")) {
		return filepath.Join(home, file[1:])
	}
	if filepath.IsAbs(file) || strings.HasPrefix(file, "/") {
		return file
	}
	return filepath.Join(dir, file)
}

func (p *part) relative(file string) string {
	if relative, err := filepath.Rel(p.root, file); err == nil {
		file = relative
	}
	return shell.Resolve("", filepath.ToSlash(file))
}

// facts reads what lies around a part of a call, when a check asks.
type facts struct {
	*part
	ctx     context.Context
	lines   bool
	changes map[string]func() ([]project.Change, error)
}

func newFacts(ctx context.Context, p *part, lines bool) facts {
	return facts{p, ctx, lines, map[string]func() ([]project.Change, error){}}
}

func (f facts) edits() (changes []project.Change) {
	for _, edit := range f.part.edits {
		_, err := os.Lstat(filepath.Join(f.root, edit.Path))
		changes = append(changes, project.Change{Path: edit.Path, Created: err != nil, Deleted: edit.Deletes})
	}
	return changes
}

// Branch reads git's files, since every command may ask.
func (f facts) Branch() string {
	const longest = 64 << 10
	dir := filepath.Join(f.root, ".git")
	if pointer, err := configs.ReadFile(dir, longest); err == nil { // a worktree has a file there
		dir = from(f.root, strings.TrimSpace(strings.TrimPrefix(string(pointer), "gitdir:")))
	}
	head, _ := configs.ReadFile(filepath.Join(dir, "HEAD"), longest) // outside a repository there is no branch
	if branch, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/"); ok {
		return branch
	}
	return ""
}

// Lines makes the edits to a copy of the file, so that a line is judged whole where only a part of it is replaced.
func (f facts) Lines(path string) (before, after []string) {
	const longest = 4 << 20
	var old string
	if info, err := os.Stat(filepath.Join(f.root, path)); err == nil && info.Mode().IsRegular() {
		text, _ := readStart(filepath.Join(f.root, path), longest) // without it the replacements are judged alone
		old = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	text := old
	for _, edit := range f.part.edits {
		for _, r := range edit.Replacements {
			switch {
			case edit.Path != path:
			case edit.Whole:
				text = r.New
			case r.Old == "" || !strings.Contains(text, r.Old):
				old, text = old+"\n"+r.Old, text+"\n"+r.New
			case r.All && strings.Count(text, r.Old)*len(r.New) < longest:
				text = strings.ReplaceAll(text, r.Old, r.New)
			default:
				text = strings.Replace(text, r.Old, r.New, 1)
			}
		}
	}
	isBreak := func(r rune) bool { return r == '\n' || r == '\r' }
	return strings.FieldsFunc(old, isBreak), strings.FieldsFunc(text, isBreak)
}

// Steps leaves out the call itself, which the transcript may hold already.
func (f facts) Steps() ([]conversation.Step, error) {
	if f.call.Witnessed {
		return f.diary.witnessed(f.call.Conversation, f.root)
	}
	if f.call.Transcript == "" {
		return nil, errors.New("the hook was given no transcript")
	}
	steps, err := ingest.Steps(f.ctx, f.call.Transcript, f.root)
	return slices.DeleteFunc(steps, func(step conversation.Step) bool {
		return step.Outcome == "" && (f.call.ID != "" && strings.HasSuffix(step.ID, f.call.ID) || step.Text == f.call.Line)
	}), err
}

func (f facts) State() (project.State, error) { return git.Present(f.ctx, f.root) }

func (f facts) Changes(staging project.Staging) ([]project.Change, error) {
	key := fmt.Sprintf("%#v", staging)
	if f.changes[key] == nil {
		repository, err := git.Open(f.ctx, f.root)
		var changes []project.Change
		if err == nil {
			changes, err = git.Differ{Repository: repository, Lines: f.lines}.Pending(f.ctx, staging)
		}
		if err != nil {
			changes = nil // a part of them could be stopped wrongly
		}
		f.changes[key] = func() ([]project.Change, error) { return changes, err }
	}
	return f.changes[key]()
}
