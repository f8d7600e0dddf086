package ingest

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A toolKind is what a tool does, as far as a conversation's steps tell tools apart.
type toolKind string

const (
	runs      toolKind = "run"
	reads     toolKind = "read"
	edits     toolKind = "edit"
	loads     toolKind = "skill"
	delegates toolKind = "delegate"
)

//go:embed data/tools.tsv
var toolsTable string

// toolKinds is keyed by harness and tool.
var toolKinds = sync.OnceValue(func() map[[2]string]toolKind {
	kinds := map[[2]string]toolKind{}
	for _, row := range tableRows(toolsTable) {
		for tool := range strings.FieldsSeq(row[2]) {
			kinds[[2]string{row[0], tool}] = toolKind(row[1])
		}
	}
	return kinds
})

// A toolUse is what is kept of one call. It holds on to none of the text that it was read from.
type toolUse struct {
	name string
	does toolKind
	// dir is where a command was told to run.
	command, dir string
	paths        []string
	// delegate is the skill or the kind of subagent.
	delegate string
}

// size is the bytes of text that it keeps.
func (u toolUse) size() int {
	n := len(u.name) + len(u.command) + len(u.dir) + len(u.delegate)
	for _, path := range u.paths {
		n += len(path)
	}
	return n
}

// useOf reads a call's arguments, which are an object, the text of one, or a patch.
func useOf(harness, name string, args gjson.Result) toolUse {
	name, _, _ = strings.Cut(name, "\n") // a model may run a tool's name into its arguments
	use := toolUse{name: short(name), does: toolKinds()[[2]string{harness, name}]}
	if strings.HasPrefix(args.Str, "{") {
		args = gjson.Parse(args.Str)
	}
	switch use.does {
	case runs:
		use.command, use.dir = strings.Clone(args.Get("command").Str), short(firstOf(args, "workdir", "working_directory", "cwd").Str)
	case reads, edits:
		use.paths = pathsIn(args)
		if args.Get("command").Str == "view" { // one tool that both shows and changes files
			use.does = reads
		}
	case loads:
		use.delegate = short(firstOf(args, "skill", "name", "id").Str)
	case delegates:
		use.delegate = short(cmp.Or(firstOf(args, "subagent_type", "agent_type", "agentName", "agent").Str, "subagent"))
	}
	return use
}

// maxPaths is how many of one call's paths are kept.
const maxPaths = 100

func pathsIn(args gjson.Result) (paths []string) {
	if patch := cmp.Or(args.Str, firstOf(args, "patchText", "patch", "input").Str); patch != "" {
		paths = patchedPaths(patch)
		return paths[:min(len(paths), maxPaths)]
	}
	named := firstOf(args, "path", "filePath", "file_path", "paths", "target_directory", "target_directories", "target_notebook", "replacements")
	named.ForEach(func(_, item gjson.Result) bool {
		paths = withPath(paths, cmp.Or(item.Str, item.Get("filePath").Str))
		return len(paths) < maxPaths
	})
	return paths
}

func withPath(paths []string, path string) []string {
	if path == "" || len(paths) >= maxPaths || slices.Contains(paths, path) {
		return paths
	}
	return append(paths, short(path))
}

// short is a copy of a name or path, which lets go of the line that it was in.
func short(name string) string {
	const longest = 4096
	return strings.Clone(name[:min(len(name), longest)])
}

// each visits the items of a list, without holding them all.
func each(list gjson.Result, visit func(item gjson.Result)) {
	if list.IsArray() {
		list.ForEach(func(_, item gjson.Result) bool { visit(item); return true })
	}
}
