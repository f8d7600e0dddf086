package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/shell"

	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/checks"
)

// checksRule parts a rule's text from its checks in the file that is edited.
const checksRule = "--- checks, as in .dissonance.toml; with none, the rule stays prose ---"

// editFlags change a package before it is ratified.
type editFlags struct {
	text, checks, mode string
	only               int
	editor             bool
	given              func(flag string) bool
}

func (f *editFlags) add(cmd *cobra.Command) {
	f.given = cmd.Flags().Changed
	cmd.Flags().BoolVar(&f.editor, "edit", false, "edit each rule and its checks first, in $VISUAL or $EDITOR")
	cmd.Flags().StringVar(&f.text, "text", "", "ratify the rule with this `text`")
	cmd.Flags().StringVar(&f.checks, "check", "", "ratify it with the checks in this `file`, or with \"none\"")
	cmd.Flags().StringVar(&f.mode, "mode", "", "give every check this `mode`: warn or block")
	cmd.Flags().IntVar(&f.only, "for", 0, "edit only package `N` of those that are ratified")
}

// edits turns the flags into edits of the packages that a choice ratifies.
func (f *editFlags) edits(ctx context.Context, r run.Run, choice ratify.Choice, ratified []int) (edits []ratify.Edit, err error) {
	if f.given == nil {
		return nil, nil
	}
	if f.given("for") {
		ratified = []int{f.only}
	}
	if edits, err = f.fromFlags(r, ratified); err != nil || !f.editor {
		return edits, err
	}
	for _, p := range r.Packages {
		if _, editable := ratify.Editable(p); !editable || !slices.Contains(ratified, p.Number) {
			continue
		}
		choice.Edits = edits
		edit, err := inEditor(ctx, r, choice, p)
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit)
	}
	if len(edits) == 0 {
		err = configs.Invalidf("none of these packages adds or enforces a rule, so there is nothing to edit; leave --edit out")
	}
	return edits, err
}

func (f *editFlags) fromFlags(r run.Run, numbers []int) (edits []ratify.Edit, err error) {
	edit := ratify.Edit{Package: numbers[0], Mode: f.mode}
	if f.given("text") {
		edit.Text = &f.text
	}
	if f.checks == "none" {
		edit.Checks = new("")
	} else if f.given("check") {
		list, err := checks.Load(f.checks)
		if err != nil {
			return nil, err
		}
		edit.Checks = new(ratify.ChecksText(list))
	}
	switch particular := edit.Text != nil || edit.Checks != nil; {
	case particular && len(numbers) > 1:
		return nil, configs.Invalidf("packages %v are to be ratified; say which --text and --check are for, with --for N", numbers)
	case !particular && f.mode == "":
		return nil, nil
	}
	for _, p := range r.Packages {
		if len(numbers) > 1 && len(p.Checks) > 0 && slices.Contains(numbers, p.Number) {
			edits = append(edits, ratify.Edit{Package: p.Number, Mode: f.mode})
		}
	}
	if len(edits) == 0 {
		edits = append(edits, edit)
	}
	return edits, nil
}

// inEditor has a person edit one package. What they wrote is kept if it cannot be taken.
func inEditor(ctx context.Context, r run.Run, choice ratify.Choice, p run.Package) (edit ratify.Edit, err error) {
	decision, err := choice.Draft(r)
	if err != nil {
		return edit, err
	}
	p, _ = decision.Chosen(p)
	shown := fmt.Sprintf("# Package %d. Each check is a [[check]] table, as in .dissonance.toml.\n\n%s", p.Number, ratify.ChecksText(p.Checks))
	hasText, _ := ratify.Editable(p)
	if hasText {
		shown = p.Change + "\n\n" + checksRule + "\n\n" + ratify.ChecksText(p.Checks)
	}
	path, written, err := runEditor(ctx, fmt.Sprintf("dissonance-package-%d-*.txt", p.Number), shown)
	if err != nil {
		return edit, err
	}
	edit = ratify.Edit{Package: p.Number, Checks: &written}
	if text, rest, parted := strings.Cut(written, checksRule); hasText && !parted {
		err = configs.Invalidf("the line %q is gone; leave it between the rule and its checks", checksRule)
	} else if hasText {
		edit.Text, edit.Checks = &text, &rest
	}
	choice.Edits = append(slices.Clip(choice.Edits), edit)
	if err == nil {
		_, err = choice.Draft(r)
	}
	if err != nil {
		return edit, fmt.Errorf("%w. Nothing was decided, and what you wrote is in %s", err, path)
	}
	return edit, os.Remove(path)
}

func runEditor(ctx context.Context, pattern, text string) (path, written string, err error) {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	words := []string{editor}
	if _, missing := exec.LookPath(editor); missing != nil { // a path may have spaces or backslashes
		if words, err = shell.Fields(editor, nil); err != nil || len(words) == 0 {
			return "", "", configs.Invalidf("$EDITOR names no program; set it, or use --text, --check and --mode")
		}
	}
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return "", "", err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", "", err
	}
	cmd := exec.CommandContext(ctx, words[0], append(words[1:], file.Name())...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return "", "", fmt.Errorf("the editor failed: %w. Nothing was decided, and its file is %s", err, file.Name())
	}
	data, err := os.ReadFile(file.Name())
	return file.Name(), strings.TrimPrefix(string(data), "\ufeff"), err
}
