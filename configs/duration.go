package configs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const day = 24 * time.Hour

// Duration is a length of time that may also be written in longer units or in words: "90m", "7d", "4w", "3 months".
// It serves both as a setting and as a flag.
type Duration time.Duration

// Set parses text. A month is 30 days, and a year 365.
func (d *Duration) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if n, word, ok := numberAndWord(text); ok && unitNamed(word) > 0 && n*float64(unitNamed(word)) <= float64(longestDuration) {
		*d = Duration(n * float64(unitNamed(word)))
		return nil
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%.40q is not a length of time: write it like 45m, 12h, 7d, 4w or 3mo", text)
	}
	*d = Duration(parsed)
	return nil
}

const longestDuration = 70000 * day

// numberAndWord splits "3 days" or "3d". "A week" is one.
func numberAndWord(text string) (n float64, word string, ok bool) {
	number := strings.TrimRightFunc(text, unicode.IsLetter)
	word, number = text[len(number):], strings.TrimSpace(number)
	if number == "a" || number == "an" {
		return 1, word, true
	}
	n, err := strconv.ParseFloat(number, 64)
	return n, word, err == nil && n >= 0
}

// unitNamed is 0 for a word that it leaves to [time.ParseDuration].
func unitNamed(word string) time.Duration {
	switch strings.TrimSuffix(word, "s") {
	case "sec", "second":
		return time.Second
	case "min", "minute":
		return time.Minute
	case "h", "hr", "hour":
		return time.Hour
	case "d", "day":
		return day
	case "w", "wk", "week":
		return 7 * day
	case "mo", "month":
		return 30 * day
	case "y", "yr", "year":
		return 365 * day
	}
	return 0
}

// ParsePeriod reads a stretch of a project's history, such as a window or an age.
// People count those in months, so it refuses an m that could mean them.
func ParsePeriod(text string) (d Duration, err error) {
	text = strings.TrimSpace(text)
	if n, word, ok := numberAndWord(text); ok && n > 0 && (word == "M" || word == "m" && couldBeMonths(n)) {
		return 0, fmt.Errorf("%.40q could be minutes or months: write %[2]gmo for months of 30 days, or %[2]gmin", text, n)
	}
	if err := d.Set(text); err != nil {
		return 0, fmt.Errorf("%.40q is not a length of time, such as 7d, 4w or 3mo", text)
	}
	return d, nil
}

func couldBeMonths(n float64) bool { return n <= 12 || slices.Contains([]float64{18, 24, 36}, n) }

// checkPeriod is the refusal of [ParsePeriod] for a setting, whose spelling is no longer known.
func (d Duration) checkPeriod(key string) error {
	if t := time.Duration(d); t > 0 && t%time.Minute == 0 && couldBeMonths(t.Minutes()) {
		return &keyError{key, fmt.Sprintf(`is only %[1]g min, since m stands for minutes; for months write "%[1]gmo"`, t.Minutes())}
	}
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
