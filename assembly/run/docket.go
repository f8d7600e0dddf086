package run

import (
	"fmt"
	"slices"

	"dissonance/configs"
	"dissonance/telemetry"
)

// A Docket is a run's cases as a person judges them. It lies beside the run, whose text no mark changes.
type Docket struct {
	Run      string     `json:"run"`
	Packages []CaseList `json:"packages"`
}

// A CaseList is one package's cases, and what the marks make of its findings.
type CaseList struct {
	Package     int          `json:"package"`
	Title       string       `json:"title"`
	Cases       []ListedCase `json:"cases"`
	Corrections []Correction `json:"corrections"`
	// Findings are those that the cases are of.
	Findings []*telemetry.Signal `json:"-"`
}

// A ListedCase is a case with its number, which runs on from package to package, and its mark.
type ListedCase struct {
	Number int `json:"number"`
	telemetry.Case
	Mark telemetry.Called `json:"mark"`
	// Counted is set where the seat was asked about it, and its answers counted.
	Counted bool `json:"counted"`
	// Signal is its finding.
	Signal *telemetry.Signal `json:"-"`
}

// A Correction is what a person's marks make of one finding's count.
type Correction struct {
	Package int    `json:"package"`
	Finding string `json:"finding"`
	// Cases is the count as the run froze it, and Left what the wrong ones leave of it.
	Cases int `json:"cases"`
	Right int `json:"right"`
	Wrong int `json:"wrong"`
	Left  int `json:"left"`
	// TooFew is set where those would not make a finding, which needs so many conversations, commits or calls.
	TooFew bool `json:"too_few"`
	Needed int  `json:"needed"`
}

// Docket numbers the run's cases, and sets the project's marks beside them.
func (r Run) Docket(marks []telemetry.Mark, settings configs.Signals) Docket {
	called := map[telemetry.CaseKey]telemetry.Called{}
	for _, m := range marks {
		called[m.CaseKey] = m.Called
	}
	docket, number := Docket{Run: r.ID, Packages: []CaseList{}}, 0
	for _, p := range r.Packages {
		signals := r.findingsOf(p)
		list := CaseList{Package: p.Number, Title: Mark(p.Title, p.Unsupported), Findings: signals, Cases: []ListedCase{}, Corrections: []Correction{}}
		for _, c := range p.Cases {
			signal := signals[slices.IndexFunc(signals, func(s *telemetry.Signal) bool { return s.ID == c.Finding })]
			counted := c.Belief != nil && slices.ContainsFunc(p.Examinations, func(x Examination) bool { return x.Finding == c.Finding && x.Void == "" })
			number++
			list.Cases = append(list.Cases, ListedCase{number, c, called[signal.KeyOf(c)], counted, signal})
		}
		for _, signal := range signals {
			if c := list.correct(*signal, settings); c.Right+c.Wrong > 0 {
				list.Corrections = append(list.Corrections, c)
			}
		}
		docket.Packages = append(docket.Packages, list)
	}
	return docket
}

// findingsOf gives the signals that a package has cases of, in the order of its facts.
// One that a member brought is not in the evidence, and goes by the package's metric.
func (r Run) findingsOf(p Package) (signals []*telemetry.Signal) {
	for _, c := range p.Cases {
		if slices.ContainsFunc(signals, func(s *telemetry.Signal) bool { return s.ID == c.Finding }) {
			continue
		}
		signal, frozen := r.Evidence.Signal(c.Finding)
		if !frozen {
			signal = telemetry.Signal{ID: c.Finding, Kind: p.Metric.Kind, Subject: p.Metric.Subject, Summary: p.Problem}
		}
		if i := slices.IndexFunc(p.Examinations, func(x Examination) bool { return x.Finding == c.Finding }); i >= 0 {
			signal.Question = p.Examinations[i].Question
		}
		signals = append(signals, &signal)
	}
	slices.SortStableFunc(signals, func(a, b *telemetry.Signal) int { return slices.Index(p.Facts, a.ID) - slices.Index(p.Facts, b.ID) })
	return signals
}

