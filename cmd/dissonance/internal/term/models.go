package term

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dissonance/assembly"
	"dissonance/selector"
)

// Roster lays out the hardware, the places, and each model with the reason for its place.
func Roster(roster assembly.Roster, width int) string {
	p := page{width: width}
	p.table(0, append(hardwareRows(roster), placeRows(roster)...))
	if len(roster.Candidates) > 0 {
		p.line("")
		p.candidates(roster)
	}
	p.line("")
	if offer := roster.Suggestion; offer != nil && roster.Obstacle == "" {
		p.hang(0, "", fmt.Sprintf("The largest model in the catalogue that would take the seat is %s: %s to download, %s of memory. "+
			"Get it with `ollama pull %[1]s`.", offer.Model, selector.Bytes(offer.Size), selector.Bytes(offer.Need)))
		if roster.Seat.Model == "" {
			p.line("`dissonance setup` gets a seat and a member model together.")
		}
	} else if roster.Seat.Model == "" || roster.Obstacle != "" {
		if hint := roster.Hint(); !slices.Contains(roster.Notes, hint) {
			p.hang(0, "", Line(hint))
		}
	} else if roster.Hardware.RAMTotal > 0 {
		p.line("No model in the catalogue would fit and displace the seat.")
	}
	p.rosterNotes(roster)
	return p.String()
}

// Places lays out who has the seat and who plays the members.
func Places(roster assembly.Roster, width int) string {
	p := page{width: width}
	p.table(0, placeRows(roster))
	p.rosterNotes(roster)
	if roster.Seat.Model == "" {
		p.line("Run `dissonance models` to see why no model has the seat.")
	}
	return p.String()
}

func (p *page) rosterNotes(roster assembly.Roster) {
	for _, note := range roster.Notes {
		p.hang(2, warn("! "), Line(note))
	}
}

func hardwareRows(roster assembly.Roster) [][]string {
	var rows [][]string
	if h := roster.Hardware; h.RAMTotal > 0 {
		rows = append(rows, []string{bold("RAM"), freeOf(h.RAMAvailable, h.RAMTotal) + ", with " + english.Plural(h.Cores, "core", "")})
		if len(h.GPUs) == 0 {
			rows = append(rows, []string{bold("GPU"), "none"})
		}
	}
	for _, gpu := range roster.Hardware.GPUs {
		text := Line(gpu.Name) + ", " + freeOf(gpu.VRAMFree, gpu.VRAMTotal)
		if gpu.Unified {
			text += ", shared with RAM"
		}
		rows = append(rows, []string{bold("GPU"), text})
	}
	if host := roster.Ollama; host != nil {
		rows = append(rows, []string{bold("Ollama"), Line(host.String())})
	}
	avoid := "nothing known"
	if len(roster.Avoid) > 0 {
		avoid = Line(selector.Titles(roster.Avoid))
	}
	return append(rows, []string{bold("Avoid"), avoid})
}

func freeOf(free, total int64) string {
	return selector.Bytes(free) + " free of " + selector.Bytes(total)
}

func placeRows(roster assembly.Roster) [][]string {
	model := func(place assembly.RosterPlace) string {
		return Line(place.Model + " (" + selector.Titles(place.Lineages) + ")")
	}
	seat, members := bad("unfilled")+": no model reaches seat.minimum_tier", "the playbook"
	switch tier := string(roster.Seat.Tier); {
	case roster.Seat.Tier == selector.Independent:
		seat = model(roster.Seat) + ", " + good(tier)
	case roster.Seat.Model != "":
		seat = model(roster.Seat) + ", " + warn(tier)
	case tier != "":
		seat = "no usable model, so " + warn(tier) + " at best"
	}
	if roster.Members.Model != "" {
		members = model(roster.Members)
	}
	return [][]string{{bold("Seat"), seat}, {bold("Members"), members}}
}

// candidates adds a row of figures for each model, with its reason underneath.
func (p *page) candidates(roster assembly.Roster) {
	rows := [][]string{{"MODEL", "PARAMS", "SIZE", "NEEDS", "RUNS ON", "READ/WRITE", "LINEAGES"}}
	for _, c := range roster.Candidates {
		row := []string{Line(c.Model), "-", "-", "-", c.Placement, "-", Line(selector.Titles(c.Lineages))}
		if c.Need > 0 {
			row[1], row[2], row[3] = fmt.Sprintf("%.1fB", float64(c.Parameters)/1e9), selector.Bytes(c.Size), selector.Bytes(c.Need)
			row[5] = c.Speed.String()
			if !c.Measured {
				row[5] = "~" + row[5]
			}
		}
		rows = append(rows, row)
	}
	figures := page{width: 1 << 16} // unwrapped, so that each row is one line
	figures.table(0, rows)
	lines := strings.Split(figures.String(), "\n")
	p.line(bold(lines[0]))
	for i, c := range roster.Candidates {
		p.line(lines[i+1])
		reason := faint
		if c.Model == roster.Seat.Model {
			reason = good
		}
		p.hang(2, "  ", reason(Line(c.Reason)))
		if c.Audition != nil && c.Audition.Passed {
			p.hang(2, "  ", faint("passed its audition: "+Line(c.Audition.Summary)))
		}
	}
	p.hang(0, "", faint(fmt.Sprintf("Memory is for a context of %d tokens. Speeds are tokens a second; ~ marks an estimate.", roster.Context)))
}

// Lineages lays out each name's lineages, with the evidence under it.
func Lineages(names []string, ancestries []selector.Ancestry, width int) string {
	p := page{width: width}
	for i, ancestry := range ancestries {
		p.hang(2, bold(Line(names[i]))+": ", Line(selector.Titles(ancestry.Lineages)))
		var rows [][]string
		for _, clue := range ancestry.Evidence {
			rows = append(rows, []string{faint(Line(clue.Source)), fmt.Sprintf("%q", Line(clue.Text)), Line(selector.Titles(clue.Lineages))})
		}
		p.table(2, rows)
		if len(rows) == 0 {
			p.hang(2, "  ", fmt.Sprintf(`To name it, add %q = ["its lineage"] under [lineages] in settings.`, names[i]))
		}
	}
	return p.String()
}

// DoctorCheck lays out one of the doctor's checks, with its fix underneath.
func DoctorCheck(name, status, detail, fix string, width int) string {
	style := map[string]func(string) string{"ok": good, "warning": warn, "failed": bad, "skipped": faint}[status]
	p := page{width: width}
	rows := [][]string{{style(fmt.Sprintf("%-7s", status)), fmt.Sprintf("%-8s", name), Clean(detail)}}
	if fix != "" {
		rows = append(rows, []string{"", bold("fix"), Clean(fix)})
	}
	p.table(0, rows)
	return p.String()
}
