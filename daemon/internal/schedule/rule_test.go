package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func mustParse(t *testing.T, expression, zone string) Rule {
	t.Helper()
	rule, err := Parse(expression, zone)
	if err != nil {
		t.Fatal(err)
	}
	return rule
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04 -0700", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestSlotsAcrossClockChanges(t *testing.T) {
	const newYork, santiago = "America/New_York", "America/Santiago"
	for _, c := range []struct{ expression, zone, after, want string }{
		{"30 2 * * *", newYork, "2026-03-07 00:00 -0500", "03-07 02:30 -0500, 03-08 03:00 -0400, 03-09 02:30 -0400"},
		{"30 2 * * sun", newYork, "2026-03-08 01:59 -0500", "03-08 03:00 -0400, 03-15 02:30 -0400"},
		{"0,30 2,3 * * *", newYork, "2026-03-08 00:00 -0500", "03-08 03:00 -0400, 03-08 03:30 -0400, 03-09 02:00 -0400"},
		{"30 1 * * *", newYork, "2026-10-31 12:00 -0400", "11-01 01:30 -0400, 11-02 01:30 -0500"},
		{"30 1 * * *", newYork, "2026-11-01 01:10 -0500", "11-02 01:30 -0500"},
		{"*/30 * * * *", newYork, "2026-11-01 00:45 -0400", "11-01 01:00 -0400, 11-01 01:30 -0400, 11-01 01:00 -0500, 11-01 01:30 -0500, 11-01 02:00 -0500"},
		{"@hourly", newYork, "2026-03-08 00:30 -0500", "03-08 01:00 -0500, 03-08 03:00 -0400, 03-08 04:00 -0400"},
		{"@daily", santiago, "2026-09-04 12:00 -0400", "09-05 00:00 -0400, 09-06 01:00 -0300, 09-07 00:00 -0300"},
		{"@weekly", santiago, "2026-09-01 12:00 -0400", "09-06 01:00 -0300, 09-13 00:00 -0300"},
		{"30 23 * * *", santiago, "2026-04-04 12:00 -0300", "04-04 23:30 -0300, 04-05 23:30 -0400"},
		{"15 2 * * *", "Australia/Lord_Howe", "2026-10-03 12:00 +1030", "10-04 02:30 +1100, 10-05 02:15 +1100"},
		{"0 9 * * *", "Pacific/Apia", "2011-12-29 12:00 -1000", "12-31 00:00 +1400, 12-31 09:00 +1400"},
		{"CRON_TZ=Asia/Tokyo\t0 9 * * MON", newYork, "2026-01-01 00:00 +0000", "01-05 09:00 +0900, 01-12 09:00 +0900"},
		{"0 0 29 2 *", "UTC", "2026-01-01 00:00 +0000", "02-29 00:00 +0000"},
		{"@every 1d", newYork, "2026-03-07 12:00 -0500", "03-08 13:00 -0400"},
	} {
		rule, slot := mustParse(t, c.expression, c.zone), at(t, c.after)
		var got []string
		for range strings.SplitSeq(c.want, ",") {
			slot = rule.Next(slot)
			got = append(got, slot.In(rule.zone).Format("01-02 15:04 -0700"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s in %s after %s gives %v, want %s", c.expression, c.zone, c.after, got, c.want)
		}
	}
}

// A daily rule has one slot on each day of a year, and any moment between two slots leads to the later.
func TestEveryDayHasOneSlot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"America/New_York", "America/Santiago", "Europe/London", "Australia/Lord_Howe", "Africa/Cairo", "America/Havana", "Asia/Kathmandu"} {
		for _, hour := range []int{0, 1, 2, 3, 23} {
			rule := mustParse(t, fmt.Sprintf("%d %d * * *", random.IntN(60), hour), zone)
			slot := rule.Next(time.Date(2026+random.IntN(20), 1, 1, 12, 0, 0, 0, time.UTC))
			for range 366 {
				next := rule.Next(slot)
				between := slot.Add(time.Duration(random.Int64N(int64(2 * time.Hour))))
				if next.In(rule.zone).Weekday() != (slot.In(rule.zone).Weekday()+1)%7 || !rule.Next(between).Equal(next) {
					t.Fatalf("%s: %s is followed by %s, and %s by %s", rule, slot, next, between, rule.Next(between))
				}
				slot = next
			}
		}
	}
}

