package doctor

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/snowflake"
)

// mostCounted keeps doctor from reading all of a table that once had snowflake IDs throughout.
const mostCounted = 1_000_000

func (c *columnCheck) checkFallbackIDs(ctx context.Context) error {
	r, column := c.group.Row, c.column
	oldest, newest, err := column.Server.DB.Extremes(ctx, column.Path(), sequence.FallbackFloor, math.MaxInt64)
	if err != nil || !oldest.Valid || !admin.BelowFallbackIDs(r) {
		return err
	}
	detail := fmt.Sprintf("%s has values in the fallback ranges, from %d to %d", column, oldest.Int64, newest.Int64)
	switch foreign, err := c.notYetMade(ctx); {
	case err != nil:
		return err
	case foreign.Valid:
		c.add(dangerIf(c.group.known && r.FallsBack()), rowsCheck, fmt.Sprintf("%s; %d lies in the future, so another generator made it and the fallback can repeat it", detail, foreign.Int64),
			fmt.Sprintf("keep the fallback off, or choose the other one: `idalloc alter %s --fallback`", admin.Shell(r.Name)))
	case r.ByTime() && newest.Int64 > columns.LargestID(sequence.Fallback(r.Kind)):
		c.add(Warning, rowsCheck, fmt.Sprintf("%s has %d, above every %s ID, so new rows sort before that one", column, newest.Int64, r.Kind),
			fmt.Sprintf("where order matters, sort by a time column, or go on above it with `idalloc alter %s --kind snowflake`", admin.Shell(r.Name)))
	case r.ByTime():
	case c.group.known && r.SharesIDSpace() && c.mayBeOurs(newest.Int64):
		return c.reportOutages(ctx, oldest.Int64, newest.Int64)
	default:
		c.add(Warning, rowsCheck, detail, "if they are from outages, nothing; if another generator still makes them, keep the fallback off")
	}
	return nil
}

// notYetMade returns a value of the column that the sequence's fallback has yet
// to come to. Leases run ahead of the clock, so it looks beyond the farthest.
func (c *columnCheck) notYetMade(ctx context.Context) (sql.NullInt64, error) {
	made := c.group.Fallback
	if c.group.ByTime() {
		made = sequence.Fallback(c.group.Kind)
	}
	layout, fallback := snowflake.Snowflake, sequence.FallbackSnowflake
	if made == sequence.FallbackSnowflake53 {
		layout, fallback = snowflake.Snowflake53, made
	}
	from, err := layout.Make(snowflake.Parts{Time: c.now.Add(farthestLease)})
	if err != nil {
		return sql.NullInt64{}, err
	}
	lowest, _, err := c.column.Server.DB.Extremes(ctx, c.column.Path(), from, columns.LargestID(fallback))
	return lowest, err
}

// mayBeOurs reports whether a value from 2^52 up has a time that a lease could have stamped.
func (c *columnCheck) mayBeOurs(id int64) bool { return stampOf(id).Before(c.now.Add(farthestLease)) }

// stampOf returns the time in a value from 2^52 up, all of which one of the two layouts reads.
func stampOf(id int64) time.Time {
	decoded, _ := idtext.DecodeID(id, nil)
	return decoded.Parts.Time
}

// reportOutages tells of the rows that got their IDs in outages.
func (c *columnCheck) reportOutages(ctx context.Context, lowest, highest int64) error {
	const lowestSnowflake = 2 * sequence.FallbackFloor
	r, column := c.group.Row, c.column
	count, err := column.Server.DB.CountFrom(ctx, column.Path(), sequence.FallbackFloor, mostCounted)
	if err != nil {
		return err
	}
	kind, ends := sequence.KindSnowflake53, []int64{lowest, highest}
	if highest >= lowestSnowflake {
		kind = sequence.KindSnowflake
	}
	if lowest < lowestSnowflake && highest >= lowestSnowflake {
		// Each layout has its own range, so the earliest and the latest may lie between the two ends.
		_, lastShort, err := column.Server.DB.Extremes(ctx, column.Path(), lowest, lowestSnowflake-1)
		if err != nil {
			return err
		}
		firstLong, _, err := column.Server.DB.Extremes(ctx, column.Path(), lowestSnowflake, highest)
		if err != nil {
			return err
		}
		ends = append(ends, cmp.Or(lastShort.Int64, lowest), cmp.Or(firstLong.Int64, highest))
	}
	slices.SortFunc(ends, func(a, b int64) int { return stampOf(a).Compare(stampOf(b)) })
	when := func(id int64) string { return stampOf(id).UTC().Format(time.RFC3339) }

	ids := humanize.Comma(count) + " fallback IDs"
	switch count {
	case 1:
		ids = "1 fallback ID"
	case mostCounted:
		ids = "at least " + ids
	}
	remedy := "where order matters, sort by a time column"
	if r.FallsBack() {
		remedy += fmt.Sprintf(", or go on above them with `idalloc alter %s --kind %s`", admin.Shell(r.Name), kind)
	}
	c.add(Warning, rowsCheck, fmt.Sprintf("%s has %s, from %s to %s; by ID those rows sort after all later ones",
		column, ids, when(ends[0]), when(ends[len(ends)-1])), remedy)
	return nil
}
