package telemetry

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"

	"dissonance/telemetry/internal/redact"
)

var (
	numericDate = regexp.MustCompile(`^(\d{1,2})([./-])(\d{1,2})[./-](\d{4}|\d\d)\b,?(.*)$`)
	unixTime    = regexp.MustCompile(`^(\d{9,19})(?:\.(\d{1,9})\d*)?$`)
	zoneName    = regexp.MustCompile(`\b[A-Z]{2,4}T\b`)
	zoneOffset  = regexp.MustCompile(`:\d\d.*[+-]\d\d:?\d\d\b`)
)

// ErrAmbiguousTime marks a spelling that could mean two different moments.
var ErrAmbiguousTime = errors.New("ambiguous")

// ParseTime reads RFC 3339, another unambiguous spelling, or Unix time. A time with no zone is in UTC.
func ParseTime(text string) (time.Time, error) {
	const longest = 200 // no time is so long, and an error copies its text
	text = strings.TrimSpace(text)
	text = text[:min(len(text), longest)]
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t, err = parseLoosely(strings.Join(strings.Fields(text), " "))
	}
	const advice = "write it like 2026-05-16T09:30:00Z"
	switch {
	case errors.Is(err, ErrAmbiguousTime):
		return time.Time{}, fmt.Errorf("the time %q is %w; %s", redact.Clip(text, 60), err, advice)
	case err != nil || t.Year() < 1971 || t.Year() > 2200:
		return time.Time{}, fmt.Errorf("%q is not a time; %s", redact.Clip(text, 60), advice)
	}
	return t.UTC(), nil
}

func parseLoosely(text string) (time.Time, error) {
	if len(text) > 80 {
		return time.Time{}, strconv.ErrRange
	}
	compact := len(text) == len("20060102150405") && strings.HasPrefix(text, "20")
	if m := unixTime.FindStringSubmatch(text); m != nil && !compact {
		return parseUnix(m[1], m[2])
	}
	for _, layout := range []string{"20060102T150405Z0700", "20060102T150405", "2-Jan-2006 15:04:05", "2-Jan-2006 15:04", "2-Jan-06 15:04:05", "2-Jan-06 15:04", "2-Jan-06", "2-Jan-2006", time.RFC3339Nano} {
		if t, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return t, nil
		}
	}
	if m := numericDate.FindStringSubmatch(text); m != nil {
		day, _ := strconv.Atoi(m[1])
		month, _ := strconv.Atoi(m[3])
		switch {
		case month > 12:
			day, month = month, day
		case day <= 12 && day != month && m[2] != ".": // dotted dates put the day first everywhere
			return time.Time{}, fmt.Errorf("%w: the day or the month may come first", ErrAmbiguousTime)
		}
		text = fmt.Sprintf("%s-%02d-%02d%s", "20"[:4-len(m[4])]+m[4], month, day, m[5])
	}
	if zone := zoneName.FindString(text); zone != "" && !zoneOffset.MatchString(text) && !slices.Contains([]string{"GMT", "OCT", "SAT", "SEPT"}, zone) {
		return time.Time{}, fmt.Errorf("%w: the zone %s has no fixed offset", ErrAmbiguousTime, zone)
	}
	if len(text) < len("1 May 26") {
		return time.Time{}, strconv.ErrSyntax // a bare year, or a spreadsheet's day number
	}
	return dateparse.ParseIn(text, time.UTC)
}

// parseUnix tells seconds from milliseconds, microseconds and nanoseconds by their number of digits.
func parseUnix(whole, fraction string) (time.Time, error) {
	scale := max(len(whole)-9, 0) / 3 * 3
	seconds, err := strconv.ParseInt(whole[:len(whole)-scale], 10, 64)
	nanos, _ := strconv.ParseInt((whole[len(whole)-scale:] + fraction + "000000000")[:9], 10, 64)
	return time.Unix(seconds, nanos), err
}
