package gapless

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/idalloc/idalloc/internal/sequence/numberformat"
)

// resets go from the longest period to the shortest.
var resets = []numberformat.Reset{numberformat.Never, numberformat.Yearly, numberformat.Monthly, numberformat.Daily}

// checkReset returns an error if the period that holds t, which has no numbers yet, shares days with one that
// was counted under another reset. Both would count from 1, and a format such as AB-{yyyy}{mm}-{n:3} prints them alike.
//
// Another zone needs no check: a printed date picks the same row in every zone.
func (c *Counter) checkReset(ctx context.Context, db Querier, key rowKey, t time.Time) error {
	date := numberformat.DateOf(t, c.zone)
	own := c.format.Period(date)
	longer := map[string]numberformat.Period{}
	var conditions []string
	if c.format.Reset() != numberformat.Daily {
		conditions = append(conditions, within(own))
	}
	for _, reset := range resets[:slices.Index(resets, c.format.Reset())] {
		period := c.format.PeriodUnder(reset, date)
		longer[period.String()] = period
		conditions = append(conditions, fmt.Sprintf("period = '%s'", period))
	}
	other, err := shortestPeriod(ctx, db, key, strings.Join(conditions, " OR "))
	if err != nil || other == "" {
		return err
	}
	if period, isLonger := longer[other]; isLonger {
		// An earlier period of the new length shows that the change was made before, and the longer period has ended.
		earlier, err := shortestPeriod(ctx, db, key, fmt.Sprintf("%s AND period < '%s' AND LENGTH(period) = %d", within(period), own, len(key.period)))
		if err != nil || earlier != "" {
			return err
		}
	}
	return fmt.Errorf("scope %q has been counted under another reset, in period %s, so period %s could repeat its numbers: "+
		"put the reset back, or give this period's first number with StartAt", key.scope, other, own)
}

// within returns the condition for the shorter periods that share days with p. Their names sort as their first days do.
func within(p numberformat.Period) string {
	if p.Add(1) == p {
		return fmt.Sprintf("period < '%s'", p)
	}
	// Without its day, the first of a month is the month's name, which sorts just before that day's.
	bound := func(p numberformat.Period) string {
		return strings.TrimSuffix(p.Start(time.UTC).Format(time.DateOnly), "-01")
	}
	return fmt.Sprintf("LENGTH(period) > %d AND (period >= '%s' AND period < '%s' OR period = '%.7[2]s')", len(p.String()), bound(p), bound(p.Add(1)))
}

// shortestPeriod returns the shortest of the scope's periods that meet a condition, or "" if there is none.
func shortestPeriod(ctx context.Context, db Querier, key rowKey, condition string) (period string, err error) {
	err = db.QueryRowContext(ctx, "SELECT period FROM id_gapless WHERE "+key.scopeCondition()+" AND ("+condition+") ORDER BY LENGTH(period) DESC LIMIT 1").Scan(&period)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return period, err
}
