package run

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"dissonance/selector"
	"dissonance/telemetry"
)

const examplesShown = 3

// Report is the run as its reader sees it: what to decide first, then each package in full.
func (r Run) Report() Document {
	var d Document
	d.add(Title, r.Status.Tone(), r.Status.Banner(), r.Heading())
	if r.Seat.Tier == selector.RulesOnly {
		d.add(Line, Caution, "No model took part", "this is a first look from the playbook and the built-in checks. "+
			"Run `dissonance setup` to get a model for the seat.")
	}
	if r.Evidence != nil {
		d = append(d, r.Evidence.FollowUp.Report()...)
		for _, line := range append(r.Evidence.Retrospective.Sheet().Headline, r.Evidence.Retrospective.Gaps()...) {
			d.line("", line)
		}
	}
	r.addSeating(&d)
	if !r.Due.IsZero() {
		d.line("Scheduled for", r.Due.Format("2006-01-02 15:04 UTC"))
	}
	for _, note := range r.Notes {
		d.line("Note", note)
	}
	for _, removal := range r.Removals {
		d.add(Line, Caution, "Note", removal.String())
	}
	if r.Reason != "" {
		d.add(Line, r.Status.Tone(), "Why", r.Reason)
	}
	r.addDecision(&d)
	if r.Review != nil {
		r.Review.addLead(&d)
	}
	if len(r.Packages) > 1 {
		for _, p := range r.Packages {
			d.add(Item, p.Disposition.Tone(), fmt.Sprintf("%d %s", p.Number, p.Heading()), Mark(p.Title, p.Unsupported))
		}
	}
	for _, p := range r.Packages {
		r.addPackage(&d, p)
	}
	r.addOtherFindings(&d)
	if r.Review != nil {
		r.Review.addBody(&d)
	}
	if r.Evaluation != nil {
		r.Evaluation.add(&d)
	}
	r.addRecord(&d)
	if next := r.nextSteps(); next != "" {
		d.add(Commands, Plain, "", next)
	}
	return d
}

// Heading names the run by its project and what it looked at.
func (r Run) Heading() string { return r.Project + " · " + r.Subject() }

// Subject is what the run looked at.
func (r Run) Subject() string {
	if r.Review != nil {
		return string(r.Protocol) + " · " + r.Review.Subject
	}
	if r.Evidence == nil {
		return string(r.Protocol)
	}
	window := r.Evidence.Retrospective.Window
	length := "week"
	if hours := int(window.Until.Sub(window.Since).Hours()); hours%24 != 0 {
		length = count(hours, "hour")
	} else if hours != 7*24 {
		length = days(hours / 24)
	}
	return length + " to " + window.Until.Format(time.DateOnly)
}

// Banner is the status as the first line of a report gives it.
func (s Status) Banner() string {
	if s == Pending {
		return "AWAITING YOUR DECISION"
	}
	return strings.ToUpper(strings.ReplaceAll(string(s), "-", " "))
}

// Tone is the colour of a status.
func (s Status) Tone() Tone {
	switch {
	case s == Pending:
		return Caution
	case s == Ratified || s == Done || s == Quiet:
		return Good
	case s.Resumable():
		return Bad
	}
	return Plain
}

// Tone is the colour of a disposition.
func (d Disposition) Tone() Tone {
	switch d {
	case Adopt:
		return Good
	case Drop:
		return Bad
	}
	return Caution
}

func (r Run) addSeating(d *Document) {
	if r.Seat.Tier == "" {
		return
	}
	tone := Plain
	if r.Seat.Tier != selector.Independent {
		tone = Caution
	}
	d.add(Line, tone, "Seat", strings.TrimSpace(r.Seat.String()+". "+r.Effect()))
}

// String names the seat, its lineages and its tier.
func (s Seat) String() string {
	if s.Model == "" {
		return "the built-in checks, " + string(s.Tier)
	}
	return WithLineages(s.Model, s.Lineages) + ", " + string(s.Tier)
}

// String names the members and the model that plays them.
func (m Members) String() string {
	switch {
	case m.Model == "":
		return "the playbook"
	case len(m.Names) == 0:
		return WithLineages(m.Model, m.Lineages)
	}
	return strings.Join(m.Names, ", ") + ", played by " + WithLineages(m.Model, m.Lineages)
}

// WithLineages writes a model's name with its lineages: "granite3.3:2b (IBM)".
func WithLineages(model string, lineages []string) string {
	if len(lineages) == 0 {
		return model + " (lineage unknown)"
	}
	return model + " (" + selector.Titles(lineages) + ")"
}

