package tasks

import (
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"dissonance/telemetry/internal/check/shell"
)

// fromYAML gives nothing for a text that is not YAML.
func fromYAML(text string) (document map[string]any) {
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil
	}
	return document
}

func readTaskfile(_, text string) (found []Task) {
	for name, task := range table(field(fromYAML(text), "tasks")) {
		t := Task{Runner: "task", Name: name, names: texts(field(task, "aliases")), first: name == "default", workdir: untemplated(firstText(field(task, "dir")))}
		for _, need := range items(field(task, "deps")) {
			t.Needs = append(t.Needs, firstText(need, field(need, "task")))
		}
		for _, step := range slices.Concat(items(task), items(field(task, "cmds"))) {
			t.Needs = append(t.Needs, texts(field(step, "task"))...)
			if script := firstText(step, field(step, "cmd")); script != "" {
				t.Body = append(t.Body, untemplated(script))
			}
		}
		found = append(found, t)
	}
	return found
}

// inCI gives the commands of the CI files. Those of the workflows that judge a change come first.
func (s *Set) inCI() []shell.Command {
	var judging, others []shell.Command
	for _, file := range slices.Sorted(maps.Keys(s.files)) {
		if ext := path.Ext(file); ext != ".yml" && ext != ".yaml" || !strings.Contains(file, "workflows/") && !strings.Contains(file, "ci") || IsFile(file) {
			continue
		}
		document := fromYAML(s.files[file])
		if _, workflow := document["on"]; !workflow || strings.Contains(s.files[file], "pull_request") {
			judging = append(judging, ciCommands(document, "")...)
		} else {
			others = append(others, ciCommands(document, "")...)
		}
	}
	return slices.DeleteFunc(append(judging, others...), shell.Command.Idle)
}

// ciCommands finds the scripts at any depth, as GitHub Actions, GitLab and CircleCI write them.
func ciCommands(node any, dir string) (found []shell.Command) {
	if list, ok := node.([]any); ok {
		for _, item := range list {
			found = append(found, ciCommands(item, dir)...)
		}
		return found
	}
	fields := table(node)
	if named := firstText(fields["working-directory"], field(node, "defaults", "run", "working-directory")); named != "" {
		dir = shell.Resolve("", untemplated(named))
	}
	for _, script := range slices.Concat(texts(fields["run"]), texts(field(node, "run", "command")), texts(fields["script"])) {
		found = append(found, shell.Parse("set -e\n"+untemplated(script), dir)...)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if key != "with" { // an action's script is not shell
			found = append(found, ciCommands(fields[key], dir)...)
		}
	}
	return found
}
