package configs

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is a length of time that may also be written in days or weeks: "90m", "7d", "4w".
// It serves both as a setting and as a flag.
type Duration time.Duration

// Set parses text.
func (d *Duration) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			if n, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil && n >= 0 && n <= 10000 {
				*d = Duration(n * float64(unit))
				return nil
			}
		}
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a length of time: write it like 45m, 12h, 7d or 4w", text)
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) String() string {
	t := time.Duration(d)
	for _, unit := range []struct {
		size   time.Duration
		suffix string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if t > 0 && t%unit.size == 0 {
			return fmt.Sprintf("%d%s", t/unit.size, unit.suffix)
		}
	}
	return t.String()
}

// Type names the value in a flag's help.
func (d Duration) Type() string { return "duration" }

// UnmarshalText parses a setting.
func (d *Duration) UnmarshalText(text []byte) error { return d.Set(string(text)) }

// MarshalText writes the form that UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }
