package web

import "net/url"

// A section is one of the links at the top of every page.
type section struct {
	Name, Link string
	Current    bool
}

// Sections are the top links. Each keeps the page's project, and its window where it has a use for one.
func (f frame) Sections() (sections []section) {
	for _, s := range []struct {
		name, path string
		windowed   bool
	}{
		{"Inbox", "/", false}, {"Retrospective", "/retrospective", true}, {"Rules", "/rules", true},
		{"Ledger", "/ledger", false}, {"Seating", "/seating", true}, {"History", "/history", false},
	} {
		query := url.Values{}
		keep := func(name, value string) {
			if value != "" {
				query.Set(name, value)
			}
		}
		keep("project", f.Root)
		if s.windowed {
			keep("until", f.asked.Until)
			keep("window", f.asked.Window)
		}
		link := url.URL{Path: s.path, RawQuery: query.Encode()}
		sections = append(sections, section{s.name, link.String(), s.path == f.Section})
	}
	return sections
}
