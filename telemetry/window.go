package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/history"
)

// Window is the half-open period [Since, Until).
type Window struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// EarlierWindows is the number of windows before a retrospective's own that its signals are compared with.
const EarlierWindows = detect.EarlierWindows

// Back is the window of the same length that lies n windows earlier.
func (w Window) Back(n int) Window { return Window(history.Window(w).Back(n)) }

// Contains reports whether t is in the window.
func (w Window) Contains(t time.Time) bool { return history.Window(w).Contains(t) }

// WindowUpTo is the window of a length that ends now, rounded up so that what happened a moment ago is inside.
func WindowUpTo(now time.Time, length configs.Duration) Window {
	until := now.UTC().Truncate(time.Second).Add(time.Second)
	return Window{until.Add(-time.Duration(length)), until}
}

// ParseWindow reads the end and the length of a window as a person gives them. Left empty, they are now and the usual length.
func ParseWindow(until, length string, now time.Time, usual configs.Duration) (window Window, err error) {
	const longest = 3660 * day
	if length != "" {
		if usual, err = configs.ParsePeriod(length); err != nil {
			return Window{}, configs.Invalidf("the window %w", err)
		}
		if time.Duration(usual) < time.Second || time.Duration(usual) > longest {
			return Window{}, configs.Invalidf("the window %.40q is not a length from a second to ten years, such as 7d", length)
		}
	}
	end, err := ParseMoment(cmp.Or(until, "now"), WindowUpTo(now, usual).Until)
	if err != nil {
		return Window{}, configs.Invalidf("until: %w", err)
	}
	return Window{end.Add(-time.Duration(usual)), end}, nil
}

// ParseMoment is [ParseTime] for what a person types, which may also be "now", "today", "yesterday",
// "tomorrow" or "2 weeks ago". Like a date, the name of a day stands for its start in UTC.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	words := strings.Join(strings.Fields(text), " ")
	if strings.EqualFold(words, "now") {
		return now.UTC(), nil
	}
	if days, named := map[string]int{"yesterday": -1, "today": 0, "tomorrow": 1}[strings.ToLower(words)]; named {
		return now.UTC().Truncate(day).AddDate(0, 0, days), nil
	}
	if strings.HasSuffix(strings.ToLower(words), " ago") {
		return before(now, words[:len(words)-len(" ago")])
	}
	t, err := ParseTime(text)
	if err == nil || errors.Is(err, ErrAmbiguousTime) {
		return t, err
	}
	if length, unread := configs.ParsePeriod(words); unread == nil && length > 0 {
		return t, fmt.Errorf("%.40q is a length, not a time; write %.44q, or a date like 2026-05-16", words, words+" ago")
	}
	return t, fmt.Errorf(`%w, 2026-05-16, now, yesterday or "2 weeks ago"`, err)
}

func before(now time.Time, length string) (time.Time, error) {
	back, err := configs.ParsePeriod(length)
	if err != nil {
		return time.Time{}, err
	}
	return ParseTime(now.Add(-time.Duration(back)).Format(time.RFC3339)) // which has the bounds of a time
}
