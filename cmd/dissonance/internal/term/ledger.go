package term

import (
	"fmt"
	"strings"

	"dissonance/assembly/run"
)

// Ledger lists the ratified packages with their outcomes, then the members' standings and the seat's record.
func Ledger(ledger run.Ledger, width int) string {
	p := &page{width: width}
	p.outcomes(ledger.Outcomes)
	p.line("\n" + bold("Believability"))
	p.standings(ledger.Standings)
	p.line("\n" + bold("The seat's record"))
	p.seatRecord(ledger.Seat)
	p.line("\n" + bold("The seat and your marks"))
	p.agreements(ledger.Seat.Agreement)
	return p.String()
}

func (p *page) outcomes(entries []run.Entry) {
	if len(entries) == 0 {
		p.line("Nothing has been ratified yet.")
		return
	}
	for i, e := range entries {
		if i == 0 || e.Run != entries[i-1].Run {
			p.line(bold(Line(e.Project)+" · "+e.Proposed.Format("2006-01-02")) + faint(" · run "+e.Run))
		}
		const indent = 13
		p.hang(indent, fmt.Sprintf("  %d %s  ", e.Package, toned(e.Result.Tone(), fmt.Sprintf("%-7s", e.Result))), Line(e.Title))
		p.paragraph(indent, "", "", Line(e.Why), nil)
		if e.Reading != nil {
			p.paragraph(indent, e.Reading.Sparkline(), "  ", Line(e.Figures()), nil)
		}
		if e.Adherence != nil {
			p.paragraph(indent, "", "", e.Kept(), nil)
		}
	}
	if run.News(entries).Measured() {
		p.hang(0, "", faint("Each column is a window, and │ is the change. "+run.NotProof))
	}
}

func (p *page) standings(standings []run.Standing) {
	if len(standings) == 0 {
		p.hang(0, "", "No vote has an outcome yet, so every member's believability is 0.500.")
		return
	}
	rows := [][]string{{faint("DOMAIN"), faint("MEMBER"), faint("WINS"), faint("OUTCOMES"), faint("BELIEVABILITY")}}
	for _, s := range standings {
		rows = append(rows, []string{Line(s.Domain), Line(s.Member), fmt.Sprintf("%.2f", s.Wins), fmt.Sprintf("%.2f", s.Outcomes), fmt.Sprintf("%.3f", s.Believability)})
	}
	p.table(0, rows)
}

func (p *page) seatRecord(record run.SeatRecord) {
	rows := [][]string{{faint("TIER"), faint("RUNS"), faint("VOTED"), faint("CHANGED"), faint("IN"), faint("ENDORSED"), faint("RATIFIED PACKAGES")}}
	cells := func(what string, i run.Influence) []string {
		return []string{what, fmt.Sprint(i.Runs), fmt.Sprint(i.Endorsed), i.Results()}
	}
	for _, t := range record.Tiers {
		lead := []string{string(t.Tier), fmt.Sprint(t.Runs), fmt.Sprint(t.Voted)}
		if t.Voted == 0 {
			rows = append(rows, append(lead, "-", "-", "-", "not measured"))
			continue
		}
		rows = append(rows, append(lead, cells("a vote", t.Turned)...), append([]string{"", "", ""}, cells("only a text", t.Amended)...))
	}
	if len(record.Tiers) > 0 {
		p.table(0, rows)
	}
	kill := record.Kill
	p.paragraph(0, "Kill criterion: "+bold(toned(kill.Status.Tone(), string(kill.Status))), ". ", kill.String(), nil)
}

// opening puts what became of earlier decisions under the first line of a text.
func opening(text, news, gap string) string {
	if news == "" {
		return text
	}
	title, rest, _ := strings.Cut(text, "\n")
	return title + "\n" + gap + news + "\n" + strings.TrimPrefix(rest, gap)
}

// RetroWithNews opens a [Retro] or a [RetroMarkdown] with what became of earlier decisions.
func RetroWithNews(retro string, news run.News, markdown bool, width int) string {
	if markdown {
		return opening(retro, news.Report().Markdown(), "\n")
	}
	return opening(retro, Document(news.Report(), width), "")
}
