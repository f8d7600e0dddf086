package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/scribe"
)

var (
	errNotJSON = errors.New("it is not valid JSON")
	errStop    = errors.New("stop reading")
)

// An input is a file being read, and takes the events that come of it.
type input struct {
	*bufio.Reader
	ctx      context.Context
	path     string
	source   string
	settings configs.Settings
	// onDisk is set where path is a file, which may have others beside it, and not the name of a stream.
	onDisk bool
	// conversation and saved are the id and the time that Entire gives a transcript, for the formats that state none.
	conversation string
	saved        time.Time
	// flush takes events when there are many, so that a large file is never in memory whole.
	flush func([]telemetry.Event)
	// marks is nil where the input is not being imported into a project.
	marks *projectMarks
	// root is the folder of the project that is imported into.
	root string
	// keepsText is set where a reader of transcripts should fill in conversations, redacted and cut.
	keepsText     bool
	conversations []conversation.Conversation
	// held counts the records that stay in memory, besides the scribe's. mostHeld, if set, stands in for maxHeld.
	held, mostHeld int
	scribe         *scribe.Scribe
	// unflushed is the size of the records that events were read from, whose memory they may share.
	unflushed int

	events   []telemetry.Event
	emitted  int
	line     int
	lastTime time.Time
	skips    []telemetry.Event // those that wait for a time
	skipped  int
	warnings []string
	rows     rowCount
	// skipsLong is set for a transcript, which nobody mends by hand: there a line over the limit is only a bad line.
	skipsLong, misreadTokens bool
}

const eventsPerFlush = 4000

func (in *input) emit(e telemetry.Event) {
	e.Source = in.source
	if e.Kind.Counts() || e.Kind.OfCI() {
		in.emitted++
	}
	in.at(e.Time)
	in.events = append(in.events, e)
	if (len(in.events) >= eventsPerFlush || in.unflushed >= maxLine) && in.flush != nil {
		in.flush(in.events)
		in.events, in.unflushed = nil, 0
	}
}

// at notes the time that reading has reached. A skipped line takes that of its nearest good one.
func (in *input) at(t time.Time) {
	in.lastTime = t
	for _, skip := range in.skips {
		skip.Time = t
		in.events = append(in.events, skip)
	}
	in.skips = nil
}

// skip records that the current line, or a record with this content, could not be read.
func (in *input) skip(content []byte, cause error) {
	const maxNamed, maxKept = 5, 10000
	reason := telemetry.Excerpt(cause.Error(), 300)
	in.skipped++
	if in.skipped <= maxNamed {
		in.warnings = append(in.warnings, fmt.Sprintf("%s:%d: skipped: %s", in.path, in.line, reason))
	}
	if in.skipped > maxKept {
		return
	}
	in.skips = append(in.skips, telemetry.Event{
		ID: "skipped:" + telemetry.Digest(string(content)), Kind: telemetry.Skipped, Source: in.source,
		Subject: fmt.Sprintf("%s:%d", filepath.Base(in.path), in.line), Detail: reason,
	})
	if !in.lastTime.IsZero() {
		in.at(in.lastTime)
	}
}

// skipForNow reports a last line that may still be being written, and leaves no record of it.
func (in *input) skipForNow(reason string) {
	in.skipped++
	in.warnings = append(in.warnings, fmt.Sprintf("%s:%d: skipped: %s", in.path, in.line, telemetry.Excerpt(reason, 300)))
}

// lines calls read for each line that is not blank, and skips those for which it returns an error.
// A bad last line with no end is still being written: it is left for a later import.
func (in *input) lines(read func(line []byte) error) error {
	var long []byte
	for in.ctx.Err() == nil {
		line, err := in.ReadSlice('\n')
		if len(long) > 0 || errors.Is(err, bufio.ErrBufferFull) {
			if len(long)+len(line) > maxLine {
				if err := in.passLong(long, err); err != nil {
					return err
				}
				long = nil
				continue
			}
			long = append(long, line...)
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			line, long = long, long[:0]
		}
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return fmt.Errorf("%s: %w", in.path, err)
		}
		in.line++
		line = bytes.TrimSpace(line)
		if len(line) > 0 {
			switch problem := read(line); {
			case errors.Is(problem, errStop):
				return nil
			case errors.Is(problem, errNotJSON) && ended:
				in.skipForNow("the last line is unfinished")
			case errors.Is(problem, telemetry.ErrAmbiguousTime):
				return configs.Invalidf("%s:%d: %w", in.path, in.line, problem)
			case problem != nil:
				in.skip(line, problem)
			}
		}
		if err := in.overflow(); err != nil || ended {
			return err
		}
	}
	return in.ctx.Err()
}

// passLong skips a line over the limit, of which start has been read with this error, or else refuses it.
func (in *input) passLong(start []byte, err error) error {
	const longestSkipped = 16 * maxLine
	in.line++
	for passed := len(start); in.skipsLong && passed < longestSkipped && errors.Is(err, bufio.ErrBufferFull); passed += in.Size() {
		_, err = in.ReadSlice('\n')
	}
	if !in.skipsLong || errors.Is(err, bufio.ErrBufferFull) {
		return configs.Invalidf("%s:%d: %w; remove the line and import again", in.path, in.line, errTooLong)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", in.path, err)
	}
	in.skip(start[:min(len(start), headSize)], errTooLong)
	return nil
}

// first is the first text that find gives for any line of a transcript.
func (in *input) first(find func(line raw) string) (text string) {
	in.skipsLong = true
	_ = in.lines(func(line []byte) error { // what cannot be read has none
		text = find(line)
		if text != "" {
			return errStop
		}
		return nil
	})
	return text
}

// ownCall reports whether a transcript written in cwd was left by one of the product's own model calls.
func ownCall(cwd string) bool {
	return strings.Contains("/"+strings.ReplaceAll(cwd, `\`, "/"), "/dissonance-call-")
}

// taskOf names the task of work on a branch. The default branch holds any number of tasks,
// so there each conversation is one.
func taskOf(branch, conversation string) string {
	switch branch {
	case "", "main", "master", "trunk", "develop", "HEAD":
		return cmp.Or(branch, "conversation") + "@" + conversation[max(0, len(conversation)-8):]
	}
	return branch
}