func (r Run) addDecision(d *Document) {
	decision := r.Decision
	if decision == nil {
		return
	}
	text := string(decision.Verdict)
	if decision.Verdict == Ratified {
		text += " " + numbered(decision.Packages)
		if len(decision.Declined) > 0 {
			text += ", declined " + numbered(decision.Declined)
		}
	}
	text += fmt.Sprintf(" (%s, %s)", decision.By, decision.Time.Format(time.DateOnly))
	if decision.Reason != "" {
		text += ": " + quote(decision.Reason)
	}
	d.add(Line, r.Status.Tone(), "Decision", text)
	for _, revised := range decision.Revised {
		d.add(Verbatim, Plain, fmt.Sprintf("Package %d was edited, and ratified as", revised.Package), revised.Change)
		addModes(d, revised.Checks)
	}
}

func (r Run) addPackage(d *Document, p Package) {
	d.add(Heading, p.Disposition.Tone(), fmt.Sprintf("%d %s", p.Number, p.Heading()), Mark(p.Title, p.Unsupported))
	r.addFindings(d, p)
	r.addCorrections(d, p)
	d.add(Verbatim, Plain, p.Instruction(), Mark(p.Change, p.Unsupported))
	addChecks(d, p)
	if examined := p.Examined(); examined != "" {
		d.line("Examined", examined)
	}
	for i, objection := range r.ObjectionsTo(p.Number) {
		if i == 0 || objection.Source == FromSeat || objection.Status == Upheld || objection.Severity == Major {
			addObjection(d, objection) // a remedy's known weakness is shown only where there is nothing else
		}
		if objection.Source == FromSeat && p.Answer != nil {
			addAnswer(d, p)
		}
	}
	if p.Vote != nil && r.Review == nil { // a council's weights are listed by position
		d.line("Vote", p.voted())
	}
	if p.Unvoted != "" {
		d.add(Line, Bad, "Dropped with no vote", p.Unvoted)
	}
	if v := p.Minority; v != nil {
		text := "no reason was given."
		if v.Reason != "" {
			text = quote(Mark(v.Reason, v.Unsupported))
		}
		who := v.Member
		if r.Review == nil { // a council's seats back positions, and do not vote to drop
			who += ", " + string(v.Choice)
		}
		d.line("Minority Report ("+who+")", text)
	}
	if p.Metric.Name != "" {
		d.line("Measure", p.Metric.String()+".")
	}
}

// addFindings gives the signals that a package rests on, and the problem where it adds to them.
func (r Run) addFindings(d *Document, p Package) {
	problem := p.Problem
	for _, id := range p.Facts {
		signal, ok := r.Evidence.Signal(id)
		if !ok {
			continue
		}
		if signal.Summary == problem {
			problem = ""
		}
		d.line(id, signal.Summary)
		for _, example := range signal.Examples[:min(len(signal.Examples), examplesShown)] {
			if !isCause(signal, example) {
				d.add(Item, Quietly, example.Ref, example.Text)
			}
		}
		if cause := signal.Cause; cause != nil {
			d.add(Item, Quietly, cause.Ref, quote(cause.Text))
		}
		for _, example := range signal.Against {
			d.add(Item, Quietly, example.Ref, "against it: "+example.Text)
		}
	}
	if problem != "" {
		d.line("Problem", Mark(problem, p.Unsupported))
	}
}

func addChecks(d *Document, p Package) {
	for _, check := range p.Checks {
		if spelt := p.Action == Enforce || strings.Contains(p.Change, check.String()); !spelt {
			d.line("Check", check.String())
		}
	}
	for _, check := range p.Lifts {
		d.line("Takes out the check", check.ID)
	}
	if replayed := p.Replayed(); replayed != "" {
		d.line("Replay", replayed)
	} else if p.Unchecked() {
		d.line("Check", "none fits this rule, so it stays prose.")
	}
}

// OtherFindings are the signals that no package rests on, less the standing conditions, which the headline gives.
func (r Run) OtherFindings() []telemetry.Signal {
	if r.Protocol != Assembly || r.Evidence == nil || r.Status.Active() || r.Status.Resumable() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Evidence.Retrospective.Signals), func(s telemetry.Signal) bool {
		return s.Kind.Standing() || slices.ContainsFunc(r.Packages, func(p Package) bool { return slices.Contains(p.Facts, s.ID) })
	})
}

