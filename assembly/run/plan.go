package run

// A Plan is what an assembly would do if it began now.
type Plan struct {
	Project      string `json:"project"`
	EvidenceHash string `json:"evidence_hash"`
	// Quiet says why no assembly would be held.
	Quiet    string     `json:"quiet,omitempty"`
	Seat     Seat       `json:"seat"`
	Members  Members    `json:"members"`
	Notes    []string   `json:"notes,omitempty"`
	Outgoing []Outgoing `json:"outgoing"`
}

// Outgoing is what one role would send off the machine. The prompts hold all that
// comes from the project. Later ones add only packages and what models have replied.
type Outgoing struct {
	Role    string   `json:"role"`
	To      string   `json:"to"`
	System  string   `json:"system"`
	Prompts []string `json:"prompts"`
}

// Report is the plan as its reader sees it.
func (p Plan) Report() Document {
	var d Document
	d.add(Title, Plain, "DRY RUN", p.Project)
	if p.Quiet != "" {
		d.line("The run would be quiet", p.Quiet)
	} else {
		d.line("Seat", p.Seat.String())
		d.line("Members", p.Members.String())
	}
	for _, note := range p.Notes {
		d.line("Note", note)
	}
	if len(p.Outgoing) == 0 {
		d.add(Line, Good, "", "Nothing would leave this machine.")
	}
	for _, out := range p.Outgoing {
		d.add(Heading, Caution, "To "+out.To+":", out.Role)
		d.line("", "This is all that would come from the project. Later prompts add only instructions, the packages and what models have replied.")
		d.add(Verbatim, Plain, "With every call", out.System)
		for _, prompt := range out.Prompts {
			d.add(Verbatim, Plain, "Prompt", prompt)
		}
	}
	return d
}
