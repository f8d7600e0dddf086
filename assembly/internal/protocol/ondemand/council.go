package ondemand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/selector"
)

// council has seats of several lineages answer a question alone, cross-examine, and take a final position.
func council() Definition {
	return Definition{Name: run.Council, Run: runCouncil, Roles: func(m Motion) (roles []Role, err error) {
		cast, err := castCouncil(m)
		for _, seat := range cast {
			roles = append(roles, Role{Name: seat.Name, Part: Spread})
		}
		return roles, err
	}}
}

// A voice is one seat and what it has said. Once it is absent it is asked nothing more.
type voice struct {
	Name, Duty, Against string
	Seat                run.Seat
	Absent              string

	Position, Reasoning, Grade string
	Doubts, Challenge          string
	Backs, Statement           string
	Confidence, Believability  float64
}

func runCouncil(ctx context.Context, d *Deliberation) error {
	cast, err := castCouncil(d.Motion)
	var voices []voice
	for _, seat := range cast {
		voices = append(voices, voice{Name: seat.Name, Duty: seat.Duty, Against: seat.Against})
	}
	if err == nil {
		voices, err = round(ctx, d, "answers", voices, func(ctx context.Context, v *voice, p prompt) error { return answerAlone(ctx, d, v, p) })
	}
	if err != nil {
		return err
	}
	floor := newFloor(d, voices)
	if voices, err = round(ctx, d, "cross-examination", voices, floor.crossExamine); err != nil {
		return err
	}
	floor.hear(voices)
	if voices, err = round(ctx, d, "final positions", voices, floor.conclude); err != nil {
		return err
	}
	floor.writeMemo(voices)
	return nil
}

