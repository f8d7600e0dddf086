package remark

import (
	_ "embed"
	"slices"
	"sync"
)

var (
	//go:embed data/wishes.tsv
	wishesTable string
	//go:embed data/manners.tsv
	mannersTable string

	wishes  = sync.OnceValue(func() wordings { return readWordings(wishesTable) })
	manners = sync.OnceValue(func() wordings { return readWordings(mannersTable) })
)

// ownWords is how much of a message is searched for a wish, in bytes.
const ownWords = 500

// Wishes gives the common wishes that a message makes, by their names in data/wishes.tsv.
func (m Message) Wishes() []Remark { return wishes().in(m.opening(ownWords)) }

// Reminds reports whether a message says that something was left out, or is always to be done.
func (m Message) Reminds() bool { return m.manner("reminder") != "" }

// OwnsAChange reports whether the person says that they changed the code themselves.
func (m Message) OwnsAChange() bool { return m.manner("own-change") != "" }

// AsksForMain gives the sentence that asks for a commit straight to the default branch, if one does.
func (m Message) AsksForMain() string { return m.manner("on-main") }

func (m Message) manner(name string) string {
	for _, s := range m.opening(ownWords) {
		if slices.ContainsFunc(manners(), func(w wording) bool { return w.name == name && w.says(s.lower) }) {
			return s.Text
		}
	}
	return ""
}
