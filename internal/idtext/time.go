package idtext

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zone names must work on Windows and in bare containers

	"golang.org/x/text/unicode/norm"
)

// TimeFormat is RFC 3339 with milliseconds, the form in which times are printed.
const TimeFormat = "2006-01-02T15:04:05.000Z07:00"

var (
	dateTime = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:(?:T| +)(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)?)? *(.*)$`)
	offset   = regexp.MustCompile(`^(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?(?: [A-Z]{3,5})?$`)
)

// ParseZone reads an IANA zone name, "local", or an offset such as +08:00. The empty string is UTC.
func ParseZone(text string) (*time.Location, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "local") {
		return time.Local, nil
	}
	if zone := fixedZone(strings.ToUpper(text)); zone != nil {
		return zone, nil
	}
	zone, err := time.LoadLocation(text)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %s: use a name such as Asia/Shanghai, an offset such as +08:00, or local", Quote(text))
	}
	return zone, nil
}

// fixedZone returns nil unless text is UTC or an offset from it.
func fixedZone(text string) *time.Location {
	if text == "Z" || text == "UTC" || text == "GMT" {
		return time.UTC
	}
	match := offset.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	d, err := time.ParseDuration(match[1] + match[2] + "h0" + match[3] + "m")
	if err != nil || d.Abs() > 14*time.Hour {
		return nil
	}
	return time.FixedZone(text, int(d.Seconds()))
}

// ParseTime reads RFC 3339, a SQL datetime, a date, Unix milliseconds or "now". A time with no zone of its own is
// taken in zone, and refused if a change of the clocks there skips or repeats it.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	clean := strings.ToUpper(Unwrap(norm.NFKC.String(text)))
	if clean == "NOW" {
		return time.Now(), nil
	}
	if millis, err := strconv.ParseInt(clean, 10, 64); err == nil {
		if millis < 1e11 || millis >= 1e13 {
			return time.Time{}, fmt.Errorf("time %s is not Unix milliseconds, which have 13 digits: add 000 to seconds, or write a date as 2026-03-01", Quote(text))
		}
		return time.UnixMilli(millis).UTC(), nil
	}
	match := dateTime.FindStringSubmatch(clean)
	if match == nil {
		return time.Time{}, fmt.Errorf("cannot read time %s: write the year first, as in 2026-03-01, 2026-03-01 14:30:00 or 2026-03-01T14:30:00+08:00, or give Unix milliseconds", Quote(text))
	}
	if match[6] != "" {
		if zone = fixedZone(match[6]); zone == nil {
			return time.Time{}, fmt.Errorf("cannot read the end of time %s: use the 24-hour clock, then Z or an offset such as +08:00 (names such as CST are ambiguous)", Quote(text))
		}
	}
	wall, err := time.Parse("2006-1-2 15:04:05",
		fmt.Sprintf("%s-%s-%s %s%s", match[1], match[2], match[3], cmp.Or(match[4], "00:00"), cmp.Or(match[5], ":00")))
	if err != nil {
		return time.Time{}, fmt.Errorf("time %s is not on the calendar: the order is year, month, day, and hours run to 23", Quote(text))
	}
	moments := momentsShowing(wall, zone)
	if len(moments) != 1 {
		return time.Time{}, fmt.Errorf("time %s occurs %d times in %s, where the clocks change: add its offset, such as +01:00", Quote(text), len(moments), zone)
	}
	return moments[0], nil
}

// momentsShowing returns each moment at which clocks in zone show what wall shows in UTC.
func momentsShowing(wall time.Time, zone *time.Location) []time.Time {
	var moments []time.Time
	for _, nearby := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, assumed := wall.Add(nearby).In(zone).Zone()
		t := wall.Add(-time.Duration(assumed) * time.Second)
		if _, actual := t.In(zone).Zone(); actual == assumed && !slices.ContainsFunc(moments, t.Equal) {
			moments = append(moments, t)
		}
	}
	return moments
}
