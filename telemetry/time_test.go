package telemetry

import (
	"errors"
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	want := time.Date(2026, 5, 16, 14, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-05-16T14:30:00Z", " 2026-05-16t14:30:00z ", "2026-05-16T16:30:00+02:00", "2026-05-16T16:30:00+0200", "2026-05-16 14:30", "2026-05-16 14:30:00 UTC",
		"2026/05/16 14:30:00", "16/05/2026 14:30", "5/16/26 2:30 PM", "16.05.2026 14:30:00", "16-May-2026 14:30", "May 16, 2026 2:30:00 PM",
		"Sat, 16 May 2026 14:30:00 GMT", "20260516T143000Z", "20260516143000",
		"1778941800", "1778941800.000", "1778941800000", "1778941800000000", "1778941800000000000",
	} {
		if got, err := ParseTime(text); err != nil || !got.Equal(want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for text, ambiguous := range map[string]bool{
		"05/06/2026 14:30": true, "2026-05-16 14:30:00 CST": true,
		"": false, "yesterday": false, "46158.6": false, "2026": false, "14:30:00": false, "2026-02-30": false, "0001-01-01T00:00:00Z": false,
	} {
		if got, err := ParseTime(text); err == nil || errors.Is(err, ErrAmbiguousTime) != ambiguous {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestIsRevert(t *testing.T) {
	for subject, want := range map[string]bool{
		`Revert "x"`: true, "reverted the cache": true, "REVERTING x": true, "fix(db)!: revert pooling": true, "revert: x": true, "revert(ui): x": true, `Reapply "x"`: true,
		"fix: guard x + revert y": false, "reapply styles": false, "revertible migrations": false, "revert-button: add": false,
	} {
		if IsRevert(subject) != want {
			t.Errorf("%q: want %v", subject, want)
		}
	}
}
