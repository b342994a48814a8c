package admin

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Create adds a sequence, or returns [store.ErrExists]. What the change leaves
// open is chosen to suit its range and its columns, and the notes say how.
// servers is needed only for a change with columns.
func Create(ctx context.Context, db *admindb.DB, servers *columns.Servers, name string, change Change) ([]string, error) {
	r, notes, err := change.fitRange(name)
	if err != nil {
		return nil, err
	}
	site, err := db.Site(ctx)
	if err != nil {
		return nil, err
	}
	start := r.MaxID
	if r.Row, err = site.Place(r.Row); err != nil {
		return nil, err
	}
	if r.MaxID != start {
		notes = append(notes, fmt.Sprintf("it starts at %d, in this site's range", r.MaxID))
	}
	if change.Columns != nil {
		dependents, err := notesOnColumns(ctx, change.Columns)
		if err != nil {
			return nil, err
		}
		counting, err := warnOfCounters(ctx, change.Columns.Columns)
		if err != nil {
			return nil, err
		}
		var ofRows []string
		if r, ofRows, err = change.startPastRows(ctx, servers, site, r); err != nil {
			return nil, err
		}
		notes = slices.Concat(dependents, notes, counting, ofRows)
	}
	chosen := r.Row
	r.Row = change.fitSteps(chosen)
	return transact(ctx, db, riskless, func(s *session) (err error) {
		s.notes = slices.Clone(notes)
		if _, whyNone := r.EffectiveFallback(); whyNone != "" && r.Fallback != sequence.FallbackNone {
			s.note("it has no fallback in an outage: %s", whyNone)
		}
		s.noteSteps(sequence.NewRow(name), chosen, r.Row)
		created := r
		if change.Columns != nil {
			if created, _, err = s.remember(ctx, r, change.Columns.Sources, false); err != nil {
				return err
			}
		}
		return s.insert(ctx, created, change)
	})
}

// insert adds the sequence that a change describes.
func (s *session) insert(ctx context.Context, r sequence.Record, change Change) error {
	if err := s.tx.Insert(ctx, r); err != nil || change.Start != nil {
		return err
	}
	return s.startBeyondPast(ctx, []sequence.Record{r})
}

// startBeyondPast is for sequences that have just been inserted, and were given no start.
func (s *session) startBeyondPast(ctx context.Context, records []sequence.Record) error {
	starts, err := s.tx.StartBeyondPast(ctx, records)
	byReason := map[string]*Tally{}
	for i, start := range starts {
		if start.Reason != "" {
			byReason[start.Reason] = cmp.Or(byReason[start.Reason], new(Tally))
			byReason[start.Reason].AddText(fmt.Sprintf("%q starts at %d", records[i].Name, start.First))
			delete(s.made, records[i].Name) // others may have IDs of that name
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		s.notes = byReason[reason].AppendTo(s.notes, "that is past "+reason+"; a start that you give is obeyed")
	}
	return err
}

// fitRange returns the new sequence, with a fallback and a bound that its columns hold.
func (c Change) fitRange(name string) (r sequence.Record, notes []string, err error) {
	if r, err = c.NewRecord(name); err != nil || c.Columns == nil {
		return r, nil, err
	}
	sources := c.Columns.Sources
	held := columns.Bound(r.Row, sources)
	if largest := columns.LargestID(r.Fallback); c.Fallback == nil && !r.ByTime() && largest > held.ColumnMax.Int64 {
		c.Fallback = new(sequence.FallbackNone)
		notes = append(notes, fmt.Sprintf("it has no fallback in an outage: %s and cannot hold %s IDs", columns.Narrowest(sources, largest), r.Fallback))
	}
	bound, end, asked := &c.MaxValue, held.ColumnMax, sequence.Row{}
	if r.IncrementBy < 0 {
		bound, end = &c.MinValue, held.ColumnMin
	}
	if *bound != nil && !(*bound).Valid {
		// Asking for no bound counts as lifting one.
		asked.MinValue, asked.MaxValue = sequence.Int(math.MinInt64), sequence.Int(math.MaxInt64)
	}
	if asked.MaxID = ^r.MaxID; c.Fallback != nil {
		r.Fallback = *c.Fallback
	}
	if err := checkChange(asked, r.Row, sources); err != nil {
		return r, nil, err
	}
	if *bound == nil && isNarrow(end.Int64) {
		*bound = &end
		notes = append(notes, fmt.Sprintf("it ends at %d, as its narrowest column does", end.Int64))
	}
	r, err = c.NewRecord(name)
	return r, notes, err
}

func warnOfCounters(ctx context.Context, all []columns.Column) ([]string, error) {
	for _, column := range all {
		if counter, err := column.Counter(ctx); err != nil || counter > 0 {
			return []string{"warning: a writer that leaves the ID to AUTO_INCREMENT takes one of this sequence's; if any still runs, use `idalloc adopt` first"}, err
		}
	}
	return nil, nil
}

func (c Change) startPastRows(ctx context.Context, servers *columns.Servers, site store.Site, r sequence.Record) (sequence.Record, []string, error) {
	if r.Cycle {
		return r, nil, nil
	}
	found, err := surveyColumns(ctx, servers, site, r.Row, c.Columns.Columns)
	switch {
	case errors.Is(err, admindb.ErrNotNumbers):
		return r, []string{"warning: its columns hold text, so check yourself that it starts beyond their rows"}, nil
	case err != nil || found.last == nil || r.Passed(*found.last):
		return r, nil, err
	case r.IncrementBy > 0 && *found.last >= columns.Bound(r.Row, c.Columns.Sources).ColumnMax.Int64:
		return r, nil, refuse("max_id", "%s and cannot hold the numbers after %d, which its rows reach: widen it", columns.Narrowest(c.Columns.Sources, *found.last+1), *found.last)
	case c.Start != nil:
		return r, nil, refuse("max_id", "the start, %d, would repeat IDs, since its columns reach %d: start beyond that, or leave --start out", r.MaxID, *found.last)
	}
	if r.Row, err = (Move{}).applyTo(r.Row, found); err != nil {
		return r, nil, err
	}
	// Nothing has been reserved yet, which is what lets `idalloc adopt` still take the sequence.
	r.HighWater, r.HadFallback = sql.NullInt64{}, false
	return r, append(found.notes, fmt.Sprintf("so it starts at %d", r.MaxID)), nil
}
