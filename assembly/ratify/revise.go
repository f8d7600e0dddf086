package ratify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/checks"
)

// longestRule is the most characters of a rule that a person writes.
const longestRule = 2000

// An Edit is what a person would have in place of a package's own text or checks. A nil field, or an empty mode, leaves that as it is.
type Edit struct {
	Package int
	Text    *string
	// Checks is TOML, as in the project's file. If it holds none, the rule stays prose.
	Checks *string
	// Mode is given to all of the package's checks.
	Mode string
}

// Editable reports which parts of a package a person can edit. The text of any but a new rule only describes what it does.
func Editable(p run.Package) (text, checks bool) {
	text = p.Work().Add != ""
	return text, text || p.Action == run.Enforce
}

// ChecksText writes checks as an [Edit] takes them, each with its mode.
func ChecksText(list []telemetry.Check) string {
	list = slices.Clone(list)
	for i := range list {
		list[i].Mode = cmp.Or(list[i].Mode, checks.Warn)
	}
	text, _ := checks.Add(nil, list...) // a package's checks are valid
	return string(text)
}

// revisions keeps the edits that change anything. Those of one package are made in order.
func (c Choice) revisions(r run.Run, ratified []int) (list []run.Revision, err error) {
	for _, e := range c.Edits {
		if !slices.Contains(ratified, e.Package) {
			return nil, configs.Invalidf("package %d is edited, but is not among those to ratify, %v", e.Package, ratified)
		}
	}
	for _, p := range r.Packages {
		chosen := p
		for _, e := range c.Edits {
			if e.Package != p.Number {
				continue
			}
			if chosen, err = e.applied(chosen); err != nil {
				return nil, configs.Invalidf("package %d: %w", p.Number, err)
			}
		}
		if chosen.Change != p.Change || ChecksText(chosen.Checks) != ChecksText(p.Checks) {
			list = append(list, run.Revision{Package: p.Number, Change: chosen.Change, Checks: append([]telemetry.Check{}, chosen.Checks...)})
		}
	}
	return list, nil
}

func (e Edit) applied(p run.Package) (_ run.Package, err error) {
	was := p
	if p.Checks, err = e.checksOf(p); err != nil {
		return p, err
	}
	if p.Change, err = e.textOf(p); err != nil {
		return p, err
	}
	for i, c := range p.Checks {
		if c.Rule == was.Change && p.Change != was.Change { // an agent that is stopped is told the rule as it was ratified
			p.Checks[i].Rule = p.Change
		}
		if err := p.Checks[i].Validate(); err != nil {
			return p, fmt.Errorf("check %d: %w", i+1, err)
		}
	}
	if p.Action == run.Enforce && !slices.Equal(fingerprints(p.Checks), fingerprints(was.Checks)) {
		var sentences []string
		for _, c := range p.Checks {
			sentences = append(sentences, c.String())
		}
		p.Change = strings.Join(sentences, " ")
	}
	return p, nil
}

func fingerprints(list []telemetry.Check) (prints []string) {
	for _, c := range list {
		prints = append(prints, c.Fingerprint())
	}
	return prints
}

func (e Edit) textOf(p run.Package) (string, error) {
	if e.Text == nil {
		return p.Change, nil
	}
	text := strings.TrimSpace(run.Printable(*e.Text))
	switch editable, _ := Editable(p); {
	case text == strings.TrimSpace(run.Printable(p.Change)):
		return p.Change, nil
	case !editable:
		return "", errors.New("it adds no rule, so it has no text to edit; what an agent is told is the `rule` of each check")
	case text == "":
		return "", errors.New("its text is empty; write the rule, or leave the package out")
	case utf8.RuneCountInString(text) > longestRule:
		return "", fmt.Errorf("its text is over %d characters long; shorten it", longestRule)
	}
	return telemetry.Redact(text), nil
}

func (e Edit) checksOf(p run.Package) (list []telemetry.Check, err error) {
	list = slices.Clone(p.Checks)
	if e.Checks != nil {
		if list, err = checks.Parse([]byte(*e.Checks)); err != nil {
			return nil, fmt.Errorf("its checks: %w", err)
		}
	}
	switch _, editable := Editable(p); {
	case !editable && (e.Checks != nil || e.Mode != ""):
		return nil, errors.New("it neither adds nor enforces a rule, so it takes no check")
	case e.Mode != "" && e.Mode != string(checks.Warn) && e.Mode != string(checks.Block):
		return nil, fmt.Errorf("a mode is warn or block, not %.20q", e.Mode)
	case len(list) == 0 && e.Mode != "":
		return nil, errors.New("it has no check to give a mode to")
	case len(list) == 0 && p.Action == run.Enforce:
		return nil, errors.New("it only enforces a rule, so it needs a check; give one, or leave the package out")
	}
	for i := range list {
		if e.Mode == string(checks.Block) {
			list[i].Mode = checks.Block
		} else if e.Mode != "" {
			list[i].Mode = checks.Warn
		}
	}
	return list, nil
}
