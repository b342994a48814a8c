package admin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/snowflake"
)

// A columnsNow is what a sequence's columns are like just before it is altered. A narrow column that refers
// to them may be newer than the remembered range, and the second release remembered no such columns.
type columnsNow struct {
	sources []columns.Source
	notes   []string
	// highest is the highest ID, which is in the column highestIn. It is read only for a change of kind.
	highest   int64
	highestIn string
}

// reachesFurther reports whether the change can bring IDs that the sequence could not hand out before.
func (c Change) reachesFurther() bool {
	return c.Fallback != nil && *c.Fallback != sequence.FallbackNone ||
		c.Kind != nil || c.MinValue != nil || c.MaxValue != nil || c.FailoverGap != nil || c.Start != nil
}

func (c Change) lookAtColumns(ctx context.Context, db *admindb.DB, servers *columns.Servers, name string) (now columnsNow, err error) {
	if now.notes, err = notesOnColumns(ctx, c.Columns); err != nil || !c.reachesFurther() {
		return now, err
	}
	var all columns.Selection
	if c.Columns != nil {
		all.Add(*c.Columns)
	}
	r, err := db.Record(ctx, name)
	if err != nil {
		return now, err
	}
	remembered, err := columns.Remembered(ctx, db, db.DB(), r)
	if err != nil && !IsSetupError(err) {
		return now, err
	}
	for _, source := range remembered {
		if c.ForgetColumns || slices.ContainsFunc(all.Sources, func(read columns.Source) bool { return read.Covers(source.Key) }) {
			continue
		}
		selection, err := servers.Reread(ctx, source)
		if all.Add(selection); err != nil {
			now.notes = append(now.notes, fmt.Sprintf("warning: only the remembered range is checked: %v", err))
		}
	}
	if now.sources = all.Sources; c.Kind == nil {
		return now, ctx.Err()
	}
	highest := make([]int64, len(all.Columns))
	err = servers.Each(ctx, "reading", all.Columns, func(ctx context.Context, i int) error {
		_, last, err := all.Columns[i].Server.DB.Extremes(ctx, all.Columns[i].Path(), 1, math.MaxInt64)
		if highest[i] = last.Int64; errors.Is(err, admindb.ErrNotNumbers) {
			return nil
		}
		return err
	})
	for i, id := range highest {
		if id > now.highest {
			now.highest, now.highestIn = id, all.Columns[i].String()
		}
	}
	return now, err
}

// noteHigherIDs says if new rows will sort before existing ones under a sequence's new kind.
func (s *session) noteHigherIDs(r sequence.Row, now columnsNow) (err error) {
	next := r.MaxID
	if r.ByTime() {
		layout := snowflake.Snowflake
		if r.Kind == sequence.KindSnowflake53 {
			layout = snowflake.Snowflake53
		}
		// An ID of the present second is no higher than those that will come.
		next, err = layout.Make(snowflake.Parts{Time: time.Now().Add(time.Second)})
	}
	if err == nil && now.highest > next && r.IncrementBy > 0 {
		s.note("warning: %s already holds %d, which is above the IDs that will come, from about %d: new rows will sort before that row", now.highestIn, now.highest, next)
	}
	return err
}

// alterColumns remembers and forgets what the change says, and ends the sequence where its columns do.
func (s *session) alterColumns(ctx context.Context, r sequence.Record, change Change) (sequence.Record, error) {
	if change.Columns == nil && !change.ForgetColumns {
		return r, nil
	}
	var read []columns.Source
	if change.Columns != nil {
		read = change.Columns.Sources
	}
	endedWithColumns := r.MaxValue.Valid && r.MaxValue == r.ColumnMax
	r, sources, err := s.remember(ctx, r, read, change.ForgetColumns)
	switch {
	case err != nil:
		return r, err
	case len(sources) == 0:
		s.note("%q remembers no column", r.Name)
		return r, nil
	}
	end := r.ColumnMax.Int64
	s.note("%q remembers %s: up to %d", r.Name, columns.Name(sources), end)
	if change.MaxValue != nil || r.IncrementBy < 0 || r.MaxValue.Valid && !endedWithColumns {
		return r, checkAllOf(r.Row, sources)
	}
	// A maximum would switch a fallback off unasked, so the check sees the sequence without the new one.
	unbounded := r.Row
	if endedWithColumns {
		unbounded.MaxValue.Int64 = min(end, r.MaxValue.Int64)
	}
	if err := checkAllOf(unbounded, sources); err != nil {
		return r, err
	}
	switch {
	case isNarrow(end) && r.Rules().Max > end:
		r.MaxValue = r.ColumnMax
		s.note("it now ends there, so that a failover cannot take it further")
	case endedWithColumns && r.MaxValue.Int64 < end:
		s.note("it still ends at %d: --max-value moves that", r.MaxValue.Int64)
	}
	return r, nil
}
