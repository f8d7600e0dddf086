package run

import "time"

// A Summary is a run as a list shows it.
type Summary struct {
	ID       string    `json:"id"`
	Protocol Protocol  `json:"protocol"`
	Project  string    `json:"project"`
	Status   Status    `json:"status"`
	Created  time.Time `json:"created"`
	// Due is when a scheduled run was due.
	Due     time.Time `json:"due,omitzero"`
	Subject string    `json:"subject"`
	Hash    string    `json:"hash"`
	Seat    Seat      `json:"seat"`
	Members Members   `json:"members"`
	Usage   Usage     `json:"usage"`
	// Titles are those of its packages.
	Titles []string `json:"titles,omitempty"`
}

// Summary leaves out the run's text and evidence.
func (r Run) Summary() Summary {
	s := Summary{
		ID: r.ID, Protocol: r.Protocol, Project: r.Project, Status: r.Status, Created: r.Created, Due: r.Due, Subject: r.Subject(),
		Hash: r.Hash, Seat: r.Seat, Members: r.Members, Usage: r.Usage,
	}
	s.Seat.Candidates = nil
	for _, p := range r.Packages {
		s.Titles = append(s.Titles, Mark(p.Title, p.Unsupported))
	}
	return s
}
