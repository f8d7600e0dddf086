// Package term lays out results and progress for a terminal.
//
// Text from transcripts, commits and models is data. It passes through [Clean]
// or [Line] before it is styled, so it can never move the cursor or change colours.
package term

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"charm.land/lipgloss/v2"
	xterm "golang.org/x/term"

	"dissonance/assembly/run"
)

const (
	defaultWidth = 100
	minWidth     = 40
)

// A Screen is standard output or standard error. Styles are dropped where it is
// not a terminal, and colours where NO_COLOR is set.
type Screen struct{ file *os.File }

// NewScreen wraps file.
func NewScreen(file *os.File) *Screen { return &Screen{file} }

// Interactive reports whether a person's terminal is behind the screen.
func (s *Screen) Interactive() bool { return xterm.IsTerminal(int(s.file.Fd())) }

// Width is the number of columns to wrap text to.
func (s *Screen) Width() int {
	width, _, err := xterm.GetSize(int(s.file.Fd()))
	if err != nil || width <= 0 {
		return defaultWidth
	}
	return min(max(width, minWidth), defaultWidth)
}

// Print writes styled text and ends its last line.
func (s *Screen) Print(text string) error {
	_, err := lipgloss.Fprintln(s.file, strings.TrimRight(text, "\n"))
	return err
}

// Notef writes a line of progress or a warning. A note that cannot be written is dropped.
func (s *Screen) Notef(format string, args ...any) {
	_ = s.Print(Clean(fmt.Sprintf(format, args...)))
}

// CanAsk reports whether a person can see a question on the screen and answer it.
func (s *Screen) CanAsk() bool { return s.Interactive() && xterm.IsTerminal(int(os.Stdin.Fd())) }

// Confirm asks a question and reads the answer from standard input. Anything but yes is no.
func (s *Screen) Confirm(ctx context.Context, question string) (bool, error) {
	_, _ = fmt.Fprint(s.file, Clean(question), " [y/N] ")
	answers := make(chan string, 1) // an interrupt does not end the read
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-ctx.Done():
		return false, context.Cause(ctx)
	case answer := <-answers:
		return answer == "y" || answer == "yes", nil
	}
}

// Clean is [run.Printable].
func Clean(text string) string { return run.Printable(text) }

// Line cleans text and joins it into one line.
func Line(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }
