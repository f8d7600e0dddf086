// Package schedule says when each registered project is due.
//
// robfig/cron reads the expression and does the calendar's arithmetic, but only in UTC: in other
// zones it drops a run when clocks go forward and doubles one when they go back. Its timer is not
// used either. Due times are kept on the blackboard and compared with the wall clock.
package schedule

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"dissonance/configs"
)

const day = 24 * time.Hour

// A Rule is a schedule that is known to fire.
type Rule struct {
	expression string
	zone       *time.Location
	// One of these is set.
	fields *cron.SpecSchedule
	every  time.Duration
}

// Parse reads five cron fields, a word such as @weekly, or @every and a length of time.
// The zone is the one that a leading CRON_TZ= names, or else zone, or else the machine's.
func Parse(expression, zone string) (Rule, error) {
	rule, err := parse(strings.Fields(expression), zone)
	if err != nil {
		return Rule{}, fmt.Errorf(`%q is no schedule: %w; write one like "0 9 * * mon", "CRON_TZ=Asia/Tokyo @daily" or "@every 12h"`, expression, err)
	}
	return rule, nil
}

func parse(words []string, zone string) (r Rule, err error) {
	if len(words) > 0 {
		if key, name, _ := strings.Cut(words[0], "="); name != "" && (key == "CRON_TZ" || key == "TZ") {
			zone, words = name, words[1:]
		}
	}
	r.zone = time.Local
	if zone != "" {
		if r.zone, err = time.LoadLocation(zone); err != nil {
			return r, fmt.Errorf("%q is not a time zone", zone)
		}
	}
	r.expression = strings.ToLower(strings.Join(words, " "))
	switch {
	case len(words) == 0:
		return r, errors.New("it names no times")
	case strings.Contains(r.expression, "="):
		return r, errors.New("only one CRON_TZ= with a zone may come before the times")
	case strings.EqualFold(words[0], "@every"):
		var every configs.Duration
		if err := every.Set(strings.Join(words[1:], "")); err != nil || every < configs.Duration(time.Second) {
			return r, errors.New("@every needs a length of time of a second or more")
		}
		r.every = time.Duration(every)
		return r, nil
	}
	parsed, err := cron.ParseStandard("CRON_TZ=UTC " + r.expression)
	if err != nil {
		return r, err
	}
	if r.fields, _ = parsed.(*cron.SpecSchedule); r.fields == nil || r.Next(time.Now()).IsZero() {
		return r, errors.New("no date matches it, so it would never fire")
	}
	return r, nil
}

// String is the rule with its zone, as [Parse] reads it.
func (r Rule) String() string {
	if r.zone == time.Local || r.every > 0 {
		return r.expression
	}
	return "CRON_TZ=" + r.zone.String() + " " + r.expression
}

// Next returns the first slot after a time.
//
// A time that the clocks skip is due as they change. One that they repeat is due the
// first time round, unless the rule fires every hour: the repeated hour is an hour too.
func (r Rule) Next(after time.Time) time.Time {
	if r.every > 0 {
		return cron.Every(r.every).Next(after).UTC()
	}
	everyHour := bits.OnesCount64(r.fields.Hour&(1<<24-1)) == 24
	var repeat time.Time
	// A reading is what a clock on the wall shows, written as if it were in UTC.
	reading := after.UTC().Add(min(r.offset(after.Add(-day)), r.offset(after.Add(day))))
	for reading = r.fields.Next(reading); !reading.IsZero(); reading = r.fields.Next(reading) {
		first, last := r.moments(reading)
		switch {
		case first.After(after) && !repeat.IsZero() && repeat.Before(first):
			return repeat
		case first.After(after):
			return first
		case everyHour && repeat.IsZero() && last.After(after):
			repeat = last
		}
	}
	return time.Time{}
}

// moments returns the first and the last time that the clocks show a reading.
// If they skip it, both are the time at which they do.
func (r Rule) moments(reading time.Time) (first, last time.Time) {
	before, after := r.offset(reading.Add(-day)), r.offset(reading.Add(day))
	first, last = reading.Add(-before), reading.Add(-after)
	switch shownBefore, shownAfter := r.offset(first) == before, r.offset(last) == after; {
	case shownBefore && shownAfter:
		return first, last
	case shownBefore:
		return first, first
	case shownAfter:
		return last, last
	}
	change, _ := first.In(r.zone).ZoneBounds()
	return change.UTC(), change.UTC()
}

func (r Rule) offset(t time.Time) time.Duration {
	_, seconds := t.In(r.zone).Zone()
	return time.Duration(seconds) * time.Second
}
