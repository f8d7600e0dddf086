package run

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

func (e *Evaluation) add(d *Document) {
	if a := e.Audition; a != nil && a.Passed {
		d.add(Line, Good, "Passed", a.Summary+".")
	} else if a != nil {
		d.add(Line, Bad, "Failed", a.Summary+". It takes the seat only where no other model can, and its answers then count for nothing. The same command with --forget sets that aside.")
	}
	d.line("Machine", e.Machine)
	if e.Cases != nil {
		e.Cases.add(d)
	}
	if len(e.Trials) == 0 {
		return
	}
	d.line("", "Figures are percentages, with 95% intervals. The score is flaws found less false alarms: guessing, or objecting to everything, scores 0.")
	if !e.HeldOut {
		d.line("Note", "the seat's prompts were tuned on this seed's scenarios. Seeds from 1000 up are held out.")
	}
	for _, trial := range e.Trials {
		trial.add(d)
	}
}

func (t Trial) add(d *Document) {
	about := map[string]string{
		"packages": "synthetic packages", "traces": "traces from BIG-Bench Mistake", "answers": "of the members' own answers",
		"documents": "synthetic plans", "questions": "synthetic questions",
	}[t.Set]
	cast := t.Seat + " in the seat"
	if t.Members != "" {
		cast += ", " + t.Members + " as members"
	}
	d.add(Heading, Plain, "", fmt.Sprintf("%d %s · %s", t.Items, about, cast))
	for _, contrast := range t.Contrasts {
		if slices.Contains([]string{"self-critique", "best of N", "seat alone", "seat, majority of N"}, contrast.Against) {
			d.line("Result", contrast.conclusion())
		}
	}
	if b := t.Baseline; b != nil {
		d.line("Baseline", fmt.Sprintf("always answering %q is exactly right on %s.", b.Answer, b.Right.text("%d")))
	}
	if same := t.SameMistake; same != nil {
		d.line("Same mistake", fmt.Sprintf("%s of the %s that both models got wrong.", same.text("%d"), count(same.Of, "item")))
	}
	for _, what := range t.NotMeasured {
		d.add(Line, Caution, "Not measured", what+".")
	}
	rates := [][]string{{"Arm", "Found", "False alarms", "Score", "Exactly right", "Failed", "Tokens in/out"}}
	decisions := [][]string{{"Decisions after", "Right", "Turned right", "Turned wrong", "Items"}}
	for _, a := range t.Arms {
		rates = append(rates, slices.Concat([]string{a.Name}, a.cells("%d"), []string{strconv.Itoa(a.Failed), fmt.Sprintf("%d/%d", a.PromptTokens, a.OutputTokens)}))
		if a.Decided != nil {
			decisions = append(decisions, []string{a.Name, a.Decided.text("%d"), a.TurnedRight.text("%d"), a.TurnedWrong.text("%d"), strconv.Itoa(a.Decided.Of)})
		}
	}
	d.table(rates)
	t.addContrasts(d)
	d.table(decisions)
	for _, judgement := range t.Judgements {
		judgement.add(d)
	}
}

func (t Trial) addContrasts(d *Document) {
	rows := [][]string{{"", "Found", "False alarms", "Score", "Exactly right"}}
	for _, c := range t.Contrasts {
		rows[0][0], rows = c.Arm+" less", append(rows, append([]string{c.Against}, c.cells("%+d")...))
	}
	d.table(rows)
}

func (j Judgement) add(d *Document) {
	rows := [][]string{{fmt.Sprintf("%s (%d words) over %s (%d)", j.Arm, j.Words, j.Against, j.WordsAgainst), "Preferred by " + j.Judge}}
	for _, c := range j.Criteria {
		rows = append(rows, []string{c.Criterion, c.Preferred.text("%d")})
	}
	d.table(rows)
}

// conclusion claims a difference only where its interval leaves out zero.
func (c Contrast) conclusion() string {
	figure, name := c.Score, "score"
	if c.Found == nil && c.FalseAlarms == nil {
		figure, name = c.Right, "share of right answers"
	}
	switch {
	case figure == nil:
		return fmt.Sprintf("%s and %s cannot be compared, as they did not both answer flawed and sound items.", c.Arm, c.Against)
	case figure.Low > 0:
		return fmt.Sprintf("%s does better than %s: its %s differs by %s points.", c.Arm, c.Against, name, figure.text("%+d"))
	case figure.High < 0:
		return fmt.Sprintf("%s does worse than %s: its %s differs by %s points.", c.Arm, c.Against, name, figure.text("%+d"))
	}
	return fmt.Sprintf("no clear difference between %s and %s: its %s differs by %s points.", c.Arm, c.Against, name, figure.text("%+d"))
}

func (r Rates) cells(format string) []string {
	return []string{r.Found.text(format), r.FalseAlarms.text(format), r.Score.text(format), r.Right.text(format)}
}

const noFigure = "·"

func (e *Estimate) text(format string) string {
	if e == nil {
		return noFigure
	}
	percent := func(share float64) int { return int(math.Round(100 * share)) }
	return fmt.Sprintf(format+" (%d, %d)", percent(e.Value), percent(e.Low), percent(e.High))
}

// table adds rows under their heads, without the columns that hold no figure. With no rows it adds nothing.
func (d *Document) table(rows [][]string) {
	if len(rows) < 2 {
		return
	}
	for column := len(rows[0]) - 1; column > 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != noFigure }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	*d = append(*d, Block{Kind: Table, Rows: rows})
}