// round has each present seat speak once. Remote seats speak at the same time, and local ones
// model by model. A seat that errors becomes absent; the round fails unless most are left.
func round(ctx context.Context, d *Deliberation, step string, before []voice, speak func(context.Context, *voice, prompt) error) ([]voice, error) {
	return protocol.Step(ctx, d.Clerk, step, func() ([]voice, error) {
		voices := slices.Clone(before)
		var group errgroup.Group
		for _, queue := range queues(d, voices) {
			group.Go(func() error {
				_, err := protocol.Each(ctx, d.player(queue[0].Name), len(queue), func(ctx context.Context, i int) (bool, error) {
					v := queue[i]
					spoken := *v
					err := speak(ctx, &spoken, prompt{role: v.Name, system: "council", name: step, sheet: sheet{
						Document: d.Text, Context: d.Context, Duty: strings.TrimSpace(v.Duty + " " + v.Against),
					}})
					if f, failed := protocol.AsFailure(err); failed {
						v.Absent = f.Error()
						return false, nil
					}
					*v = spoken
					return true, err
				})
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		_, err := protocol.CountBallots(ballotsOf(voices, ""), "the "+step)
		return voices, err
	})
}

// queues groups the present seats: one queue for each remote model, and one for all
// local ones, which starts with the model that spoke last and so is still loaded.
func queues(d *Deliberation, voices []voice) map[string][]*voice {
	grouped, last := map[string][]*voice{}, ""
	for i, v := range voices {
		if player := d.player(v.Name); v.Absent == "" && player.Digest == "" { // only Ollama's models have a digest
			grouped[player.Model] = append(grouped[player.Model], &voices[i])
		} else if v.Absent == "" {
			grouped[""] = append(grouped[""], &voices[i])
		}
	}
	for _, call := range d.Calls() {
		if call.Digest != "" {
			last = call.Model
		}
	}
	order := func(v *voice) string { return strings.TrimPrefix(d.player(v.Name).Model, last) }
	slices.SortStableFunc(grouped[""], func(a, b *voice) int { return cmp.Compare(order(a), order(b)) })
	return grouped
}

// isOpen reports whether the last question in a text asks how, what, which and the like.
func isOpen(text string) bool {
	if end := strings.LastIndexByte(text, '?'); end >= 0 {
		text = text[:end]
	}
	open, _ := regexp.MatchString(`(?i)(^|[.!?:]\s|\n)\s*(how|what|which|who|when|where|why)\b([^.!?:,\n]|\.\S)*$`, text) // the pattern is valid
	return open
}

func answerAlone(ctx context.Context, d *Deliberation, v *voice, p prompt) error {
	type grade string
	type reply struct {
		Reasoning protocol.Passage `json:"reasoning"`
		Position  protocol.Stance  `json:"position"`
		Grade     grade            `json:"grade"`
	}
	player := d.player(v.Name)
	p.tokens, p.choices = 200, []protocol.Choice{protocol.OneOf[grade]("UNVERIFIED", "LIKELY", "CONFIRMED")}
	p.sheet.Open = isOpen(d.Text)
	got, err := put(ctx, d, player, p, func(got reply) error {
		if word := strings.ToLower(strings.Trim(string(got.Position), ".!")); p.sheet.Open && (word == "yes" || word == "no") {
			return errors.New("yes or no does not answer this question")
		}
		return nil
	})
	v.Position, v.Reasoning, v.Grade = string(got.Position), string(got.Reasoning), string(got.Grade)
	v.Seat = run.Seat{Model: player.Model, Digest: player.Digest, Tier: player.Tier, Lineages: player.Lineages}
	v.Believability = d.Believability(v.Name, d.Domain)
	return err
}

type position string

// A floor is the answers as all seats see them: lettered in a shuffled order, with no names.
type floor struct {
	d       *Deliberation
	names   []string
	letters []position
	holders []voice
	text    string
}

func newFloor(d *Deliberation, voices []voice) *floor {
	f := &floor{d: d}
	for _, v := range voices {
		f.names = append(f.names, v.Name, fmt.Sprintf("%.1s%s", v.Name, string([]rune(strings.ToLower(v.Name))[1:])), d.player(v.Name).Model)
	}
	for _, i := range d.Shuffled("floor", len(voices)) {
		v := voices[i]
		if v.Absent != "" {
			continue
		}
		at := slices.IndexFunc(f.holders, func(o voice) bool { return gist(d.Text, o.Position) == gist(d.Text, v.Position) })
		if at < 0 { // one answer in two wordings is one position, so that they do not split its weight
			at, f.letters, f.holders = len(f.holders), append(f.letters, position(rune('A'+len(f.letters)))), append(f.holders, v)
		}
		f.say("%s. %s %s", f.letters[at], v.Position, v.Reasoning)
	}
	return f
}

// gist reduces an answer to what tells it from others: the yes or no that it
// starts with, or else its words in order, less those that carry no meaning.
func gist(question, answer string) string {
	words := wordsOf(answer)
	if regexp.MustCompile(`(?i)^(yes|no)([,.:;!]|$)`).MatchString(answer) && !slices.Contains(wordsOf(question), "or") {
		return words[0]
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains([]string{"the", "an", "this", "that", "we", "you", "i", "it", "is", "be", "should", "would", "think"}, word)
	}), " ")
}

func (f *floor) say(format string, args ...any) {
	f.text = strings.TrimSpace(f.text + "\n" + withoutNames(fmt.Sprintf(format, args...), f.names, "a seat"))
}

func (f *floor) crossExamine(ctx context.Context, v *voice, p prompt) error {
	type reply struct {
		Weakest   position          `json:"weakest"`
		Challenge protocol.Sentence `json:"challenge"`
	}
	p.sheet.Record, p.tokens, p.choices = f.text, 100, []protocol.Choice{protocol.OneOf(f.letters...)}
	got, err := put[reply](ctx, f.d, f.d.player(v.Name), p, nil)
	v.Doubts, v.Challenge = string(got.Weakest), string(got.Challenge)
	return err
}

func (f *floor) hear(voices []voice) {
	for _, i := range f.d.Shuffled("challenges", len(voices)) {
		if v := voices[i]; v.Challenge != "" {
			f.say("Against %s: %s", v.Doubts, v.Challenge)
		}
	}
}

func (f *floor) conclude(ctx context.Context, v *voice, p prompt) error {
	type reply struct {
		Backs      position            `json:"backs"`
		Statement  protocol.Sentence   `json:"statement"`
		Confidence protocol.Confidence `json:"confidence"`
	}
	p.sheet.Record, p.tokens, p.choices = f.text, 110, []protocol.Choice{protocol.OneOf(f.letters...), protocol.Confidences()}
	got, err := put[reply](ctx, f.d, f.d.player(v.Name), p, nil)
	v.Backs, v.Statement, v.Confidence = string(got.Backs), string(got.Statement), got.Confidence.Value()
	return err
}

// ballotsOf reads the voices as votes for and against one position.
func ballotsOf(voices []voice, on position) (ballots []protocol.Ballot) {
	for _, v := range voices {
		b := protocol.Ballot{Vote: run.Vote{Member: v.Name, Choice: run.Drop, Confidence: v.Confidence, Believability: v.Believability, Reason: v.Statement}}
		if v.Absent != "" {
			b.Absence = &run.Absence{Name: v.Name, Reason: v.Absent}
		} else if v.Backs == string(on) {
			b.Vote.Choice = run.Adopt
		}
		ballots = append(ballots, b)
	}
	return ballots
}

// writeMemo makes a package of the heaviest position. A tie makes a contested one of each that shares that weight.
func (f *floor) writeMemo(voices []voice) {
	tallies := make([]run.Tally, len(f.letters))
	positions, most := run.Section{Title: "Positions"}, 0.0
	for i, letter := range f.letters {
		tallies[i], _ = protocol.CountBallots(ballotsOf(voices, letter), "") // the last round has checked the quorum
		tallies[i].Outcome, most = run.Adopt, max(most, tallies[i].Adopt)
		positions.Remarks = append(positions.Remarks, run.Remark{By: string(letter), Ruling: fmt.Sprintf("weight %.2f", tallies[i].Adopt), Text: f.holders[i].Position})
	}
	var packages []run.Package
	var heaviest []string
	for i, holder := range f.holders {
		if tallies[i].Adopt == most {
			packages = append(packages, run.Package{
				Number: len(packages) + 1, Title: holder.Position, Change: holder.Position + " " + holder.Reasoning, Facts: []string{},
				Domain: f.d.Domain, Disposition: run.Contested, Vote: &tallies[i], Minority: tallies[i].StrongestLoser(),
			})
			heaviest = append(heaviest, fmt.Sprintf("%s (package %d)", f.letters[i], len(packages)))
		}
	}
	if len(packages) == 1 {
		packages[0].Disposition = run.Adopt
	} else {
		f.d.Note(fmt.Sprintf("Positions %s weigh the same, so the choice is yours.", english.OxfordWordSeries(heaviest, "and")))
	}
	f.d.Result.Packages, f.d.Review.Sections = packages, append([]run.Section{positions}, sectionsOf(voices)...)

	// The council is as independent as the most foreign seat that had a say in the end.
	seat := run.Seat{Tier: selector.RulesOnly}
	for _, v := range voices {
		if v.Absent == "" && !seat.Tier.AtLeast(v.Seat.Tier) {
			seat = v.Seat
		}
	}
	seat.Avoided = f.d.Result.Seat.Avoided
	f.d.Result.Seat = seat
}

func sectionsOf(voices []voice) []run.Section {
	sections := []run.Section{{Title: "Absent"}, {Title: "Final positions"}, {Title: "Cross-examination"}, {Title: "First answers"}, {Title: "Cast against"}}
	for _, v := range voices {
		for i, remark := range []run.Remark{
			{Text: v.Absent},
			{Ruling: fmt.Sprintf("%s, confidence %.1f × believability %.3f", v.Backs, v.Confidence, v.Believability), Text: v.Statement},
			{Ruling: "against " + v.Doubts, Text: v.Challenge},
			{Ruling: v.Grade, Text: strings.TrimSpace(v.Position + " " + v.Reasoning)},
			{Text: v.Against},
		} {
			remark.By = v.Name
			if remark.Text != "" {
				sections[i].Remarks = append(sections[i].Remarks, remark)
			}
		}
	}
	return slices.DeleteFunc(sections, func(s run.Section) bool { return len(s.Remarks) == 0 })
}
