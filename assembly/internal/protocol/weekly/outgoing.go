package weekly

import (
	"errors"
	"slices"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

// Outgoing renders, for each role whose model is off this machine, the prompts that hold anything from the project.
func Outgoing(frozen Frozen, cast Cast) ([]run.Outgoing, error) {
	a := newAssembly(nil, frozen, cast)
	all := []run.Outgoing{}
	var failure error
	add := func(role string, player protocol.Player, texts []func(int) (string, string, error)) {
		out := run.Outgoing{Role: role + ", played by " + player.Model, To: player.Remote}
		for _, text := range texts {
			system, prompt, err := text(0)
			out.System, out.Prompts, failure = system, append(out.Prompts, prompt), errors.Join(failure, err)
		}
		all = append(all, out)
	}
	if members := cast.Members; members != nil && members.Remote != "" {
		var texts []func(int) (string, string, error)
		for _, m := range slices.DeleteFunc(a.roster(), func(m member) bool { return m.Name == strategist }) {
			texts = append(texts, a.toMembers("reflection", a.reading(m)))
		}
		for _, item := range a.before() {
			_, listing := letter(item.Drafts)
			texts = append(texts, a.toMembers("triad", view{Signal: item.Signal, Drafts: listing}))
		}
		if excerpts := a.unexplainedFor(*members); len(excerpts) > 0 {
			texts = append(texts, a.toMembers("discovery", listCases(excerpts)))
		}
		add("the members", *members, texts)
	}
	for i, seat := range cast.Seats {
		if seat.Remote == "" {
			continue
		}
		var texts []func(int) (string, string, error)
		for _, p := range playbook.FirstChoices(a.before()) {
			texts = append(append(texts, narrowQuestions(seat, p)...), a.toSeat(seat, p, "objection", view{}))
		}
		add(map[bool]string{true: "the seat", false: "the seat, only if those before it fail"}[i == 0], seat, texts)
	}
	return all, failure
}

// narrowQuestions are all that the seat may be asked about a package's cases, decoys and stops.
func narrowQuestions(seat protocol.Player, p playbook.Proposal) (texts []func(int) (string, string, error)) {
	add := func(prompt string, e excerpt) {
		texts = append(texts, func(int) (string, string, error) { return e.render(prompt) })
	}
	for _, exhibit := range shownTo(seat, p.Exhibits) {
		for _, quote := range slices.Concat(excerptsOf(p.Cases, exhibit), exhibit.Decoys) {
			add("case", excerpt{exhibit.Question, quote})
		}
	}
	for _, stop := range stopsShownTo(seat, p) {
		add("stop", excerpt{run.Spell(p.Checks), stopText(stop)})
	}
	return texts
}
