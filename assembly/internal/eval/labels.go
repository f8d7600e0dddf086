package eval

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"time"

	"dissonance/configs"
)

//go:embed data/cases.tsv
var publicLabels string

// The teams whose labels can be picked.
const (
	Tuning   = "tuning"
	HeldOut  = "held-out"
	AllTeams = "all"
)

// A Label says whether one case of a repository's finding shows that finding's trouble.
type Label struct {
	Repository string
	// Until is the end of the week.
	Until             time.Time
	Kind, Subject, ID string
	True              bool
}

// ReadLabels gives the labels of some teams, in order of repository and week. With no text, it reads the project's own.
func ReadLabels(text, teams string) (labels []Label, err error) {
	if !slices.Contains([]string{Tuning, HeldOut, AllTeams}, teams) {
		return nil, configs.Invalidf("--teams is %s, %s or %s, not %q", Tuning, HeldOut, AllTeams, teams)
	}
	for i, line := range strings.Split(cmp.Or(text, publicLabels), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		label, half, ok := parseLabel(strings.Split(line, "\t"))
		if !ok {
			return nil, configs.Invalidf("line %d of the labels is not %s or %s, owner/name, a date, a kind, a subject or -, an id, and true or false, with tabs between", i+1, Tuning, HeldOut)
		} else if teams == AllTeams || teams == half {
			labels = append(labels, label)
		}
	}
	if len(labels) == 0 || len(labels) > mostLabels {
		return nil, configs.Invalidf("there are %d labels for --teams %s, and it takes 1 to %d", len(labels), teams, mostLabels)
	}
	slices.SortStableFunc(labels, func(a, b Label) int { return cmp.Or(cmp.Compare(a.Repository, b.Repository), a.Until.Compare(b.Until)) })
	return labels, nil
}

const mostLabels = 5000

func parseLabel(cells []string) (label Label, half string, ok bool) {
	if len(cells) != 7 {
		return label, "", false
	}
	until, err := time.Parse(time.DateOnly, cells[2])
	half, truth := strings.ToLower(cells[0]), strings.ToLower(cells[6])
	label = Label{Repository: cells[1], Until: until, Kind: cells[3], Subject: cells[4], ID: cells[5], True: truth == "true"}
	if label.Subject == "-" {
		label.Subject = ""
	}
	named := strings.Count(label.Repository, "/") == 1 && !strings.Contains(label.Repository, "..")
	return label, half, err == nil && named && (half == Tuning || half == HeldOut) && (label.True || truth == "false")
}
