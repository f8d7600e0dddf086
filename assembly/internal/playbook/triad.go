package playbook

import "slices"

// Beside returns the item less the drafts that are another proposal's rule with a different name filled in.
func (item Item) Beside(proposals []Proposal) Item {
	item.Drafts = slices.DeleteFunc(slices.Clone(item.Drafts), func(draft Draft) bool {
		_, name := splitRemedy(draft.Remedy)
		return !draft.Particular && slices.ContainsFunc(proposals, func(p Proposal) bool {
			_, other := splitRemedy(p.Remedy)
			return p.Domain == draft.Domain && other == name
		})
	})
	return item
}

// FirstChoices is what the playbook proposes by itself: for each item, the preferred draft that repeats no earlier one.
func FirstChoices(agenda []Item) (proposals []Proposal) {
	for _, item := range agenda {
		if drafts := item.Beside(proposals).Drafts; len(drafts) > 0 {
			p := Proposal{Draft: drafts[0], Signal: item.Signal}
			p.Number = len(proposals) + 1
			proposals = append(proposals, p)
		}
	}
	return proposals
}

// WithNext adds the playbook's choice for the first item of the agenda that has no package yet, if there is one.
func WithNext(proposals []Proposal, agenda []Item) []Proposal {
	for _, item := range agenda {
		taken := slices.ContainsFunc(proposals, func(p Proposal) bool { return p.Signal.ID == item.Signal.ID })
		if drafts := item.Beside(proposals).Drafts; !taken && len(drafts) > 0 {
			next := Proposal{Draft: drafts[0], Signal: item.Signal}
			next.Number = len(proposals) + 1
			return append(proposals, next)
		}
	}
	return proposals
}
