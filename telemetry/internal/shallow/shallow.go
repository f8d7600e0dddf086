// Package shallow keeps a recursive parser from going too deep.
//
// The parser of shell has no limit of its own. Each bracket costs it kilobytes of stack, and a stack that
// overflows ends the program with no way to recover.
package shallow

import (
	"errors"
	"io"
	"runtime"
	"strings"
)

const (
	// mostCalls allows for several hundred levels of brackets.
	mostCalls = 10_000
	// step is the most bytes that are given between two looks at the stack.
	step = 1024
)

// ErrTooDeep ends a text whose parser has gone too deep.
var ErrTooDeep = errors.New("it is nested too deeply to be read")

// Reader gives text to a parser, and fails once it is asked from too deep in calls, whatever syntax led there.
func Reader(text string) io.Reader { return reader{strings.NewReader(text)} }

type reader struct{ text *strings.Reader }

func (r reader) Read(p []byte) (int, error) {
	var caller [1]uintptr
	if r.text.Size()-int64(r.text.Len()) >= step && runtime.Callers(mostCalls, caller[:]) > 0 {
		return 0, ErrTooDeep
	}
	return r.text.Read(p[:min(len(p), step)])
}
