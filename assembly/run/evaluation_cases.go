package run

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A CaseTrial is what two models made of real cases whose truth is known.
type CaseTrial struct {
	// From says whose cases they are.
	From    string `json:"from"`
	Members string `json:"members"`
	Seat    string `json:"seat"`
	True    int    `json:"true"`
	False   int    `json:"false"`
	// Missing counts the labelled cases that were not to be had, or got no valid answer. They are in no figure.
	Missing int       `json:"missing"`
	Arms    []CaseArm `json:"arms"`
	// Contrasts are one arm's figures less another's.
	Contrasts   []CaseContrast `json:"contrasts"`
	Mistakes    Mistakes       `json:"mistakes"`
	Findings    []CaseFinding  `json:"findings"`
	NotMeasured []string       `json:"not_measured,omitempty"`
}

// CaseRates are the share of false cases struck, that of true ones kept, and the area under the curve of the beliefs.
type CaseRates struct {
	Struck *Estimate `json:"false_struck"`
	Kept   *Estimate `json:"true_kept"`
	Area   *Estimate `json:"area"`
}

// A CaseArm is one way to check the cases.
type CaseArm struct {
	Name  string `json:"name"`
	Model string `json:"model,omitempty"`
	CaseRates
	// Void counts the findings on which its answers counted for nothing, and Questions the different ones that it needs.
	Void      int `json:"void"`
	Questions int `json:"questions"`
}

// A CaseContrast is one arm's figures less another's, on the same cases.
type CaseContrast struct {
	Arm     string `json:"arm"`
	Against string `json:"against"`
	CaseRates
}

// Mistakes count the cases that each model answered wrongly, at a belief of a half.
type Mistakes struct {
	Members int `json:"members"`
	Seat    int `json:"seat"`
	Both    int `json:"both"`
	// Expected is what Both would be if the two erred independently, on true cases and on false ones. Excess is Both less that, as a share of all cases.
	Expected float64   `json:"expected"`
	Excess   *Estimate `json:"excess"`
}

// A CaseFinding is a finding with all the excerpts that were asked about. It holds no quotation.
type CaseFinding struct {
	Repository string     `json:"repository"`
	Until      time.Time  `json:"until"`
	Kind       string     `json:"kind"`
	Subject    string     `json:"subject"`
	Items      []CaseItem `json:"items"`
}

// The labels of a [CaseItem]. An unlabelled case is asked about because its finding's answers are weighed together.
const (
	TrueCase       = "true"
	FalseCase      = "false"
	UnlabelledCase = "unlabelled"
	Decoy          = "decoy"
)

// A CaseItem is a case or a decoy.
type CaseItem struct {
	ID string `json:"id,omitempty"`
	// Excerpt is a short digest of its text. Cases that share one count once when a finding's answers are weighed.
	Excerpt string `json:"excerpt"`
	Label   string `json:"label"`
	// Beliefs are by model. One that gave no valid reply has none.
	Beliefs map[string]float64 `json:"beliefs"`
}

func (t *CaseTrial) add(d *Document) {
	d.add(Heading, Plain, "", fmt.Sprintf("%d true and %d false cases in %s, from %s", t.True, t.False, count(len(t.Findings), "finding"), t.From))
	d.line("", "Figures are percentages, with 95% intervals. Area is that under the curve: a coin has 50.")
	for _, what := range t.NotMeasured {
		d.add(Line, Caution, "Not measured", what+".")
	}
	arms := [][]string{{"Checked by", "False struck", "True kept", "Area", "Findings void", "Questions"}}
	for _, a := range t.Arms {
		name := strings.TrimSuffix(a.Name+": "+a.Model, ": ")
		arms = append(arms, []string{name, a.Struck.text("%d"), a.Kept.text("%d"), a.Area.text("%d"), strconv.Itoa(a.Void), strconv.Itoa(a.Questions)})
	}
	d.table(arms)
	contrasts := [][]string{{"Difference", "False struck", "True kept", "Area"}}
	for _, c := range t.Contrasts {
		contrasts = append(contrasts, []string{c.Arm + " less " + c.Against, c.Struck.text("%+d"), c.Kept.text("%+d"), c.Area.text("%+d")})
	}
	d.table(contrasts)
	d.line("Swapped", fmt.Sprintf("a model is asked the same in either role, so with %s in the seat and %s as members their two rows change places.", t.Members, t.Seat))
	d.line("Twice", "a belief is a probability and not a sample, so one model asked twice is that model asked once. Both together average the two beliefs.")
	if m := t.Mistakes; m.Excess != nil {
		d.line("Mistakes", fmt.Sprintf("%s made %d and %s made %d. They shared %d, where independence would give %.1f: %s points of all cases.",
			t.Members, m.Members, t.Seat, m.Seat, m.Both, m.Expected, m.Excess.text("%+d")))
	}
}
