package admin

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

// noteSteps tells of steps that were lowered from those chosen, and of a max_step that step overrules.
func (s *session) noteSteps(old, chosen, r sequence.Row) {
	switch {
	case r.MaxStep != old.MaxStep && r.MaxStep > 0 && r.MaxStep < r.Step:
		s.note("max_step is below step, so each segment has %d numbers; for smaller ones, lower --step too", r.Step)
	case r.LargestSegment() != chosen.LargestSegment():
		s.note("a segment has at most %d of its numbers, so that restarts waste few and a failover skips enough; --step and --max-step change that", r.LargestSegment())
	}
}

// Alter changes a sequence, and returns notes on what follows from that.
func Alter(ctx context.Context, db *admindb.DB, servers *columns.Servers, name string, change Change, confirm Confirm) ([]string, error) {
	// The columns are read first: that can take long, and the row is not locked yet.
	now, err := change.lookAtColumns(ctx, db, servers, name)
	if err != nil {
		return nil, err
	}
	return transact(ctx, db, confirm, func(s *session) error {
		s.current, s.notes = now.sources, slices.Clone(now.notes)
		old, err := s.tx.Lock(ctx, name)
		if err != nil {
			return err
		}
		record, err := change.ApplyTo(old)
		if err != nil {
			return err
		}
		if record, err = s.alterColumns(ctx, record, change); err != nil {
			return err
		}
		if change.Fallback != nil && *change.Fallback != sequence.FallbackNone {
			// Whoever asks for a fallback is told if it cannot be had, even where the row has that word already.
			unset := record.Row
			unset.Fallback = sequence.FallbackNone
			if _, err := s.keepWithinColumns(ctx, unset, record); err != nil {
				return err
			}
			if _, whyNone := record.EffectiveFallback(); whyNone != "" && !old.FallsBack() {
				s.note("the fallback is not in force, and an outage brings errors: %s", whyNone)
			}
		}
		if end := boundAhead(record.Row); end.Valid && end != boundAhead(old.Row) {
			chosen := record.Row
			record.Row = change.fitSteps(chosen)
			s.noteSteps(record.Row, chosen, record.Row)
		}
		if err := s.alter(ctx, old, record, change.Restart); err != nil || record.Kind == old.Kind {
			return err
		}
		return s.noteHigherIDs(record.Row, now)
	})
}

// boundAhead returns the bound that a sequence moves towards.
func boundAhead(r sequence.Row) sql.NullInt64 {
	if r.IncrementBy < 0 {
		return r.MinValue
	}
	return r.MaxValue
}

func (s *session) alter(ctx context.Context, old, r sequence.Record, restart bool) error {
	if series.IsPeriodRow(r.Name) && (restart || r.Cycle && !old.Cycle || r.FallsBack() && !old.FallsBack()) {
		return fmt.Errorf("%w %q: the row belongs to a series, which a restart, a cycle or a fallback would break; its step, bound and gap may change",
			sequence.ErrInvalid, r.Name)
	}
	sources, err := s.keepWithinColumns(ctx, old.Row, r)
	if err != nil {
		return err
	}
	if restart {
		s.ask(risk{"restart", r.Name}, "Restarting %q moves its next number from %d to %d. It can then repeat IDs, "+
			"also those that running processes hold for up to a minute more.", r.Name, old.MaxID, r.MaxID)
	}
	if r.Cycle && !old.Cycle {
		s.ask(risk{"cycle", r.Name}, "Once %q cycles, it repeats its IDs.", r.Name)
	}
	adopted := adoptedOf(sources)
	if len(sources) == 0 && old.ColumnMax.Valid && old.MinValue.Valid {
		// This user may not read id_column, and the bounds could be those of a room.
		adopted = []columns.Source{{Key: columns.Key{Column: admindb.Column{Table: "its tables"}}}}
	}
	if isInRoom(old.Row, adopted) && (!r.MaxValue.Valid || r.MaxValue.Int64 > old.MaxValue.Int64) {
		s.ask(risk{"unbound", r.Name}, "Past %d, %q can repeat IDs that the AUTO_INCREMENT of %s gave out, unless `idalloc advance --past` follows. "+
			"`idalloc adopt %s --finish` does both safely.", old.MaxValue.Int64, r.Name, columns.Name(adopted), Shell(r.Name))
	}
	s.noteSteps(old.Row, r.Row, r.Row)
	s.noteIDs(old.Row, r.Row, len(adopted) > 0)
	return s.tx.Update(ctx, r)
}

// noteIDs tells of a change in where a sequence's IDs come from.
func (s *session) noteIDs(old, r sequence.Row, adopted bool) {
	check := fmt.Sprintf("check its columns with `idalloc doctor %s --table TABLE.COLUMN`", Shell(r.Name))
	if r.ColumnMax.Valid {
		check = "its remembered columns hold those, and so must every client"
	}
	before, _ := old.EffectiveFallback()
	switch after, whyNone := r.EffectiveFallback(); after {
	case before:
	case sequence.FallbackNone:
		s.note("%q no longer falls back in an outage: %s", r.Name, whyNone)
	default:
		s.note("%q now serves %s IDs in an outage: %s", r.Name, after, check)
		if adopted && before == sequence.FallbackNone {
			s.note("once a row has such an ID, there is no safe way back to AUTO_INCREMENT")
		}
	}
	switch {
	case r.Kind == old.Kind:
	case r.ByTime():
		s.note("%q now serves %s IDs at all times, from 2^52 up: %s", r.Name, r.Kind, check)
	default:
		s.note("%q now serves its numbers again, from %d, which is below the IDs that it served by time", r.Name, r.MaxID)
	}
}
