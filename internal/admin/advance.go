package admin

import (
	"context"
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
)

// A Move says how far to advance a sequence: by at most one of To, By and Past.
type Move struct {
	To      *int64             // the next number is this one or beyond
	By      int64              // numbers to skip
	Past    *columns.Selection // the next number is beyond those in these columns, which are then remembered
	Discard bool               // running processes drop their buffers
}

// Advance moves a sequence on, never back, and returns notes on what it did.
func Advance(ctx context.Context, db *admindb.DB, servers *columns.Servers, name string, move Move, confirm Confirm) ([]string, error) {
	var found survey
	var cannotRemember error
	if move.Past != nil {
		// The columns are read first: without an index that takes long, and the row is not locked yet.
		record, err := db.Record(ctx, name)
		if err != nil {
			return nil, err
		}
		site, err := db.Site(ctx)
		if err != nil {
			return nil, err
		}
		if found, err = surveyColumns(ctx, servers, site, record.Row, move.Past.Columns); err != nil {
			return nil, err
		}
		cannotRemember = columns.CanRemember(ctx, db)
	}
	return transact(ctx, db, confirm, func(s *session) error {
		record, err := s.tx.Lock(ctx, name)
		if err != nil {
			return err
		}
		old := record.Row
		if record.Row, err = move.applyTo(old, found); err != nil {
			return err
		}
		s.notes = append(s.notes, found.notes...)
		if _, err := s.keepWithinColumns(ctx, old, record); err != nil {
			return err
		}
		moved := record.MaxID != old.MaxID
		switch {
		case moved:
			s.ask(risk{"advance", name}, "Advancing %q from %d to %d gives up the numbers between for good.", old.Name, old.MaxID, record.MaxID)
			s.note("%q goes on at %d, not %d", old.Name, record.MaxID, old.MaxID)
		case move != Move{Discard: true}:
			s.note("%q is that far already, at %d, and is never moved back", old.Name, old.MaxID)
		}
		switch {
		case move.Discard:
			record.Generation = sequence.NewToken()
			s.ask(risk{"discard", name}, "Discarding gives up the numbers of %q that running processes have buffered.", old.Name)
			s.note("running processes drop their buffered numbers within a minute")
		case moved || move.Past != nil:
			s.note("running processes still hand out the numbers that they have buffered; --discard stops that")
		}
		if cannotRemember != nil {
			s.note("%v", cannotRemember)
		} else if move.Past != nil {
			if record, err = s.rememberPassed(ctx, record, move.Past.Sources); err != nil {
				return err
			}
		}
		if record.Row == old {
			return nil
		}
		return s.tx.Update(ctx, record)
	})
}

// rememberPassed only warns of columns that are too narrow. The sequence must
// get past their rows in any case, and they may belong to a table that is retired.
func (s *session) rememberPassed(ctx context.Context, r sequence.Record, read []columns.Source) (sequence.Record, error) {
	r, sources, err := s.remember(ctx, r, read, false)
	if misfit := checkAllOf(r.Row, sources); err == nil && misfit != nil {
		s.note("warning: %v. If that column takes no new IDs, run `idalloc alter %s --forget-columns`", misfit, Shell(r.Name))
	}
	return r, err
}

func (m Move) applyTo(old sequence.Row, found survey) (row sequence.Row, err error) {
	if err := old.Validate(); err != nil {
		return old, err
	}
	switch row = old; {
	case m.To != nil:
		row, err = Reaching(old, *m.To)
	case m.By > 0 && m.By < old.Left():
		_, row = old.Take(m.By)
	case m.By > 0:
		return old, fmt.Errorf("%q has only %d numbers left: skip fewer, or move its bound with `idalloc alter`", old.Name, old.Left())
	case found.last != nil:
		row, err = Passing(old, *found.last)
	}
	if err == nil && row.Counter() != old.Counter() && row.Left() == 0 && !row.Cycle {
		err = fmt.Errorf("that would leave %q no numbers: move its bound first, with `idalloc alter`", old.Name)
	}
	return row, err
}

// Reaching returns the row with its next number at the given one or beyond, on its increment.
func Reaching(r sequence.Row, number int64) (sequence.Row, error) {
	switch {
	case r.IncrementBy < 0 && number < math.MaxInt64:
		return Passing(r, number+1)
	case r.IncrementBy > 0 && number > math.MinInt64:
		return Passing(r, number-1)
	}
	return r, nil
}

// Passing returns the row with its next number beyond the given one, on its increment.
func Passing(r sequence.Row, number int64) (sequence.Row, error) {
	if r.Passed(number) {
		if followsHighWater(r) && !r.Counter().Spent && Distance(r.MaxID, number) < Distance(r.MaxID, r.HighWater.Int64) {
			r.HighWater = sequence.Int(number) // it lies inside the last stride, which a smaller increment would go through
		}
		return r, nil
	}
	switch rules := r.Rules(); {
	case r.IncrementBy > 0 && number >= sequence.FallbackFloor && r.SharesIDSpace():
		return r, fmt.Errorf("%q has or had a fallback, whose IDs start at 2^52: keep its numbers below %d", r.Name, int64(sequence.FallbackFloor))
	case r.IncrementBy > 0 && number > rules.Max, r.IncrementBy < 0 && number < rules.Min:
		return r, fmt.Errorf("%q ends before that: move its bound first, with `idalloc alter`", r.Name)
	}
	// The product may overflow on the way, but the sum is exact modulo 2^64 and fits.
	strides := Distance(r.MaxID, number) / Distance(r.IncrementBy, 0)
	r = r.ReservedThrough(r.MaxID + int64(strides)*r.IncrementBy)
	if !r.Counter().Spent {
		r.HighWater = sequence.Int(number) // so that no later, smaller increment comes back below it
	}
	return r, nil
}
