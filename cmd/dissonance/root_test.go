package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// releasedRecord holds the commands and flags of the last release, one on each line.
const releasedRecord = "testdata/released.txt"

func wholeRoot() *cobra.Command {
	root := newRoot(newApp())
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestNothingThatShippedIsGone compares the commands with the record. DISSONANCE_TEST_RECORD=1 renews it, if it holds.
func TestNothingThatShippedIsGone(t *testing.T) {
	released, today := strings.Split(strings.TrimSpace(contents(t, releasedRecord)), "\n"), surfaceOf(wholeRoot())
	for _, entry := range released {
		if !slices.Contains(today, entry) && !strings.Contains(entry, " requires ") {
			t.Error("released, and now gone:", entry)
		}
	}
	for _, entry := range today {
		if command, _, demands := strings.Cut(entry, " requires "); demands && slices.Contains(released, command) && !slices.Contains(released, entry) {
			t.Error("new, and released scripts do not give it:", entry)
		}
	}
	if os.Getenv("DISSONANCE_TEST_RECORD") != "" && !t.Failed() {
		slices.Sort(today)
		if err := os.WriteFile(releasedRecord, []byte(strings.Join(today, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// surfaceOf lists what a user can name of a command and those beneath it.
func surfaceOf(command *cobra.Command) []string {
	name := "command " + command.CommandPath()
	entries := []string{name}
	for _, alias := range command.Aliases {
		entries = append(entries, name+" alias "+alias)
	}
	for _, flags := range []*pflag.FlagSet{command.LocalFlags(), command.InheritedFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			entries = append(entries, name+" --"+flag.Name+" "+flag.Value.Type())
			if flag.Shorthand != "" {
				entries = append(entries, name+" -"+flag.Shorthand+" for --"+flag.Name)
			}
			if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil {
				entries = append(entries, name+" requires --"+flag.Name)
			}
		})
	}
	for _, child := range command.Commands() {
		entries = append(entries, surfaceOf(child)...)
	}
	return entries
}

func TestTheHelpLeadsWithTheWeeklyPath(t *testing.T) {
	var names []string
	for _, command := range newRoot(newApp()).Commands() {
		names = append(names, command.Name())
		if len(command.Short) > 66 {
			t.Errorf("the line for %s does not fit 80 columns: %s", command.Name(), command.Short)
		}
	}
	if weekly := []string{"convene", "show", "ratify", "apply", "rules"}; !slices.Equal(names[:len(weekly)], weekly) {
		t.Errorf("the commands are %v", names)
	}
}

func TestTheDocsNameRealCommandsAndFlags(t *testing.T) {
	root := wholeRoot()
	mention := regexp.MustCompile("(?m)(?:^|[`(]|\\| |&& )dissonance ([a-z][^`|#;&()\n]*)")
	pages, _ := filepath.Glob("../../docs/*.md") // the pattern is well formed
	for _, path := range append(pages, "../../README.md") {
		for _, match := range mention.FindAllStringSubmatch(contents(t, path), -1) {
			words := strings.Fields(match[1])
			command, _, err := root.Find(words)
			if err != nil {
				t.Errorf("%s: %q: %v", path, match[0], err)
				continue
			}
			for _, word := range words {
				name, isFlag := strings.CutPrefix(strings.Split(word, "=")[0], "--")
				if isFlag && command.Flag(name) == nil {
					t.Errorf("%s: %s has no flag %s", path, command.Name(), word)
				}
			}
		}
	}
}