func TestWrongExpressions(t *testing.T) {
	for want, expressions := range map[string][]string{
		"names no times":   {"", " ", "CRON_TZ=UTC", "TZ=UTC "},
		"not a time zone":  {"TZ=0", "CRON_TZ=Mars/Olympus @daily"},
		"only one CRON_TZ": {"TZ=", "CRON_TZ= @daily", "TZ=UTC TZ=0", "@daily TZ=UTC"},
		"never fire":       {"0 0 30 2 *", "0 0 31 4,6 *", "0 0 , * *"},
		"a second or more": {"@every -5m", "@every 0s", "@every 10ms", "@every", "@EVERY -1s", "@every soon"},
		"exactly 5 fields": {"* * * *", "0 0 9 * * 1", "weekly"},
		"above maximum":    {"60 * * * *", "0 24 * * *"},
		"positive number":  {"*/0 * * * *"},
	} {
		for _, expression := range expressions {
			if _, err := Parse(expression, ""); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q gives %v, want %q", expression, err, want)
			}
		}
	}
}

// Whatever is typed, Parse refuses it or gives a rule that moves forward and reads back as itself.
func TestAnyWordsParseOrAreRefused(t *testing.T) {
	words := []string{"*", "*", "*", "*", "1", "2", "*/7", "1-3", "?", "mon", "-", "/", "=", "TZ=", "TZ=UTC", "CRON_TZ=Asia/Tokyo", "@every", "@daily", "@", "5m", "-5m"}
	random, now, accepted := rand.New(rand.NewPCG(3, 4)), time.Now(), 0
	for range 20000 {
		typed := make([]string, random.IntN(7))
		for i := range typed {
			typed[i] = words[random.IntN(len(words))]
		}
		if rule, err := Parse(strings.Join(typed, " "), ""); err == nil {
			accepted++
			if next := rule.Next(now); !next.After(now) || !mustParse(t, rule.String(), "").Next(now).Equal(next) || slices.Contains(typed, "-5m") {
				t.Fatalf("%q was accepted as %s, next due %s", typed, rule, next)
			}
		}
	}
	if accepted < 50 {
		t.Errorf("only %d expressions were accepted", accepted)
	}
}

func TestWhenAStoredDueTimeStands(t *testing.T) {
	rule, now := mustParse(t, "0 9 * * mon", "UTC"), at(t, "2026-06-03 12:00 +0000")
	for name, c := range map[string]struct{ rule, due, want string }{
		"missed for weeks":       {rule.String(), "2026-05-04 09:00 +0000", "2026-05-04 09:00 +0000"},
		"missed by another rule": {"@daily", "2026-05-04 00:00 +0000", "2026-06-08 09:00 +0000"},
		"from a clock far ahead": {rule.String(), "2030-01-07 09:00 +0000", "2026-06-08 09:00 +0000"},
	} {
		if got := (Entry{Due: at(t, c.due), rule: c.rule}).Under(rule, now); !got.Equal(at(t, c.want)) {
			t.Errorf("%s: due %s, want %s", name, got, c.want)
		}
	}
	ran := Entry{Due: at(t, "2026-06-15 09:00 +0000"), rule: rule.String()}
	if got := ran.Under(rule, at(t, "2026-06-08 08:00 +0000")); !got.Equal(ran.Due) {
		t.Errorf("a clock set back by an hour brings back the slot at %s", got)
	}
}
