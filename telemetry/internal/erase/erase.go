// Package erase takes out of text what a person said to forget, and what newer rules of redaction find.
//
// It is pure. What is forgotten is known only by salted digests, so the list of it gives nothing back.
package erase

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/redact"
)

// Marker stands where forgotten text was.
const Marker = "[forgotten]"

// An Entry stands for one forgotten thing. Only Digest is set for the id of a conversation, step or event.
type Entry struct {
	Digest [sha256.Size]byte
	// Length is how many bytes of a string the digest covers, Hint is part of their rolling hash, and Whole is the string's length.
	Length, Whole int
	Hint          uint16
}

// An Eraser has a list of what is forgotten.
type Eraser struct {
	// Redacts is set where text may have been stored under other rules of redaction.
	Redacts bool

	salt    []byte
	ids     map[[sha256.Size]byte]bool
	strings []Entry
}

// New returns an eraser with an empty list.
func New(salt []byte) *Eraser { return &Eraser{salt: salt, ids: map[[sha256.Size]byte]bool{}} }

// Add lengthens the list.
func (e *Eraser) Add(entries ...Entry) {
	for _, entry := range entries {
		if entry.Length == 0 {
			e.ids[entry.Digest] = true
		} else {
			e.strings = append(e.strings, entry)
		}
	}
}

// Idle reports whether the eraser would change nothing.
func (e *Eraser) Idle() bool { return !e.Redacts && len(e.ids)+len(e.strings) == 0 }

// HasIDs reports whether a conversation has been forgotten.
func (e *Eraser) HasIDs() bool { return len(e.ids) > 0 }

// ID is the entry for the id of a conversation, step or event.
func (e *Eraser) ID(id string) Entry { return Entry{Digest: e.digest("id", []byte(id))} }

// Forgot reports whether an id is on the list.
func (e *Eraser) Forgot(id string) bool { return id != "" && len(e.ids) > 0 && e.ids[e.ID(id).Digest] }

func (e *Eraser) digest(sort string, text []byte) [sha256.Size]byte {
	return sha256.Sum256(slices.Concat(e.salt, []byte(sort), text))
}

// Text replaces the forgotten strings in text.
func (e *Eraser) Text(text string) string {
	if e.Redacts {
		text = redact.Text(text)
	}
	if len(e.strings) == 0 || len(text) < ShortestString {
		return text
	}
	return strike(text, e.find(fold(text, nil)))
}

// Key replaces an id that holds a forgotten string with a digest, which keeps it apart from other ids.
func (e *Eraser) Key(id string) string {
	if e.Text(id) == id {
		return id
	}
	sum := e.digest("key", []byte(id))
	return hex.EncodeToString(sum[:12])
}

// Conversation returns what may be kept of c, and how many of its steps went or changed.
func (e *Eraser) Conversation(c conversation.Conversation) (kept conversation.Conversation, changed int) {
	kept = conversation.Conversation{ID: e.Key(c.ID), Source: c.Source}
	if e.Forgot(c.ID) {
		return kept, len(c.Steps)
	}
	for _, step := range c.Steps {
		if e.Forgot(step.ID) {
			changed++
			continue
		}
		clean := step
		clean.ID = e.Key(step.ID)
		for _, text := range [...]*string{&clean.Text, &clean.Failure, &clean.Path, &clean.Dir, &clean.Branch, &clean.Tool, &clean.Subagent} {
			*text = e.Text(*text)
		}
		kept.Steps = append(kept.Steps, clean)
		if clean != step || kept.ID != c.ID {
			changed++
		}
	}
	return kept, changed
}