func (l CaseList) correct(signal telemetry.Signal, settings configs.Signals) Correction {
	c := Correction{Package: l.Package, Finding: signal.ID}
	var left []telemetry.Case
	for _, listed := range l.Cases {
		if listed.Finding != signal.ID {
			continue
		}
		c.Cases, c.Right, c.Wrong = c.Cases+1, c.Right+one(listed.Mark == telemetry.Right), c.Wrong+one(listed.Mark == telemetry.Wrong)
		if listed.Mark != telemetry.Wrong {
			left = append(left, listed.Case)
		}
	}
	needed, have := signal.Kind.Fewest(left, settings)
	c.Left, c.Needed, c.TooFew = len(left), needed, c.Wrong > 0 && have < needed
	return c
}

func (c Correction) String() string {
	text := fmt.Sprintf("Of the %s of %s you marked ", count(c.Cases, "case"), c.Finding)
	switch {
	case c.Wrong == 0:
		return text + fmt.Sprintf("%d right.", c.Right)
	case c.Right > 0:
		text += fmt.Sprintf("%d right and ", c.Right)
	}
	text += fmt.Sprintf("%d wrong, which leaves %d.", c.Wrong, c.Left)
	switch {
	case c.TooFew && c.Left >= c.Needed:
		text += fmt.Sprintf(" That is too few for a finding, which needs cases in %d conversations.", c.Needed)
	case c.TooFew:
		text += fmt.Sprintf(" That is too few for a finding, which needs %d.", c.Needed)
	}
	return text
}

// Tone is the colour of a correction.
func (c Correction) Tone() Tone {
	if c.TooFew {
		return Bad
	}
	return Plain
}

// Corrections are those of all the packages.
func (d Docket) Corrections() (all []Correction) {
	for _, list := range d.Packages {
		all = append(all, list.Corrections...)
	}
	return all
}

// Cases are those of all the packages, in order of their numbers.
func (d Docket) Cases() (all []ListedCase) {
	for _, list := range d.Packages {
		all = append(all, list.Cases...)
	}
	return all
}

// Only is the docket of one package. Its cases keep their numbers.
func (d Docket) Only(number int) (Docket, error) {
	if number < 1 || number > len(d.Packages) {
		return d, configs.Invalidf("run %s has %s, and no package %d", d.Run, count(len(d.Packages), "package"), number)
	}
	return Docket{d.Run, d.Packages[number-1 : number]}, nil
}

// Case finds a case by its number, and the list that has it.
func (d Docket) Case(number int) (ListedCase, CaseList, error) {
	for _, list := range d.Packages {
		if i := slices.IndexFunc(list.Cases, func(c ListedCase) bool { return c.Number == number }); i >= 0 {
			return list.Cases[i], list, nil
		}
	}
	all := d.Cases()
	if len(all) == 0 {
		return ListedCase{}, CaseList{}, configs.Invalidf("there are no cases to mark; `dissonance cases %s` shows which packages have any", d.Run)
	}
	return ListedCase{}, CaseList{}, configs.Invalidf("case %d is not among cases %d to %d; `dissonance cases %s` lists them",
		number, all[0].Number, all[len(all)-1].Number, d.Run)
}

// DoubtedFirst gives the cases with those that the seat struck ahead of the rest.
func (l CaseList) DoubtedFirst() []ListedCase {
	return slices.SortedStableFunc(slices.Values(l.Cases), func(a, b ListedCase) int { return one(b.Doubted) - one(a.Doubted) })
}

// Summary counts the cases, the seat's doubts and the marks.
func (l CaseList) Summary() string {
	var doubted, marked int
	for _, c := range l.Cases {
		doubted, marked = doubted+one(c.Doubted), marked+one(c.Mark != telemetry.Unmarked)
	}
	text := count(len(l.Cases), "case")
	if doubted > 0 {
		text += fmt.Sprintf(", %d doubted by the seat", doubted)
	}
	if marked > 0 {
		text += fmt.Sprintf(", %d marked by you", marked)
	}
	return text
}

// Answer says in a word or two what the seat made of the case. It is empty if the seat was not asked.
func (c ListedCase) Answer() string {
	switch {
	case c.Belief == nil:
		return ""
	case c.Doubted:
		return fmt.Sprintf("doubted %.2f", *c.Belief)
	case c.Counted:
		return fmt.Sprintf("kept %.2f", *c.Belief)
	}
	return "not counted"
}

func (r Run) addCorrections(d *Document, p Package) {
	for _, c := range r.Corrections {
		if c.Package == p.Number {
			d.add(Line, c.Tone(), "Your marks", c.String())
		}
	}
}
