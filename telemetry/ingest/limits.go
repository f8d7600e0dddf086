package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
)

// Limits on input. Real transcripts have lines of about 1 MB, nested under 20 deep.
// Bytes alone are no limit on memory: a value of two bytes takes a hundred once it is decoded.
const (
	maxLine  = 64 << 20
	maxDepth = 200
	// maxItems is for the items of all of a record's lists together, the keys of an object, and the cells of a row.
	maxItems = 1_000_000
	// maxHeld is for the records that stay in memory until their file ends, and maxReceived for those of a request.
	maxHeld, maxReceived = 500_000, 200_000
	// maxNote is for a small file beside a source, which holds a path or a name.
	maxNote = 1 << 20
	// A packed file may unpack to maxUnpacked bytes, or to maxRatio times its size if that is more.
	maxUnpacked, maxRatio = 4 * maxLine, 200
)

var (
	errTooLong   = fmt.Errorf("it is longer than the limit of %d MB", maxLine>>20)
	errTooDeep   = fmt.Errorf("it is nested deeper than the limit of %d levels", maxDepth)
	errTooWide   = fmt.Errorf("it has more than the limit of %s items; split it", humanize.Comma(maxItems))
	errTooPacked = fmt.Errorf("it unpacks to over %d times its size; unpack it, and import that", maxRatio)
	errTooMany   = errors.New("it holds too many events, steps or spans")
)

// weight is how many records one counts as that keeps so many bytes of text.
func weight(bytes int) int { return 1 + bytes>>10 }

// hold counts records that stay in memory until the input ends, and reports whether there is room for them.
func (in *input) hold(records int) bool {
	in.held += records
	return in.held <= in.room()
}

func (in *input) room() int { return cmp.Or(in.mostHeld, maxHeld) }

// overflow is the error that ends the reading once there is no more room.
func (in *input) overflow() error {
	if in.held <= in.room() && !in.scribe.Full() {
		return nil
	}
	return fmt.Errorf("%s: %w: the limit is %s; split it", in.path, errTooMany, humanize.Comma(int64(in.room())))
}

// An unpacking fails once it has given as many bytes as it may.
type unpacking struct{ io.LimitedReader }

func newUnpacking(unpacked io.Reader, packedSize int64) *unpacking {
	return &unpacking{io.LimitedReader{R: unpacked, N: max(maxUnpacked, maxRatio*packedSize)}}
}

func (u *unpacking) Read(p []byte) (int, error) {
	if u.N <= 0 {
		return 0, errTooPacked
	}
	return u.LimitedReader.Read(p)
}
