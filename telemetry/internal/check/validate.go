package check

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"dissonance/telemetry/internal/check/shell"
)

// The limits on one check. Lengths are in bytes.
const (
	longestID   = 64
	longestRule = 2000
	longestText = 500
	mostItems   = 50
	mostBraces  = 4
)

// fields gives the fields that a kind needs, and the others that it takes.
func (k Kind) fields() (needs, takes string) {
	switch k {
	case RunBefore:
		return "commands", "before paths except"
	case NeverRun:
		return "commands", "branch instead"
	case NeverEdit:
		return "paths", "except only by_hand instead"
	case NeverWrite:
		return "pattern", "unless paths except instead"
	case ChangeTogether:
		return "paths with", "except only same_folder"
	case MaxFiles:
		return "max", "per paths except"
	}
	return "", ""
}

// given names the fields that are set, of those that depend on the kind.
func (c Check) given() (names []string) {
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"commands", len(c.Commands) > 0}, {"before", c.Before != ""}, {"branch", c.Branch != ""}, {"instead", c.Instead != ""},
		{"paths", len(c.Paths) > 0}, {"except", len(c.Except) > 0}, {"only", c.Only != ""}, {"by_hand", c.ByHand},
		{"pattern", c.Pattern != ""}, {"unless", c.Unless != ""}, {"with", len(c.With) > 0}, {"same_folder", c.SameFolder},
		{"max", c.Max != 0}, {"per", c.Per != ""},
	} {
		if field.set {
			names = append(names, field.name)
		}
	}
	return names
}

// Validate reports all that is wrong with a check. It may have no id yet.
func (c Check) Validate() error {
	if err := errors.Join(c.validShape(), c.validTexts()); err != nil {
		return err
	}
	return errors.Join(
		oneOf("mode", c.Mode, Warn, Block), oneOf("before", c.Before, BeforeCommit, BeforePush),
		oneOf("per", c.Per, PerCommit, PerBranch), oneOf("only", c.Only, OnlyNew, OnlyExisting),
		each("commands", c.Commands, c.validCommand), each("branch", strings.Fields(c.Branch), validGlob),
		each("paths", c.Paths, validGlob), each("except", c.Except, validGlob), each("with", c.With, validGlob),
		validPattern("pattern", c.Pattern), validPattern("unless", c.Unless))
}

func (c Check) validShape() (err error) {
	needs, takes := c.Kind.fields()
	if needs == "" {
		return fmt.Errorf("kind is %.64q; choose from run-before, never-run, never-edit, never-write, change-together and max-files", c.Kind)
	}
	given, allowed := c.given(), strings.Fields(needs+" "+takes)
	for name := range strings.FieldsSeq(needs) {
		if !slices.Contains(given, name) {
			err = errors.Join(err, fmt.Errorf("%s needs %s", c.Kind, name))
		}
	}
	for _, name := range given {
		if !slices.Contains(allowed, name) {
			err = errors.Join(err, fmt.Errorf("%s has no use for %s; it takes %s", c.Kind, name, strings.Join(allowed, ", ")))
		}
	}
	if c.Max < 0 {
		err = errors.Join(err, fmt.Errorf("max is %d; give a number of files, 1 or more", c.Max))
	}
	return err
}

// validTexts keeps out what could steer a terminal, or hide words from the person who trusts the check.
func (c Check) validTexts() error {
	notInID := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	switch {
	case len(c.ID) > longestID || strings.ContainsFunc(c.ID, notInID) || strings.HasPrefix(c.ID, "-"):
		return fmt.Errorf("id is %.64q; use up to %d letters, digits, dots and dashes, with no dash first", c.ID, longestID)
	case len(c.Rule) > longestRule:
		return fmt.Errorf("rule is %d bytes long; the limit is %d", len(c.Rule), longestRule)
	case hidden(strings.Join(strings.Fields(c.Rule), " ")):
		return errors.New("rule holds a character that cannot be shown; remove it")
	case max(len(c.Commands), len(c.Paths), len(c.Except), len(c.With)) > mostItems:
		return fmt.Errorf("a list has over %d items; split the check", mostItems)
	}
	for _, text := range slices.Concat(c.Commands, c.Paths, c.Except, c.With, []string{c.Branch, c.Instead, c.Pattern, c.Unless}) {
		if len(text) > longestText || hidden(text) {
			return fmt.Errorf("%.64q must be one line of at most %d bytes, with no character that cannot be shown", text, longestText)
		}
	}
	return nil
}

func hidden(text string) bool {
	return !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) })
}

func oneOf[T ~string](name string, value, first, second T) error {
	if value == "" || value == first || value == second {
		return nil
	}
	return fmt.Errorf("%s is %.64q; choose %q or %q", name, value, first, second)
}

func each(name string, items []string, valid func(string) error) (all error) {
	for _, item := range items {
		if err := valid(item); err != nil {
			all = errors.Join(all, fmt.Errorf("%s has %q, which %w", name, item, err))
		}
	}
	return all
}

func (c Check) validCommand(text string) error {
	commands, err := shell.Strict(text)
	switch {
	case err != nil:
		return fmt.Errorf("is not shell (%w)", err)
	case !slices.ContainsFunc(commands, func(c shell.Command) bool { return !c.Idle() }) && c.Kind == RunBefore, len(commands) == 0:
		return errors.New("runs nothing")
	case slices.ContainsFunc(commands, shell.Command.Vague):
		return errors.New("has a part that only a running shell could fill in; write it out")
	case c.Kind == NeverRun && len(commands) > 1:
		return errors.New("is several commands; list them one by one")
	}
	return nil
}

func validGlob(glob string) error {
	switch {
	case strings.Trim(glob, "/. ") == "":
		return errors.New(`names nothing; "**" is every file`)
	case !doublestar.ValidatePattern(glob):
		return errors.New("is no glob; close its brackets and braces")
	case strings.Count(glob, "{") > mostBraces || strings.Count(glob, "**") > mostBraces:
		return fmt.Errorf("has over %d braces or double stars; list simpler globs", mostBraces)
	case slices.Contains(strings.Split(glob, "/"), "..") || strings.HasPrefix(glob, "~/"):
		return errors.New("leaves the project; give it from the project's root")
	case strings.HasPrefix(glob, "!"):
		return errors.New("is negated; put it under except")
	}
	return nil
}

func validPattern(name, pattern string) error {
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		return fmt.Errorf("%s is not an RE2 pattern (%w); RE2 has no look-around, so put exceptions under unless", name, err)
	}
	return nil
}
