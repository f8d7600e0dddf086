package protocol

import (
	"errors"
	"slices"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/run"
)

// Outgoing renders, for each role whose model is off this machine, the prompts that hold anything from the project.
func Outgoing(frozen Frozen, cast Cast) ([]run.Outgoing, error) {
	a := &assembly{brief: brief{frozen.Evidence, frozen.Agenda}, cast: cast}
	all := []run.Outgoing{}
	var failure error
	add := func(role string, player Player, texts []func(int) (string, string, error)) {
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
			texts = append(texts, a.toMembers("reflection", view{Member: m}))
		}
		for _, item := range a.before() {
			_, listing := letter(a.draftsOf(item))
			texts = append(texts, a.toMembers("triad", view{Signal: item.Signal, Drafts: listing}))
		}
		add("the members", *members, texts)
	}
	for i, seat := range cast.Seats {
		if seat.Remote == "" {
			continue
		}
		var texts []func(int) (string, string, error)
		for _, p := range playbook.FirstChoices(a.before()) {
			texts = append(texts, a.toSeat(seat, p, "objection", view{}))
		}
		add(map[bool]string{true: "the seat", false: "the seat, only if those before it fail"}[i == 0], seat, texts)
	}
	return all, failure
}
