package admin

import (
	"cmp"
	"context"
	"errors"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Drop removes a sequence and returns it as it was. Its counter is kept, for a later sequence of that name.
func Drop(ctx context.Context, db *admindb.DB, name string, confirm Confirm) (last sequence.Record, err error) {
	_, err = transact(ctx, db, confirm, func(s *session) error {
		if last, err = s.tx.Lock(ctx, name); err != nil {
			return err
		}
		return s.drop(ctx, last)
	})
	return last, err
}

func (s *session) drop(ctx context.Context, r sequence.Record) error {
	if err := sequence.RefuseReserved(r.Name); err != nil {
		return err
	}
	s.ask(risk{"drop", r.Name}, "Dropping %q stops it at %d. A new sequence of that name goes on from there, but can repeat its IDs if it is given a start.",
		r.Name, r.MaxID)
	if err := s.forgetColumns(ctx, r); err != nil {
		return err
	}
	return s.tx.Hide(ctx, r)
}

// Forget removes a sequence and any counter that an earlier drop has kept under its name. It returns
// the sequence as it was, or that counter if there is no sequence.
func Forget(ctx context.Context, db *admindb.DB, name string, confirm Confirm) (last sequence.Record, err error) {
	if err := sequence.RefuseReserved(name); err != nil {
		return last, err
	}
	_, err = transact(ctx, db, confirm, func(s *session) error {
		last = sequence.Record{}
		for _, row := range []string{name, sequence.DroppedName(name)} {
			r, err := s.tx.Lock(ctx, row)
			if errors.Is(err, store.ErrNotFound) {
				continue
			}
			if err == nil {
				err = s.forgetColumns(ctx, r)
			}
			if err == nil {
				err = s.tx.Delete(ctx, r.Name)
			}
			if err != nil {
				return err
			}
			last = cmp.Or(last, r)
		}
		if last.Name == "" {
			return store.NotFound(name)
		}
		if sequence.IsDropped(last.Name) {
			last.Name = name
		}
		s.ask(risk{"drop", name}, "This forgets the counter of %q, now at %d. A new sequence of that name can repeat its IDs.", last.Name, last.MaxID)
		return nil
	})
	return last, err
}

func (s *session) forgetColumns(ctx context.Context, r sequence.Record) error {
	if !r.ColumnMax.Valid {
		return nil
	}
	// A user without rights on those tables leaves rows there that count for nothing.
	if err := columns.Forget(ctx, s.db, s.tx.SQL(), r.Name); !IsSetupError(err) {
		return err
	}
	return nil
}
