package configs

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Size is an amount of memory, written like "16GiB" or "500 MB". It serves both as a setting and
// as a flag. The zero value is not set, which differs from a size of 0.
type Size struct {
	bytes int64
	set   bool
}

// Bytes returns the amount, and whether one was given.
func (s Size) Bytes() (int64, bool) { return s.bytes, s.set }

// Set parses text.
func (s *Size) Set(text string) error {
	text = strings.TrimSpace(text)
	bytes, err := humanize.ParseBytes(text)
	// The parser would drop a decimal comma, and read "1,5 GB" as 15 GB.
	if err != nil || bytes > 1<<55 || strings.Contains(text, ",") {
		return fmt.Errorf("%q is not a size: write it like 16GiB or 7.5GB", text)
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 && n < 1e6 {
		return fmt.Errorf("%q has no unit: write it like %sGiB", text, text)
	}
	*s = Size{int64(bytes), true}
	return nil
}

func (s Size) String() string {
	if !s.set {
		return ""
	}
	return strconv.FormatInt(s.bytes, 10) + "B"
}

// Type names the value in a flag's help.
func (s Size) Type() string { return "size" }

// UnmarshalText parses a setting. An empty one is not set.
func (s *Size) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*s = Size{}
		return nil
	}
	return s.Set(string(text))
}

// MarshalText writes the form that UnmarshalText reads.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
