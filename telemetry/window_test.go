package telemetry

import (
	"strings"
	"testing"
	"time"

	"dissonance/configs"
)

func TestParseWindow(t *testing.T) {
	now := time.Date(2026, 1, 2, 9, 30, 0, 5e8, time.UTC)
	for _, c := range []struct{ until, length, want string }{
		{"", "", "2026-01-02T09:30:01Z 7d"},
		{" Now ", "1 week", "2026-01-02T09:30:01Z 7d"},
		{"today", "2 Weeks", "2026-01-02T00:00:00Z 14d"},
		{"yesterday", "a month", "2026-01-01T00:00:00Z 30d"},
		{"tomorrow", "3mo", "2026-01-03T00:00:00Z 90d"},
		{"2 weeks ago", "1y", "2025-12-19T09:30:01Z 365d"},
		{"2025-05-16", "90m", "2025-05-16T00:00:00Z 90m"},
		{"2025-05-16", "1h30m", "2025-05-16T00:00:00Z 90m"},
		{"2025-05-16", "1min", "2025-05-16T00:00:00Z 1m"},
		{"2025-05-16", "1.5 d", "2025-05-16T00:00:00Z 36h"},
		{"", "1m", "could be minutes or months: write 1mo for months of 30 days, or 1min"},
		{"", "3M", "write 3mo"},
		{"", "24m", "write 24mo"},
		{"3m ago", "", "write 3mo"},
		{"1 week", "", `is a length, not a time; write "1 week ago"`},
		{"99 years ago", "", "is not a time"},
		{"soon", "", `"soon" is not a time; write it like 2026-05-16T09:30:00Z, 2026-05-16, now, yesterday or`},
		{"03/04/2026", "", "the day or the month may come first"},
		{"", "7", "is not a length of time"},
		{"", "-1 week", "is not a length of time"},
		{"", "1e9 years", "is not a length of time"},
		{"", "20y", "from a second to ten years"},
	} {
		w, err := ParseWindow(c.until, c.length, now, configs.Duration(7*day))
		got := w.Until.Format(time.RFC3339Nano) + " " + configs.Duration(w.Until.Sub(w.Since)).String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q, %q: got %s, want %s", c.until, c.length, got, c.want)
		}
	}
}
