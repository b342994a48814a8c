package numberformat_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence/numberformat"
)

var calendarYear numberformat.YearStart

var firstOfMarch = numberformat.Date{Year: 2026, Month: time.March, Day: 1}

func TestFormatsPrintAndPickTheirPeriod(t *testing.T) {
	for _, c := range []struct {
		format       string
		reset        numberformat.Reset
		n            int64
		want, period string
	}{
		{"SO-{yyyy}{mm}{dd}-{n:6}", "", 1, "SO-20260301-000001", "2026-03-01"},
		{"SO-{yyyy}{mm}{dd}-{n:6}", "", 1234567, "SO-20260301-1234567", "2026-03-01"},
		{"{YYYY}{MM}{DD}{ N:04 }", "", 12, "202603010012", "2026-03-01"},
		{"{n}/{mm}/{yy}", "", 7, "7/03/26", "2026-03"},
		{"INV-{yyyy}-{n:5}", "", 42, "INV-2026-00042", "2026"},
		{"发票{scope}-{n:3}号", "", 5, "发票acme-005号", "all"},
		{"{yyyy}{mm}{dd}-{n:2}", numberformat.Yearly, 3, "20260301-03", "2026"},
		{"{dd}-{n:18}", numberformat.Never, 1<<63 - 1, "01-9223372036854775807", "all"},
	} {
		format, err := numberformat.Parse(c.format, c.reset, calendarYear)
		require.NoError(t, err)
		template, err := format.Template(firstOfMarch, "acme")
		require.NoError(t, err)
		assert.Equal(t, c.want, template.Print(c.n))
		assert.Equal(t, c.period, format.Period(firstOfMarch).String(), c.format)
	}
}

func TestBadFormatsAreRefusedWithTheReason(t *testing.T) {
	for _, c := range []struct {
		format string
		reset  numberformat.Reset
		reason string
	}{
		{"", "", "no number"},
		{"SO-{yyyy}", "", "no number"},
		{"{yyyy}{dd}-{n}", "", "without the month"},
		{"{mm}{dd}-{n}", "", "without the year"},
		{"{yyyy}-{n}", numberformat.Daily, "without the day"},
		{"{n}", numberformat.Yearly, "without the year"},
		{"{n}", "weekly", "use day, month, year or never"},
		{"{scope}{n:6}", "", "separator"},
		{"{n:6}0{yyyy}{scope}", "", "separator"},
		{"{n}-{n}", "", "twice"},
		{"{yyyyMMdd}{n}", "", "braces of its own"},
		{"{n:0}", "", "from 1 to 18"},
		{"{n:19}", "", "from 1 to 18"},
		{"{n:6d}", "", "from 1 to 18"},
		{"{yyyy:2}{n}", "", "only {n}"},
		{"SO-{n", "", "pair up"},
		{"SO}-{n}", "", "pair up"},
		{"{{n}}", "", "pair up"},
		{"{n}\r", "", "control"},
		{"\xff{n}", "", "UTF-8"},
		{" {n}", "", "space"},
		{strings.Repeat("x", 126) + "{n}", "", "at most 128"},
	} {
		_, err := numberformat.Parse(c.format, c.reset, calendarYear)
		assert.ErrorContains(t, err, c.reason, c.format)
	}
}

// Each format of up to four pieces is tried on the dates, scopes and numbers that are likeliest to collide.
func TestNoAcceptedFormatPrintsOneStringTwice(t *testing.T) {
	pieces := []string{"{yy}", "{mm}", "{dd}", "{n}", "{scope}", "-", "1"}
	texts := []string{""}
	for i := 0; i < len(texts); i++ {
		if strings.Count(texts[i], "|") < 4 {
			for _, piece := range pieces {
				texts = append(texts, texts[i]+"|"+piece)
			}
		}
	}
	type counted struct {
		period numberformat.Period
		scope  string
		n      int64
	}
	dates := []numberformat.Date{
		{Year: 2011, Month: 1, Day: 1}, {Year: 2011, Month: 1, Day: 11}, {Year: 2011, Month: 11, Day: 1}, {Year: 2001, Month: 1, Day: 1},
	}
	accepted := 0
	for _, text := range texts {
		for _, reset := range []numberformat.Reset{"", numberformat.Monthly, numberformat.Yearly} {
			format, err := numberformat.Parse(strings.ReplaceAll(text, "|", ""), reset, calendarYear)
			if err != nil {
				continue
			}
			accepted++
			scopes := []string{""}
			if format.HasScope() {
				scopes = []string{"", "1", "11", "-", "1-", "-1"}
			}
			printed := map[string]counted{}
			for _, date := range dates {
				for _, scope := range scopes {
					template, err := format.Template(date, scope)
					require.NoError(t, err)
					for _, n := range []int64{1, 11, 111} {
						this := counted{format.Period(date), scope, n}
						if other, seen := printed[template.Print(n)]; seen && other != this {
							t.Fatalf("%s prints %s for %v and %v", text, template.Print(n), other, this)
						}
						printed[template.Print(n)] = this
					}
				}
			}
		}
	}
	assert.Greater(t, accepted, 500)
}

func TestYearsThatWouldPrintAlikeAreRefused(t *testing.T) {
	for text, years := range map[string][]int{"{yy}-{n}": {1999, 2100}, "{yyyy}{n}": {1, 10000}} {
		format, err := numberformat.Parse(text, "", calendarYear)
		require.NoError(t, err)
		for _, year := range years {
			_, err := format.Template(numberformat.Date{Year: year, Month: 1, Day: 1}, "")
			assert.ErrorContains(t, err, "serves the years")
		}
	}
}

func TestPeriodsFollowTheCalendar(t *testing.T) {
	for reset, want := range map[numberformat.Reset][2]string{
		numberformat.Daily:   {"2024-12-30", "2025-01-01"},
		numberformat.Monthly: {"2024-11", "2025-01"},
		numberformat.Yearly:  {"2023", "2025"},
		numberformat.Never:   {"all", "all"},
	} {
		format, err := numberformat.Parse("{yyyy}{mm}{dd}{n}", reset, calendarYear)
		require.NoError(t, err)
		period := format.Period(numberformat.Date{Year: 2024, Month: time.December, Day: 31})
		assert.Equal(t, want, [2]string{period.Add(-1).String(), period.Add(1).String()})
		assert.Equal(t, reset != numberformat.Never, period.Add(1).After(period))
		assert.Equal(t, period, period.Add(1).Add(-1))
	}
}

func TestResetsAreReadAsTyped(t *testing.T) {
	reset, err := numberformat.ParseReset(" Monthly ")
	require.NoError(t, err)
	assert.Equal(t, numberformat.Monthly, reset)
	_, err = numberformat.ParseReset("week")
	assert.ErrorContains(t, err, "use day, month, year or never")
}
