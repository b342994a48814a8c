package admin

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A survey is how far the IDs in some columns reach, in a sequence's direction.
type survey struct {
	last  *int64
	notes []string
	// ignored tells of values that are not the sequence's own numbers.
	ignored string
}

// BelowFallbackIDs reports whether values from 2^52 up are other than the sequence's own numbers.
func BelowFallbackIDs(r sequence.Row) bool {
	return r.IncrementBy > 0 && (r.SharesIDSpace() || r.MaxID < sequence.FallbackFloor)
}

// ownCeiling returns the highest value in a column that may be one of the
// sequence's own numbers. Above it are other sites' numbers and fallback IDs.
func ownCeiling(r sequence.Row, site store.Site) int64 {
	if BelowFallbackIDs(r) {
		return min(sequence.FallbackFloor-1, site.Ceiling(r))
	}
	return site.Ceiling(r)
}

// surveyColumns returns the survey of the column that reaches furthest.
func surveyColumns(ctx context.Context, servers *columns.Servers, site store.Site, r sequence.Row, all []columns.Column) (survey, error) {
	each := make([]survey, len(all))
	err := servers.Each(ctx, "reading", all, func(ctx context.Context, i int) (err error) {
		each[i], err = surveyColumn(ctx, site, r, all[i])
		return err
	})
	var furthest survey
	var ignored string
	for _, one := range each {
		if one.last != nil && (furthest.last == nil || (*one.last > *furthest.last) == (r.IncrementBy > 0)) {
			furthest = one
		}
		ignored = cmp.Or(ignored, one.ignored)
	}
	if ignored != "" {
		furthest.notes = append(furthest.notes, ignored)
	}
	if len(all) > 1 {
		furthest.notes = append([]string{fmt.Sprintf("read %d columns", len(all))}, furthest.notes...)
	}
	return furthest, err
}

func surveyColumn(ctx context.Context, site store.Site, r sequence.Row, column columns.Column) (survey, error) {
	var found survey
	db, ceiling := column.Server.DB, ownCeiling(r, site)
	lowest, last, err := db.Extremes(ctx, column.Path(), math.MinInt64, ceiling)
	if errors.Is(err, admindb.ErrNotNumbers) {
		err = fmt.Errorf("%w: find its highest ID yourself, and give the next to --to", err)
	}
	if err != nil {
		return found, err
	}
	if r.IncrementBy < 0 {
		last = lowest
	}
	if last.Valid {
		found.last = &last.Int64
		found.notes = append(found.notes, fmt.Sprintf("%s reaches %d", column, last.Int64))
	}
	if BelowFallbackIDs(r) {
		fallbackID, _, err := db.Extremes(ctx, column.Path(), sequence.FallbackFloor, math.MaxInt64)
		if err != nil {
			return found, err
		}
		if fallbackID.Valid {
			found.ignored = fmt.Sprintf("%s has values from 2^52 up, such as %d; they count as fallback IDs and are ignored", column, fallbackID.Int64)
		}
	}
	if r.IncrementBy < 0 {
		return found, nil
	}
	// AUTO_INCREMENT also gave IDs to rows that are gone.
	counter, err := column.Counter(ctx)
	if last := counter - 1; last > 0 && last <= ceiling && (found.last == nil || last > *found.last) {
		found.last = &last
		found.notes = append(found.notes, fmt.Sprintf("the AUTO_INCREMENT of %s has come to %d", column, last))
	}
	return found, err
}

// RowAhead returns the furthest value in a column that lies in what the
// sequence has yet to reserve. The sequence is read again after the column, so
// that IDs which it hands out meanwhile do not count.
func RowAhead(ctx context.Context, db *admindb.DB, site store.Site, r sequence.Row, column columns.Column) (sql.NullInt64, error) {
	rules := r.Rules()
	lowest, furthest, err := column.Server.DB.Extremes(ctx, column.Path(), rules.Min, min(rules.Max, ownCeiling(r, site)))
	if r.IncrementBy < 0 {
		furthest = lowest
	}
	if err != nil || !furthest.Valid || r.Passed(furthest.Int64) {
		return sql.NullInt64{}, err
	}
	now, err := db.Record(ctx, r.Name)
	furthest.Valid = !now.Passed(furthest.Int64)
	return furthest, err
}
