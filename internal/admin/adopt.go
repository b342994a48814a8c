package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqladmin"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

const (
	// defaultRoom keeps the IDs of a young table within INT, which columns that refer to it may be.
	defaultRoom = 1_000_000_000
	// segmentsPerRoom keeps restarts, each of which loses a buffer, from using the room
	// up, and lets a failover's gap, a hundredth of what is left, cover many segments.
	segmentsPerRoom = 20_000
)

// An Adoption asks for a sequence to take over from a column's AUTO_INCREMENT.
type Adoption struct {
	Name     string
	Column   sqlstore.Column
	Room     int64 // numbers set aside for the sequence; 0 for the default
	Fallback sequence.Fallback
	DryRun   bool
}

// An Adopted is a sequence and the AUTO_INCREMENT above it.
type Adopted struct {
	Action Action
	Record sequence.Record
	Column mysqladmin.Column
	// AutoIncrement is 0 if the column has none any more.
	AutoIncrement int64
}

// SideBySide reports whether the sequence still stays below the column's AUTO_INCREMENT.
func (a Adopted) SideBySide() bool {
	return a.Record.MaxValue.Valid && a.AutoIncrement > a.Record.MaxValue.Int64
}

// adoptionMark starts the description of an adopted sequence, and its column follows.
const adoptionMark = "adopted from "

func adoptedFrom(r sequence.Record) (column string, adopted bool) {
	return strings.CutPrefix(r.Description, adoptionMark)
}

// Adopt raises the column's AUTO_INCREMENT and gives the sequence the numbers
// that were jumped over. A sequence above the counter would not do: each of its
// IDs that is inserted pulls the counter up to the next ones.
func Adopt(ctx context.Context, db *sqlstore.Store, adoption Adoption, migrate func() error) (Adopted, error) {
	mysql, ok := mysqladmin.Of(db)
	if !ok {
		return Adopted{}, errors.New("adopt works on MySQL: give the table's database with --dsn")
	}
	column, err := mysql.Describe(ctx, adoption.Column)
	if err != nil {
		return Adopted{}, err
	}
	state := Adopted{Action: Created, Column: column}
	if column.AutoIncrement {
		if state.AutoIncrement, err = mysql.AutoIncrement(ctx, column.Column); err != nil {
			return state, err
		}
	}
	switch state.Record, err = db.Record(ctx, adoption.Name); {
	case err == nil:
		if state.Action, err = actionOnExisting(ctx, db, state); err != nil || state.Action == Unchanged {
			return state, err
		}
	case errors.Is(err, store.ErrNotFound), mysqladmin.IsUnknownTable(err):
		state.Record = sequence.Record{Row: sequence.NewRow(adoption.Name)}
		state.Record.Fallback = adoption.Fallback
	default:
		return state, err
	}
	if err := adoption.check(column); err != nil {
		return state, err
	}
	planned, err := adoption.plan(state, state.AutoIncrement)
	if err != nil || adoption.DryRun {
		return planned, err
	}
	if err := migrate(); err != nil {
		return state, err
	}
	// The counter goes first. Should the rest fail, that has only left a gap.
	_, _, err = mysql.RaiseAutoIncrement(ctx, column.Column, func(counter int64) (int64, error) {
		planned, err = adoption.plan(state, counter)
		return planned.AutoIncrement, err
	})
	if err != nil {
		return state, err
	}
	return planned, saveAdopted(ctx, db, state.Record, planned)
}

// actionOnExisting tells an adoption that has been made from a sequence that is in the way.
func actionOnExisting(ctx context.Context, db *sqlstore.Store, state Adopted) (Action, error) {
	r, column := state.Record, state.Column
	if r.IncrementBy != 1 || r.Cycle {
		return "", fmt.Errorf("%q exists and does not count up by 1: choose another name", r.Name)
	}
	source, adopted := adoptedFrom(r)
	if adopted && source != column.String() {
		return "", fmt.Errorf("%q was adopted from %s: choose another name for %s", r.Name, source, column)
	}
	ahead, err := rowAhead(ctx, db, r.Row, column.Column)
	if err != nil {
		return "", err
	}
	switch {
	case state.SideBySide() && r.Left() == 0:
		return Advanced, nil
	case !ahead.Valid && (adopted || state.SideBySide() || !column.AutoIncrement):
		return Unchanged, nil
	case !r.HighWater.Valid:
		return Advanced, nil
	}
	return "", fmt.Errorf("%q is in use, and its numbers are not kept apart from those in %s: "+
		"choose another name, or see `idalloc doctor %[1]s --table %[2]s`", r.Name, column)
}

func (a Adoption) check(column mysqladmin.Column) error {
	switch {
	case !column.AutoIncrement:
		return fmt.Errorf("%s is not AUTO_INCREMENT: stop its writers, then run `idalloc create` and `idalloc advance --past`", column)
	case column.Engine != "InnoDB":
		return fmt.Errorf("%s is in a %s table, whose counter cannot be raised online: convert it to InnoDB", column, column.Engine)
	case column.Capacity() < largestID(a.Fallback):
		return fmt.Errorf("%s is %s and cannot hold %s IDs: make it BIGINT, or leave the fallback off", column, column.Type, a.Fallback)
	}
	return nil
}

// plan splits what the column has left, from the counter on.
func (a Adoption) plan(state Adopted, counter int64) (Adopted, error) {
	r := state.Record
	start, end := max(counter, r.MaxID), state.Column.Capacity()
	if start < sequence.FallbackFloor {
		end = min(end, sequence.FallbackFloor-1)
	} else if r.SharesIDSpace() {
		return state, fmt.Errorf("the AUTO_INCREMENT of %s is at %d, among the fallback IDs: adopt it under a new name with the fallback off", state.Column, counter)
	}
	left := max(0, end-start)
	room := cmp.Or(a.Room, min(defaultRoom, left/2))
	if room < 2 || room > left {
		return state, fmt.Errorf("%s has %d numbers left, too few to share: widen the column, or give a smaller --room", state.Column, left)
	}
	if !r.HighWater.Valid {
		r.Fallback, r.MaxStep = a.Fallback, min(r.MaxStep, max(1, room/segmentsPerRoom))
		r.Step = min(r.Step, max(1, room/segmentsPerRoom))
	}
	r.Description = cmp.Or(r.Description, fmt.Sprintf("%.*s", maxDescription, adoptionMark+state.Column.String()))
	r.MaxID, r.HighWater = start, sequence.Int(start-1)
	r.MinValue, r.MaxValue = sequence.Int(start), sequence.Int(start+room-1)
	state.Record, state.AutoIncrement = r, start+room
	return state, r.Validate()
}

func saveAdopted(ctx context.Context, db *sqlstore.Store, before sequence.Record, planned Adopted) error {
	_, err := transact(ctx, db, riskless, func(s *session) error {
		if planned.Action == Created {
			return s.tx.Insert(ctx, planned.Record)
		}
		now, err := s.tx.Lock(ctx, before.Name)
		if err != nil {
			return err
		}
		if now.Row != before.Row {
			return fmt.Errorf("%q changed during the adoption: run it again", before.Name)
		}
		return s.tx.Update(ctx, planned.Record)
	})
	return err
}

// largestID returns the most that a column must hold for a fallback.
func largestID(fallback sequence.Fallback) int64 {
	switch fallback {
	case sequence.FallbackSnowflake:
		return math.MaxInt64
	case sequence.FallbackSnowflake53:
		return 1<<53 - 1
	case sequence.FallbackNone:
	}
	return 0
}
