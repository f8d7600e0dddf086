package telemetry

import (
	"slices"
	"strings"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/count"
)

// A query names a figure, and may narrow it by one field. The value is last, so it can hold any character.
type query struct {
	figure, field, value string
	previous             bool
}

func (q query) String() string {
	text := q.figure
	if q.previous {
		text = "previous." + text
	}
	if q.field != "" {
		text += "," + q.field + "=" + q.value
	}
	return text
}

func parseQuery(text string) (q query) {
	path, narrowing, _ := strings.Cut(text, ",")
	path = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(path)), ".total")
	q.figure, q.previous = path[strings.LastIndexByte(path, '.')+1:], strings.HasPrefix(path, "previous.")
	q.field, q.value, _ = strings.Cut(strings.TrimLeft(narrowing, " "), "=")
	return q
}

// ownersOf gives all the events of each model, agent, lineage and source that has a name.
func (r Retrospective) ownersOf(name string) (owners []query) {
	add := func(figure, field, value string) {
		if strings.EqualFold(value, name) {
			owners = append(owners, query{figure: figure, field: field, value: value})
		}
	}
	for _, m := range r.Models {
		add("events", "model", m.Name)
	}
	for _, a := range r.Agents {
		add("events", "agent", a.Name)
	}
	for _, l := range r.Lineages {
		add("events", "lineage", l.Name)
	}
	for _, c := range r.Coverage {
		add("coverage", "source", c.Source)
	}
	return owners
}

// alsoNames tells how to ask for the other things that a name stands for.
func alsoNames(name string, others []query) string {
	if len(others) == 0 {
		return ""
	}
	var ways []string
	for _, q := range others {
		ways = append(ways, "the "+q.field+" (`"+q.String()+"`)")
	}
	return name + " is also the name of " + count.Series(ways) + "."
}

// narrow keeps of a figure's selection what a query asks for.
func (c *Census) narrow(s Selection, q query) (Selection, error) {
	switch {
	case q.field == "" && !q.previous:
		return s, nil
	case q.figure == "reverted" && q.field == "agent" && !q.previous:
		return c.explainReverted(q.value), nil
	case s.Match == nil:
		return s, configs.Invalidf("%s cannot be narrowed, or taken from the window before; ask for it alone", q.figure)
	case q.previous:
		s.Back = 1
	}
	whole := s.Match
	within, err := c.fieldMatch(q.field, q.value)
	s.Match = func(e Event) bool { return whole(e) && within(e) }
	return s, err
}

func (c *Census) fieldMatch(field, value string) (func(Event) bool, error) {
	switch field {
	case "":
		return func(Event) bool { return true }, nil
	case "agent":
		return func(e Event) bool { return c.credited(e) == value }, nil
	case "model":
		return func(e Event) bool { return slices.Contains(strings.Split(e.Model, ModelSeparator), value) }, nil
	case "lineage":
		return c.ofLineage(value), nil
	case "source":
		return func(e Event) bool { return e.Source == value }, nil
	case "day":
		days, err := parseDays(value)
		return func(e Event) bool { return days.Contains(e.Time) }, err
	}
	return nil, configs.Invalidf("a figure cannot be narrowed by %.40q, only by agent, model, lineage, source or day, as in errors,agent=NAME", field)
}

// parseDays reads a UTC day, or a first and a last one.
func parseDays(text string) (Window, error) {
	from, to, several := strings.Cut(text, "..")
	if !several {
		to = from
	}
	first, err := time.Parse(time.DateOnly, from)
	last, errLast := time.Parse(time.DateOnly, to)
	if err != nil || errLast != nil || last.Before(first) {
		return Window{}, configs.Invalidf("%.40q is not a day; write it like day=2026-05-11 or day=2026-05-11..2026-05-13", text)
	}
	return Window{first, last.Add(day)}, nil
}
