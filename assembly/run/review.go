package run

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/selector"
)

// The protocols that run on demand.
const (
	Cold         Protocol = "cold"
	Cascade      Protocol = "cascade"
	Disagreement Protocol = "disagreement"
	Council      Protocol = "council"
)

// A Review is what a protocol other than the assembly found.
type Review struct {
	// Subject is the document's name, or the question.
	Subject  string    `json:"subject"`
	Verdict  Verdict   `json:"verdict,omitempty"`
	Summary  string    `json:"summary,omitempty"`
	Findings []Finding `json:"findings"`
	Sections []Section `json:"sections,omitempty"`
	Roles    []Role    `json:"roles"`
}

// Verdict is what the disagreement protocol makes of a document.
type Verdict string

// The verdicts, from the best to the worst.
const (
	Airworthy  Verdict = "airworthy"
	Groundable Verdict = "groundable"
	Redesign   Verdict = "redesign"
)

// A Finding is one point against a document, with what each later role made of it.
type Finding struct {
	ID       string `json:"id"`
	Severity string `json:"severity,omitempty"`
	Text     string `json:"text"`
	// Quote is the words that the finding is about. QuoteFound says whether code found them in the document.
	Quote      string   `json:"quote,omitempty"`
	QuoteFound bool     `json:"quote_found,omitempty"`
	Rulings    []Remark `json:"rulings,omitempty"`
	// Dismissed findings stay on the record.
	Dismissed bool `json:"dismissed"`
}

// A Remark is one role's word on something.
type Remark struct {
	By     string `json:"by"`
	Ruling string `json:"ruling,omitempty"`
	Text   string `json:"text"`
}

// A Section is a titled group of remarks.
type Section struct {
	Title   string   `json:"title"`
	Remarks []Remark `json:"remarks"`
}

// A Role is a part in a protocol and the model that played it.
type Role struct {
	Name     string   `json:"name"`
	Model    string   `json:"model"`
	Lineages []string `json:"lineages"`
}

// Tone is the colour of a verdict.
func (v Verdict) Tone() Tone {
	return map[Verdict]Tone{Airworthy: Good, Groundable: Caution, Redesign: Bad}[v]
}

// Title is the verdict's full name.
func (v Verdict) Title() string {
	return map[Verdict]string{Airworthy: "Airworthy", Groundable: "Groundable", Redesign: "In Need of Redesign"}[v]
}

func (r *Review) addLead(d *Document) {
	if r.Verdict != "" {
		d.add(Line, r.Verdict.Tone(), "Verdict", r.Verdict.Title())
	}
	if r.Summary != "" {
		d.line("", r.Summary)
	}
}

func (r *Review) addBody(d *Document) {
	for _, dismissed := range []bool{false, true} {
		findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Dismissed != dismissed })
		if len(findings) > 0 {
			d.add(Heading, Plain, "", count(len(findings), "finding")+map[bool]string{false: " standing", true: " dismissed"}[dismissed])
		}
		for _, finding := range findings {
			finding.add(d)
		}
	}
	for _, section := range r.Sections {
		d.add(Heading, Plain, "", section.Title)
		for _, remark := range section.Remarks {
			d.line(remark.label(), remark.Text)
		}
	}
}

func (f Finding) add(d *Document) {
	tone := Caution
	if f.Dismissed {
		tone = Quietly
	}
	d.add(Line, tone, Remark{By: f.ID, Ruling: f.Severity}.label(), f.Text)
	if f.QuoteFound {
		d.add(Item, Quietly, "About", quote(f.Quote))
	} else if f.Quote != "" {
		d.add(Item, Bad, "Quotes words that are not in the document", quote(f.Quote))
	}
	for _, ruling := range f.Rulings {
		d.add(Item, Quietly, ruling.label(), ruling.Text)
	}
}

func (r Remark) label() string {
	if r.Ruling == "" {
		return r.By
	}
	return r.By + " (" + r.Ruling + ")"
}

// addRoles says who played each role, and where roles shared a lineage.
func (r *Review) addRoles(d *Document) {
	var lineages []string
	sharing := map[string][]string{}
	for _, role := range r.Roles {
		d.add(Item, Quietly, role.Name, WithLineages(role.Model, role.Lineages))
		keys := []string{role.Model}
		if len(role.Lineages) > 0 {
			keys = strings.Split(selector.Titles(role.Lineages), ", ")
		}
		for _, key := range keys {
			sharing[key] = append(sharing[key], role.Name)
			if len(sharing[key]) == 2 {
				lineages = append(lineages, key)
			}
		}
	}
	for _, lineage := range lineages {
		d.line("Shared lineage", fmt.Sprintf("%s (%s)", strings.Join(sharing[lineage], ", "), lineage))
	}
}