func (r Run) addOtherFindings(d *Document) {
	const shown = 5
	others := r.OtherFindings()
	if len(others) == 0 {
		return
	}
	d.add(Heading, Plain, "", "Findings with no package")
	for _, signal := range others[:min(len(others), shown)] {
		d.add(Item, Quietly, signal.ID, signal.Summary)
	}
	if len(others) > shown {
		d.add(Item, Quietly, "", fmt.Sprintf("`dissonance retro` lists %d more.", len(others)-shown))
	}
}

func isCause(signal telemetry.Signal, example telemetry.Example) bool {
	return signal.Cause != nil && signal.Cause.Ref == example.Ref && signal.Cause.Text == example.Text
}

func addObjection(d *Document, o Objection) {
	label, text, tone := "Objection", quote(Mark(o.Text, o.Unsupported)), Caution
	weight := string(o.Severity)
	switch {
	case o.Source == FromChecks:
		label, text = "Built-in check", o.Text
	case o.Tallied:
		weight, text = weight+", "+string(o.Status), strings.TrimSpace(o.Text+" "+o.Ruling)
	}
	if o.Severity == Major {
		tone = Bad
	}
	d.add(Line, tone, fmt.Sprintf("%s (%s, %s)", label, o.Kind, weight), text)
	if o.Source == FromSeat && !o.Tallied || o.Severity == Major {
		d.add(Item, Quietly, "To settle it", Mark(o.Check, o.Unsupported))
	}
}

func addAnswer(d *Document, p Package) {
	label, text := fmt.Sprintf("Answer (%s)", p.Answer.Response), quote(Mark(p.Answer.Text, p.Answer.Unsupported))
	added, extended := strings.CutPrefix(p.Change, p.Before+" ")
	if p.Answer.Text == "" && extended {
		d.line(label, "added "+quote(Mark(added, p.Unsupported)))
		return
	}
	if p.ReplayBefore != nil { // code worded the narrowing that the strategist chose
		d.line(label, p.Answer.Text)
		return
	}
	d.line(label, text)
	if p.Before != "" {
		d.add(Item, Quietly, "Before dissent", Mark(p.Before, p.UnsupportedBefore()))
	}
}

func (r Run) addRecord(d *Document) {
	marked := slices.ContainsFunc(*d, func(b Block) bool { return strings.Contains(b.Text, UnsupportedMark) })
	d.add(Heading, Plain, "", "Run "+r.ID)
	if marked {
		d.add(Line, Caution, UnsupportedMark, "a model wrote this figure, and the evidence does not hold it.")
	}
	if r.Review != nil {
		r.Review.addRoles(d)
	} else if r.Members.Model != "" {
		d.line("Members", r.Members.String())
	}
	if len(r.Seat.Avoided) > 0 {
		d.line("Kept out of the seat", selector.Titles(r.Seat.Avoided))
	}
	for _, failed := range r.Seat.Replaced {
		d.add(Line, Caution, "Gave up the seat", failed.Name+": "+failed.Reason)
	}
	d.line("Cost", r.Usage.String())
	if r.Evidence != nil {
		d.line("Hashes", fmt.Sprintf("text %.12s, evidence %.12s", r.Hash, r.Evidence.Hash))
	} else if len(r.Packages) > 0 {
		d.line("Hash", fmt.Sprintf("%.12s", r.Hash))
	}
}

func (u Usage) String() string {
	if u.Calls == 0 {
		return "no model was called"
	}
	return fmt.Sprintf("%s, %s tokens sent, %s written, %s, $%.2f", count(u.Calls, "call"), humanize.Comma(int64(u.PromptTokens)),
		humanize.Comma(int64(u.OutputTokens)), time.Duration(u.WallSeconds*float64(time.Second)).Round(time.Second), u.Dollars)
}

func (r Run) nextSteps() string {
	switch {
	case r.Status.Resumable():
		return "dissonance resume " + r.ID
	case r.Status == Ratified && r.Appliable():
		return "dissonance apply " + r.ID
	case r.Status != Pending:
		return ""
	}
	ratify := "dissonance ratify " + r.ID
	if len(r.Adopted()) == 0 {
		ratify += " --package N"
	}
	if r.Degraded() {
		ratify += " --accept-degraded"
	}
	if r.Appliable() {
		ratify += "\ndissonance apply " + r.ID
	}
	return ratify + "\ndissonance reject " + r.ID + " --reason TEXT"
}

// Degraded reports whether ratifying needs the person to accept a seat below the independent tier.
func (r Run) Degraded() bool { return r.Seat.Tier != selector.Independent }
