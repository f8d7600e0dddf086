package term

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// Docket lists a run's cases by package, each with the seat's answer and the person's mark.
func Docket(r run.Run, docket run.Docket, width int) string {
	p := &page{width: width}
	p.line(bold(Line(r.Heading())) + faint(" · run "+r.ID))
	for _, list := range docket.Packages {
		p.line("")
		p.paragraph(0, bold(fmt.Sprint("Package ", list.Package)), "  ", Line(list.Title), bold)
		p.caseList(r, list)
	}
	all := docket.Cases()
	p.line("")
	if len(all) == 0 {
		p.line("There are no cases to mark.")
		return p.String()
	}
	if slices.ContainsFunc(all, func(c run.ListedCase) bool { return c.Belief != nil }) {
		p.hang(0, "", faint("The figure is the seat's belief in the case, from 0 to 1."))
	}
	p.line("  " + bold("dissonance cases "+r.ID+" --wrong N,... --right N,..."))
	p.line("  " + bold("dissonance cases "+r.ID+" --judge"))
	return p.String()
}

func (p *page) caseList(r run.Run, list run.CaseList) {
	if len(list.Cases) == 0 {
		p.line("  It has no cases of its own.")
		return
	}
	for _, signal := range list.Findings {
		p.paragraph(2, Line(signal.ID), ": ", Line(signal.Summary), nil)
		p.table(4, caseRows(slices.DeleteFunc(slices.Clone(list.Cases), func(c run.ListedCase) bool { return c.Signal != signal })))
	}
	if examined := r.Packages[list.Package-1].Examined(); examined != "" {
		p.paragraph(2, "Examined", ": ", Line(examined), nil)
	}
	for _, c := range list.Corrections {
		p.paragraph(2, toned(c.Tone(), "Your marks"), ": ", c.String(), nil)
	}
}

// caseRows leaves the seat's column out where it was asked about none of the cases.
func caseRows(cases []run.ListedCase) [][]string {
	const longest = 200
	rows := [][]string{{faint("N"), faint("SEAT"), faint("YOU"), faint("WHERE"), faint("CASE")}}
	for _, c := range cases {
		seat := cmp.Or(c.Answer(), "-")
		if c.Doubted {
			seat = warn(seat)
		}
		mark := map[telemetry.Called]string{telemetry.Right: good("right"), telemetry.Wrong: bad("wrong"), telemetry.Unmarked: "-"}[c.Mark]
		rows = append(rows, []string{fmt.Sprint(c.Number), seat, mark, Line(c.Label()), cmp.Or(Line(telemetry.Excerpt(c.Shown(), longest)), faint("(no words)"))})
	}
	if !slices.ContainsFunc(cases, func(c run.ListedCase) bool { return c.Belief != nil }) {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 1, 2)
		}
	}
	return rows
}

// CaseToJudge shows a case among its steps, or with its event, and what it is to be judged by. More cases follow it.
func CaseToJudge(c run.ListedCase, more int, scene telemetry.Scene, event *telemetry.Event, width int) string {
	const longest = 600
	p := &page{width: width}
	p.line("\n" + bold(fmt.Sprint("Case ", c.Number)) + faint(fmt.Sprintf(" · %s · %s · %d more", c.Time.Format(minute), Line(c.Label()), more)))
	p.paragraph(2, Line(c.Finding), ": ", Line(c.Signal.Summary), nil)
	switch {
	case len(scene.Steps) > 0:
		p.table(2, cleanRows(sceneRows(scene)))
	case event != nil:
		p.paragraph(4, "", "", Line(eventText(*event)), nil)
		if len(event.Files) > 0 {
			p.paragraph(4, "", "", Line(telemetry.Excerpt(strings.Join(event.Files, ", "), longest)), faint)
		}
	}
	if c.Quote != "" {
		p.paragraph(2, "The case", ": ", Line(telemetry.Excerpt(c.Shown(), longest)), bold)
	}
	if c.Signal.Question != "" {
		p.paragraph(2, "It is right if the answer is yes", ": ", Line(c.Signal.Question), nil)
	}
	return p.String()
}

// Choose asks until the answer is one of some words, or the start of one. The end of the input stands for the last.
func (s *Screen) Choose(ctx context.Context, question string, words ...string) (string, error) {
	offers := make([]string, len(words))
	for i, word := range words {
		offers[i] = "[" + word[:1] + "]" + word[1:]
	}
	for {
		_, _ = fmt.Fprint(s.file, Clean(question), " ", strings.Join(offers, ", "), "? ")
		lines := make(chan string, 1) // an interrupt does not end the read
		go func() {
			line, err := bufio.NewReader(os.Stdin).ReadString('\n')
			if err != nil {
				line = words[len(words)-1]
			}
			lines <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case line := <-lines:
			if i := slices.IndexFunc(words, func(word string) bool { return line != "" && strings.HasPrefix(word, line) }); i >= 0 {
				return words[i], nil
			}
		}
	}
}

func (p *page) agreements(all []run.Agreement) {
	if len(all) == 0 {
		p.hang(0, "", "You have marked no case on which a seat's answer counted; `dissonance cases` lists them.")
		return
	}
	rows := [][]string{{faint("SEAT"), faint("WRONG CASES THAT IT DOUBTED"), faint("RIGHT CASES THAT IT KEPT")}}
	for _, a := range all {
		rows = append(rows, []string{Line(a.Model), a.OfWrong(), a.OfRight()})
	}
	p.table(0, rows)
}
