package ingest

import (
	"fmt"

	"dissonance/telemetry"
)

// A tail is a table's last row where no line end follows it. It may be whole, or still being written,
// and nothing in it says which. So its event is stored, and taken back if the row turns out to go on.
type tail struct {
	line, length int
	digest       string // of its text
	event        string // the id of its event
}

const tailFormat = "%d %d %s %q"

func (in *input) tailMark() string { return "tail:" + expand(in.path) }

// lastTail is the tail that the file had when it was last read, if any.
func (in *input) lastTail() (t tail) {
	if in.marks != nil {
		_, _ = fmt.Sscanf(in.marks.get(in.tailMark()), tailFormat, &t.line, &t.length, &t.digest, &t.event) // with no mark it stays zero
	}
	return t
}

// keepTail notes that the current row, which gave e, is a tail.
func (in *input) keepTail(text string, e telemetry.Event) {
	if in.marks != nil {
		in.marks.set(in.tailMark(), fmt.Sprintf(tailFormat, in.line, len(text), telemetry.Digest(text), e.Stored().ID))
	}
}

// settle takes the tail's event back if the current row is the same one, grown.
func (t *tail) settle(in *input, text string) {
	if in.line == t.line && len(text) > t.length && telemetry.Digest(text[:t.length]) == t.digest {
		in.marks.set(in.tailMark(), "", t.event)
	}
}

// confirm keeps the tail's event for good if a row above it gives the same one.
func (t *tail) confirm(in *input, e telemetry.Event) {
	if in.line < t.line && e.Stored().ID == t.event {
		*t = tail{}
	}
}
