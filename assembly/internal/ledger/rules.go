package ledger

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
	"unicode"
)

// longestRulesFile is how much of each instructions file is read.
const longestRulesFile = 256 << 10

// A RulesFile is one of the files that hold a project's standing instructions.
type RulesFile struct {
	Name, Text string
	changed    time.Time
}

// RulesFiles reads those that a project has. A link that leads out of the project is not followed.
func RulesFiles(root string) (files []RulesFile, err error) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md"} {
		if file, failure := readInside(root, name); failure == nil {
			files = append(files, file)
		} else if !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, fmt.Errorf("the rules in %s were not read: %w", name, failure))
		}
	}
	return files, err
}

func readInside(root, name string) (RulesFile, error) {
	file, err := os.OpenInRoot(root, name)
	if err != nil {
		return RulesFile{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return RulesFile{}, err
	}
	text, err := io.ReadAll(io.LimitReader(file, longestRulesFile))
	return RulesFile{name, strings.TrimPrefix(string(text), "\ufeff"), info.ModTime()}, err
}

// Holds reports whether a file has a rule word for word, however it is wrapped, listed, quoted or emphasised.
func Holds(file, rule string) bool {
	start, cut := strings.CutSuffix(rule, "…")
	wanted := " " + bareWords(start)
	if !cut {
		wanted += " "
	}
	var unnumbered strings.Builder
	for line := range strings.Lines(file) {
		rest := strings.TrimLeft(line, " \t>0123456789")
		if !strings.HasPrefix(rest, ". ") && !strings.HasPrefix(rest, ") ") {
			rest = line
		}
		unnumbered.WriteString(rest)
	}
	has := func(text string) bool { return strings.Contains(" "+bareWords(text)+" ", wanted) }
	return strings.TrimSpace(wanted) != "" && (has(file) || has(unnumbered.String()))
}

func bareWords(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}
