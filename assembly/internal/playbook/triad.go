package playbook

import "slices"

// FirstChoices is what the playbook proposes by itself: the preferred draft of each item.
func FirstChoices(agenda []Item) (proposals []Proposal) {
	for range agenda {
		proposals = WithNext(proposals, agenda)
	}
	return proposals
}

// WithNext adds the preferred draft of the first item of the agenda that has no package yet, if there is one.
func WithNext(proposals []Proposal, agenda []Item) []Proposal {
	for _, item := range agenda {
		if !slices.ContainsFunc(proposals, func(p Proposal) bool {
			return p.Signal.ID == item.Signal.ID && signalKey(p.Signal) == signalKey(item.Signal)
		}) {
			next := Proposal{Draft: item.Drafts[0], Signal: item.Signal}
			next.Number = len(proposals) + 1
			return append(proposals, next)
		}
	}
	return proposals
}
