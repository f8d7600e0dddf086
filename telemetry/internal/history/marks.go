package history

// A CaseKey names one case of one finding: by the finding's kind and subject, and the case's commit, step or event.
type CaseKey struct{ Kind, Subject, ID string }

// Marks are the cases that a person has called right, which are true, or wrong, which are false.
type Marks map[CaseKey]bool

// Wrong reports whether a person has called the case wrong.
func (m Marks) Wrong(key CaseKey) bool {
	right, marked := m[key]
	return marked && !right
}
