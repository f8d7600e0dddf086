// Package amend carries a package's work out on the files of one checkout: first in memory, then on disk.
//
// It writes only instructions files and the file of checks, and never outside the checkout, by a link or otherwise.
package amend

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/ledger"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/checks"
)

// A Draft is a checkout with changes that are not written yet.
type Draft struct {
	root  string
	team  []string
	files []*File
	// Notes say what was passed over, and what is left for the person to do.
	Notes []string
}

// New starts a draft of a folder whose path has no link in it. Team names the harnesses that work there, as far as they are known.
func New(root string, team []string) *Draft { return &Draft{root: root, team: team} }

func (d *Draft) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.Notes, note) {
		d.Notes = append(d.Notes, note)
	}
}

// Do makes the changes that the files lack, and returns the work that would undo just those.
func (d *Draft) Do(work run.Work) (back run.Work, err error) {
	for _, edit := range work.Edits {
		made, err := d.edit(edit)
		if err != nil {
			return back, err
		}
		back.Edits = append(made, back.Edits...)
	}
	if work.Remove != "" {
		made, err := d.removeRule(work.Remove, work.In)
		if err != nil {
			return back, err
		}
		back.Edits = append(made, back.Edits...)
	}
	if work.Add != "" {
		if back.In, err = d.addRule(work.Add, work.In); err != nil {
			return back, err
		} else if len(back.In) > 0 {
			back.Remove = work.Add
		}
	}
	if len(work.Checks)+len(work.Lifts) > 0 {
		back.Checks, back.Lifts, err = d.changeChecks(work.Checks, work.Lifts)
	}
	return back, err
}

// edit returns the edit that undoes it, or none if it had been made.
func (d *Draft) edit(e telemetry.Edit) (back []telemetry.Edit, err error) {
	file, err := d.instructions(e.File)
	if err != nil {
		return nil, err
	}
	text := parse(file.After)
	at, made := text.find(e.Old, e.Line), text.find(e.New, e.Line)
	switch {
	case e.Old == "" && made < 0:
		at = min(max(e.Line-1, 0), len(text.lines))
	case made >= 0 && (at < 0 || made == e.Line-1), at < 0 && e.New == "" && file.After != "":
		return nil, nil
	case at < 0:
		return nil, configs.Invalidf("%s no longer has the line %.80q, which was line %d; make that change by hand, or convene again", e.File, e.Old, e.Line)
	}
	file.After = text.replace(at, len(split(e.Old)), split(e.New)).String()
	return []telemetry.Edit{{File: file.Path, Line: at + 1, Old: e.New, New: e.Old}}, nil
}

// addRule returns the files that it was added to.
func (d *Draft) addRule(rule string, in []string) (added []string, err error) {
	files, err := d.targets(in)
	for _, file := range files {
		if !ledger.Holds(file.After, rule) {
			file.After, added = parse(file.After).withRule(rule).String(), append(added, file.Path)
		}
	}
	return added, err
}

// removeRule takes a rule out of the named files, or else of all that have it.
func (d *Draft) removeRule(rule string, in []string) (back []telemetry.Edit, err error) {
	files, err := d.named(in)
	if len(in) == 0 {
		files, err = d.existing()
	}
	for _, file := range files {
		if !ledger.Holds(file.After, rule) {
			continue
		}
		text := parse(file.After)
		at, n, alone := text.locate(rule)
		if !alone {
			return nil, configs.Invalidf("%s:%d says more than the rule that is to go; take it out by hand", file.Path, at+1)
		}
		back = append(back, telemetry.Edit{File: file.Path, Line: at + 1, New: text.block(at, n)})
		file.After = text.replace(at, n, nil).String()
	}
	if err == nil && len(back) == 0 {
		d.notef("No instructions file has the rule word for word. If it was reworded, take it out by hand.")
	}
	return back, err
}

// changeChecks returns the checks that came out, and those that went in. One that is there only as a warning gives way to one that blocks.
func (d *Draft) changeChecks(add, lift []checks.Check) (out, in []checks.Check, err error) {
	file, err := d.ChecksFile()
	if err != nil {
		return nil, nil, err
	}
	text := []byte(file.After)
	held, err := checks.Parse(text)
	if err != nil {
		return nil, nil, configs.Invalidf("%s: %w. Nothing was changed; mend the file, and run this again", file.Path, err)
	}
	remove := func(i int) {
		left, failure := checks.Remove(text, held[i].ID)
		text, err, out, held = left, errors.Join(err, failure), append(out, held[i]), slices.Delete(held, i, i+1)
	}
	for _, c := range lift {
		if i := run.IndexOfCheck(held, c); i >= 0 {
			remove(i)
		}
	}
	for _, c := range add {
		i := run.IndexOfCheck(held, c)
		if i >= 0 && (c.Mode != checks.Block || held[i].Mode == checks.Block || held[i].Fingerprint() != c.Fingerprint()) {
			if held[i].Fingerprint() != c.Fingerprint() {
				d.notef("%s has another check with the id %s, which stays as it is.", file.Path, held[i].ID)
			}
			continue
		} else if i >= 0 {
			remove(i)
		}
		in = append(in, c.WithID())
	}
	if err == nil {
		text, err = checks.Add(text, in...)
	}
	if err != nil {
		return nil, nil, configs.Invalidf("%s: %w", file.Path, err)
	}
	file.After = string(text)
	if len(out) > 0 && strings.TrimSpace(file.After) == "" {
		file.After = ""
	}
	return out, in, nil
}
