package rules

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/check"
)

// A Proposal is a check that a model wrote for the rule at a line.
type Proposal struct {
	File  string
	Line  int
	Check check.Check
}

// accepted gives the checks proposed for a rule that pass.
func (r *Reader) accepted(rule Rule, proposals []Proposal, t time.Time) (checks []check.Check) {
	for _, p := range proposals {
		if p.File == rule.File && p.Line == rule.Line && r.vet(rule, p.Check, t) == nil {
			p.Check.ID, p.Check.Mode = "", ""
			checks = append(checks, p.Check)
		}
	}
	return finished(checks, rule)
}

func (r *Reader) refusals(proposals []Proposal, t time.Time) (notes []string) {
	for _, rule := range r.Rules(t) {
		for _, p := range proposals {
			if p.File != rule.File || p.Line != rule.Line {
				continue
			}
			if err := r.vet(rule, p.Check, t); err != nil {
				notes = append(notes, fmt.Sprintf("The check proposed for %s was refused: %s.", rule.Place(), strings.ReplaceAll(err.Error(), "\n", "; ")))
			}
		}
	}
	return notes
}

// vet refuses a check that is not valid, or that is about more than its rule is.
func (r *Reader) vet(rule Rule, c check.Check, t time.Time) error {
	if err := c.Validate(); err != nil {
		return err
	}
	s := r.siteAt(t)
	for _, command := range c.Commands {
		program := strings.Fields(command)[0]
		if !strings.Contains(s.state.Files[rule.File], command) && (c.Kind == check.RunBefore || !knownProgram(program)) {
			return fmt.Errorf("%s does not name %q", rule.File, command)
		}
	}
	if c.Pattern != "" && regexp.MustCompile(c.Pattern).MatchString("") {
		return errors.New("its pattern fits every line")
	}
	at := slices.IndexFunc(r.Files(t), func(f File) bool { return f.Path == rule.File })
	if folder := r.Files(t)[at].Folder; folder != "" && (len(c.Paths) == 0 || slices.ContainsFunc(c.Paths, func(glob string) bool { return !strings.HasPrefix(glob, folder+"/") })) {
		return fmt.Errorf("it reaches beyond %s/, which the rule is for", folder)
	}
	return nil
}
