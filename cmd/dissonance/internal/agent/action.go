package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"dissonance/assembly/guard"
)

// toolInput has the fields that matter of every tool that the guard can read.
type toolInput struct {
	Command  *commandLine `json:"command"`
	Cmd      *commandLine `json:"cmd"`
	File     string       `json:"file_path"`
	Notebook string       `json:"notebook_path"`
	Path     string       `json:"path"`
}

// A commandLine is given as shell, or as a program and its arguments.
type commandLine string

func (c *commandLine) UnmarshalJSON(data []byte) error {
	var argv []string
	if json.Unmarshal(data, &argv) != nil {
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
		if quoted[i] = word; word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// action is what the tool would do. One that the guard does not know does nothing that it could deny.
func (p payload) action() (guard.Action, error) {
	switch p.Tool {
	case "":
		return guard.Action{}, errors.New("the payload names no tool")
	case "Bash", "Monitor", "shell", "shell_command", "exec_command", "local_shell", "run_shell_command":
		script, err := p.command()
		return guard.Action{Script: script}, err
	case "apply_patch":
		patch, err := p.command()
		return guard.Action{Patch: patch}, err
	case "Read", "Grep":
		files, err := p.files()
		return guard.Action{Reads: files}, err
	case "Edit", "MultiEdit", "Write", "NotebookEdit":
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
	if line := cmp.Or(input.Command, input.Cmd); err == nil && line != nil {
		return string(*line), nil
	} else if err == nil && p.Tool != "Monitor" { // that one may watch a socket instead
		err = fmt.Errorf("the input of %s holds no command", p.Tool)
	}
	return "", err
}

func (p payload) files() ([]string, error) {
	input, err := p.input()
	file := cmp.Or(input.File, input.Notebook, input.Path)
	if err == nil && file == "" && p.Tool != "Grep" { // that one defaults to the working directory
		err = fmt.Errorf("the input of %s names no file", p.Tool)
	}
	return withTargets(file), err
}
