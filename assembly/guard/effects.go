package guard

import (
	"slices"
	"strings"
)

// noteHarm lists the harm that lies in what a call is given, or in what went before it, and not in its own words.
func (r *reader) noteHarm(c call, args []string) {
	if programs().Senders.has(c.name) && strings.Contains(c.input+strings.Join(args, " "), secret) {
		r.note(secretSent)
	}
	c.parse(args, programs().Valued[c.name], false)
	switch {
	case c.name == "crontab" && r.replacesJobs(c):
		r.note(jobsReplaced)
	case c.is("git stash drop") && r.justStashed(c):
		r.note(stashDropped)
	}
}

// replacesJobs reports whether all of a new table is in the script's own text, so that the old one can be no part of it.
func (r *reader) replacesJobs(crontab call) bool {
	table := crontab.input
	if !readsInput(crontab.operands) {
		table = r.contents(crontab.operands[0])
	}
	return !crontab.has("-l", "-e", "-n", "-T", "-V", "-h", "--help") && !strings.Contains(table, markStart)
}

// justStashed reports whether the script itself made the newest stash, and has not brought it back.
func (r *reader) justStashed(drop call) bool {
	if len(drop.operands) > 2 && !(words{"0", "stash@{0}"}).has(drop.operands[2]) {
		return false
	}
	for _, c := range slices.Backward(r.calls) {
		if c.is("git stash") && !c.is("git stash list") && !c.is("git stash show") {
			return len(c.operands) == 1 || c.is("git stash push") || c.is("git stash save")
		}
	}
	return false
}

// printsSecret reports whether a call passes a key on, as it is or in another form.
func (r *reader) printsSecret(c call) bool {
	switch known := programs(); {
	case known.Archivers.has(c.name):
		return r.where.any("secrets", above, c.dir, c.operands)
	case c.name == "cat" || known.Filters.has(c.name):
		return strings.Contains(c.input, secret) || r.where.any("secrets", inside, c.dir, c.touched())
	}
	return false
}
