package tasks

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"dissonance/telemetry/internal/check/shell"
)

// A reader gives the tasks in one file's text.
type reader func(file, text string) []Task

// readerOf gives a file's reader, if it has one, and the folder that its tasks are run from.
func readerOf(file string) (read reader, dir string) {
	if dir, _, ok := miseScript(file); ok {
		return readMiseScript, dir
	}
	for _, name := range []string{".config/mise/config.toml", ".config/mise.toml", ".mise/config.toml", "mise/config.toml"} {
		if dir, ok := strings.CutSuffix("/"+file, "/"+name); ok {
			return readMise, strings.TrimPrefix(dir, "/")
		}
	}
	switch strings.ToLower(path.Base(file)) {
	case "makefile", "gnumakefile":
		read = readMake
	case "justfile", ".justfile":
		read = readJust
	case "taskfile.yml", "taskfile.yaml", "taskfile.dist.yml", "taskfile.dist.yaml":
		read = readTaskfile
	case "mise.toml", ".mise.toml":
		read = readMise
	case "package.json":
		read = readPackage
	case "composer.json":
		read = readComposer
	case "deno.json":
		read = readDeno
	case "pyproject.toml":
		read = readPoe
	}
	return read, parent(file)
}

func readPackage(_, text string) (found []Task) {
	scripts := gjson.Get(text, "scripts").Map()
	for name, script := range scripts {
		t := Task{Runner: "npm", Name: name, Body: []string{script.Str}, pack: gjson.Get(text, "name").Str}
		for _, other := range []string{"pre" + name, "post" + name} {
			if scripts[other].Exists() {
				t.Needs = append(t.Needs, other)
			}
		}
		found = append(found, t)
	}
	return found
}

// packageManager goes by the nearest package.json that names one, or the nearest lock file. Paths are sorted.
func packageManager(dir string, files map[string]string, paths []string) string {
	for ; ; dir = parent(dir) {
		if name, _, _ := strings.Cut(gjson.Get(plain(files[path.Join(dir, "package.json")]), "packageManager").Str, "@"); family(name) == "npm" {
			return name
		}
		for _, lock := range [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"}} {
			if _, found := slices.BinarySearch(paths, path.Join(dir, lock[0])); found {
				return lock[1]
			}
		}
		if dir == "" || dir == "/" {
			return "npm"
		}
	}
}

func readComposer(_, text string) (found []Task) {
	for name, script := range gjson.Get(text, "scripts").Map() {
		t := Task{Runner: "composer", Name: name}
		for _, line := range texts(script.Value()) {
			if need, ok := strings.CutPrefix(line, "@"); ok && !strings.Contains(need, " ") {
				t.Needs = append(t.Needs, need)
			} else {
				t.Body = append(t.Body, strings.TrimPrefix(line, "@"))
			}
		}
		found = append(found, t)
	}
	return found
}

func readDeno(_, text string) (found []Task) {
	for name, task := range gjson.Get(text, "tasks").Map() {
		t := Task{Runner: "deno", Name: name, Body: []string{task.Str}}
		if task.IsObject() {
			t.Body, t.Needs = texts(task.Get("command").Value()), texts(task.Get("dependencies").Value())
		}
		found = append(found, t)
	}
	return found
}

func readPoe(_, text string) (found []Task) {
	for name, task := range table(field(fromTOML(text), "tool", "poe", "tasks")) {
		t := Task{Runner: "poe", Name: name, Needs: slices.Concat(texts(field(task, "deps")), texts(field(task, "sequence")))}
		if _, sequence := task.([]any); sequence {
			t.Needs = texts(task)
		} else {
			t.Body = slices.Concat(texts(task), texts(field(task, "cmd")), texts(field(task, "shell")))
		}
		found = append(found, t)
	}
	return found
}

func readMise(_, text string) (found []Task) {
	for name, task := range table(field(fromTOML(text), "tasks")) {
		t := miseTask(name, task)
		for _, script := range slices.Concat(texts(task), texts(field(task, "run"))) {
			t.Body = append(t.Body, untemplated(script))
		}
		for _, step := range items(field(task, "run")) {
			t.Needs = slices.Concat(t.Needs, texts(field(step, "task")), texts(field(step, "tasks")))
		}
		found = append(found, t)
	}
	return found
}

func miseTask(name string, settings any) Task {
	t := Task{Runner: "mise", Name: name, names: texts(field(settings, "alias")), first: name == "default"}
	for _, need := range slices.Concat(texts(field(settings, "depends")), texts(field(settings, "depends_post"))) {
		need, _, _ = strings.Cut(need, " ")
		t.Needs = append(t.Needs, need)
	}
	if dir, _ := field(settings, "dir").(string); !strings.Contains(dir, "cwd") {
		t.workdir = untemplated(strings.NewReplacer("{{config_root}}", ".", "{{ config_root }}", ".").Replace(dir))
	}
	return t
}

// miseScript reads the path of a task that is a file of its own: mise-tasks/lint/go is lint:go.
func miseScript(file string) (dir, name string, ok bool) {
	for _, folder := range []string{"/.config/mise/tasks/", "/mise-tasks/", "/.mise-tasks/", "/mise/tasks/", "/.mise/tasks/"} {
		if dir, name, ok = strings.Cut("/"+file, folder); ok {
			name = strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), "/_default")
			return strings.TrimPrefix(dir, "/"), strings.ReplaceAll(name, "/", ":"), true
		}
	}
	return "", "", false
}

func readMiseScript(file, text string) []Task {
	if !strings.HasPrefix(text, "#!") {
		return nil
	}
	var header strings.Builder
	for line := range strings.Lines(text) {
		for _, mark := range []string{"#MISE ", "# [MISE] ", "//MISE "} {
			if setting, ok := strings.CutPrefix(line, mark); ok {
				header.WriteString(setting)
			}
		}
	}
	_, name, _ := miseScript(file)
	t := miseTask(name, fromTOML(header.String()))
	if interpreter, _, _ := strings.Cut(text, "\n"); strings.Contains(interpreter, "sh") {
		t.Body = []string{text}
	} else if run, ok := shell.Join("./" + file); ok {
		t.Body = []string{run}
	}
	return []Task{t}
}

// untemplated takes out a template's slots for further arguments, and marks any other as unknown.
func untemplated(script string) string {
	var out strings.Builder
	for {
		before, rest, open := strings.Cut(script, "{{")
		slot, after, closed := strings.Cut(rest, "}}")
		if !open || !closed {
			return out.String() + script
		}
		out.WriteString(strings.TrimSuffix(before, "$"))
		if !strings.Contains(strings.ToLower(slot), "arg") {
			out.WriteString(shell.Unknown)
		}
		script = after
	}
}

// fromTOML gives nothing for a text that is not TOML.
func fromTOML(text string) (document map[string]any) {
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		return nil
	}
	return document
}

// field, table, items and texts read a decoded document, and give nothing where it has another shape.
func field(value any, keys ...string) any {
	for _, key := range keys {
		value = table(value)[key]
	}
	return value
}

func table(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

func items(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func texts(value any) (list []string) {
	for _, item := range items(value) {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}

func firstText(values ...any) (text string) {
	for _, value := range values {
		next, _ := value.(string)
		text = cmp.Or(text, next)
	}
	return text
}
