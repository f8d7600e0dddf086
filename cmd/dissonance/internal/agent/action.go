package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"dissonance/assembly/guard"
)

// A use is what a tool does, as far as the guard can read it.
type use int

const (
	runs use = iota + 1
	patches
	views
	// searches need name no path: they then read the working directory.
	searches
	edits
	overwrites
	deletes
)

// tools are those of all the clients. No two give one name to different things.
var tools = sync.OnceValue(func() map[string]use {
	all := map[string]use{}
	for does, names := range map[use]string{
		runs:       "Bash Monitor Shell bash shell shell_command exec_command local_shell run_shell_command",
		patches:    "apply_patch",
		views:      "Read view read_file",
		searches:   "Grep grep rg grep_search read_many_files",
		edits:      "Edit MultiEdit NotebookEdit StrReplace edit str_replace_editor replace",
		overwrites: "Write create write_file",
		deletes:    "Delete",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = does
		}
	}
	return all
})

// toolInput has the fields that matter of every tool that the guard can read.
type toolInput struct {
	Command *commandLine `json:"command"`
	Cmd     *commandLine `json:"cmd"`
	Patch   *commandLine `json:"patch"`
	Input   *commandLine `json:"input"`

	File       string `json:"file_path"`
	EditorFile string `json:"filePath"` // VS Code runs Copilot CLI's hooks too
	Notebook   string `json:"notebook_path"`
	Path       string `json:"path"`

	Folder           string `json:"dir_path"`
	Workdir          string `json:"workdir"`
	WorkingDirectory string `json:"working_directory"`
	Cwd              string `json:"cwd"`
}

// A commandLine is given as shell, or as a program and its arguments.
type commandLine string

func (c *commandLine) UnmarshalJSON(data []byte) error {
	var argv []string
	if err := json.Unmarshal(data, &argv); err != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	*c = commandLine(shellWords(argv...))
	return nil
}

// shellWords quotes the words that need it.
func shellWords(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:"
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// use looks into the input of the tools that do several things.
func (p payload) use() use {
	does := tools()[p.Tool]
	if does != edits {
		return does
	}
	switch input, _ := p.input(); { // input that cannot be read is denied later
	case input.Patch != nil || input.Input != nil:
		return patches
	case input.Command != nil && *input.Command == "view":
		return views
	case input.Command != nil && *input.Command == "create":
		return overwrites
	}
	return edits
}

// action is what the tool would do. One that the guard does not know does nothing that it could deny.
func (p payload) action() (guard.Action, error) {
	if p.Tool == "" {
		return guard.Action{}, errors.New("the payload names no tool")
	}
	switch p.use() {
	case runs:
		script, err := p.command()
		return guard.Action{Script: script}, err
	case patches:
		patch, err := p.command()
		return guard.Action{Patch: patch}, err
	case views, searches:
		files, err := p.files()
		return guard.Action{Reads: files}, err
	case edits, overwrites, deletes:
		files, err := p.files()
		return guard.Action{Writes: files}, err
	}
	return guard.Action{}, nil
}

func (p payload) input() (input toolInput, err error) {
	if err := json.Unmarshal(p.ToolInput, &input); err != nil {
		return input, fmt.Errorf("the input of %s cannot be read: %w", p.Tool, err)
	}
	return input, nil
}

func (p payload) command() (string, error) {
	input, err := p.input()
	if line := cmp.Or(input.Command, input.Cmd, input.Patch, input.Input); err == nil && line != nil {
		return string(*line), nil
	} else if err == nil && p.Tool != "Monitor" { // that one may watch a socket instead
		err = fmt.Errorf("the input of %s holds no command", p.Tool)
	}
	return "", err
}

func (p payload) files() ([]string, error) {
	input, err := p.input()
	files := []string{cmp.Or(input.File, input.EditorFile, input.Notebook, input.Path, input.Folder)}
	if p.use() == searches {
		for _, list := range gjson.GetManyBytes(p.ToolInput, "paths", "include") {
			for _, file := range list.Array() {
				files = append(files, file.Str)
			}
		}
	} else if err == nil && files[0] == "" {
		err = fmt.Errorf("the input of %s names no file", p.Tool)
	}
	return withTargets(files...), err
}
