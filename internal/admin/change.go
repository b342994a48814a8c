package admin

import (
	"cmp"
	"database/sql"
	"fmt"
	"unicode/utf8"

	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
)

const maxDescription = 256

// A Change is what flags or a statement set on a sequence. What is nil stays as it is.
type Change struct {
	// Start is the next number of a new or restarted sequence. Without it that
	// is the bound which the sequence moves away from, or else 1 or -1.
	Start   *int64
	Restart bool

	Step, MaxStep, IncrementBy      *int64
	Cover                           *int64 // in seconds
	MinValue, MaxValue, FailoverGap *sql.NullInt64
	Cycle                           *bool
	Fallback                        *sequence.Fallback
	Kind                            *sequence.Kind
	Description                     *string

	// Columns have just been read, and join those that the sequence remembers.
	// ForgetColumns drops those first.
	Columns       *columns.Selection
	ForgetColumns bool
}

// A refusal is a Change that cannot be made, with the column to blame.
type refusal struct {
	column string
	reason string
}

func (r *refusal) Error() string { return r.reason }
func (r *refusal) Unwrap() error { return sequence.ErrInvalid }

func refuse(column, format string, args ...any) error {
	return &refusal{column: column, reason: fmt.Sprintf(format, args...)}
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// define returns the record with the change's columns, but its old counter.
func (c Change) define(r sequence.Record) (sequence.Record, error) {
	assign(&r.Step, c.Step)
	assign(&r.MaxStep, c.MaxStep)
	assign(&r.Cover, c.Cover)
	assign(&r.IncrementBy, c.IncrementBy)
	assign(&r.MinValue, c.MinValue)
	assign(&r.MaxValue, c.MaxValue)
	assign(&r.FailoverGap, c.FailoverGap)
	assign(&r.Cycle, c.Cycle)
	assign(&r.Fallback, c.Fallback)
	assign(&r.Kind, c.Kind)
	assign(&r.Description, c.Description)
	switch {
	case r.IncrementBy == 0:
		return r, refuse("increment_by", "the increment is 0; set it above or below")
	case r.MinValue.Valid && r.MaxValue.Valid && r.MinValue.Int64 >= r.MaxValue.Int64:
		return r, refuse("min_value", "the minimum, %d, is not below the maximum, %d; change one of them", r.MinValue.Int64, r.MaxValue.Int64)
	case c.Description != nil && (utf8.RuneCountInString(r.Description) > maxDescription || !utf8.ValidString(r.Description)):
		return r, refuse("description", "keep the description to %d characters of UTF-8", maxDescription)
	}
	return r, nil
}

// fitSteps lowers the steps so that a failover's gap covers many segments.
// Whoever has set max_step has chosen their size, and a step that was set stays.
func (c Change) fitSteps(r sequence.Row) sequence.Row {
	fitting, usual := r.FittingStep(), sequence.NewRow(r.Name)
	if c.MaxStep != nil || r.MaxStep != usual.MaxStep && r.MaxStep != sequence.FormerMaxStep {
		return r
	}
	if c.Step == nil && r.Step == usual.Step {
		r.Step = min(r.Step, fitting)
	}
	r.MaxStep = min(r.MaxStep, max(r.Step, fitting))
	return r
}

// Origin returns where a sequence starts unless it is told otherwise.
func Origin(d sequence.Definition) int64 {
	if d.IncrementBy < 0 {
		return cmp.Or(d.MaxValue, sequence.Int(-1)).Int64
	}
	return cmp.Or(d.MinValue, sequence.Int(1)).Int64
}

// start puts the counter at the change's start, and forgets what was reserved.
func (c Change) start(r sequence.Record) (sequence.Record, error) {
	r.MaxID, r.HighWater, r.Generation = Origin(r.Definition), sql.NullInt64{}, sequence.NewToken()
	assign(&r.MaxID, c.Start)
	low, high := r.MinValue, r.MaxValue
	if rules := r.Rules(); r.Cycle && r.IncrementBy > 0 {
		low = sequence.Int(rules.Min)
	} else if r.Cycle {
		high = sequence.Int(rules.Max)
	}
	switch {
	case low.Valid && r.MaxID < low.Int64:
		return r, refuse("max_id", "the start, %d, is below the minimum, %d; change one of them", r.MaxID, low.Int64)
	case high.Valid && r.MaxID > high.Int64:
		return r, refuse("max_id", "the start, %d, is above the maximum, %d; change one of them", r.MaxID, high.Int64)
	}
	return r, nil
}

// Check refuses values that no sequence can have.
func (c Change) Check(name string) error {
	r, err := c.define(sequence.Record{Row: sequence.NewRow(name)})
	if err != nil {
		return err
	}
	r.MinValue, r.MaxValue, r.Cycle = sql.NullInt64{}, sql.NullInt64{}, false
	return r.Validate()
}

// NewRecord returns the sequence that the change describes, or why there can be none.
func (c Change) NewRecord(name string) (sequence.Record, error) {
	if err := sequence.RefuseReserved(name); err != nil {
		return sequence.Record{}, err
	}
	r, err := c.define(sequence.Record{Row: sequence.NewRow(name)})
	if err == nil {
		r, err = c.start(r)
	}
	if err != nil {
		return r, err
	}
	return r, r.Validate()
}

// ApplyTo returns an existing sequence as the change leaves it.
func (c Change) ApplyTo(old sequence.Record) (sequence.Record, error) {
	old.HadFallback = old.SharesIDSpace()
	r, err := c.define(old)
	if err != nil {
		return r, err
	}
	if c.Restart {
		r, err = c.start(r)
	} else {
		r.Row, err = carryOn(old.Row, r.Row)
	}
	if err != nil {
		return r, err
	}
	return r, r.Validate()
}

// carryOn gives a redefined sequence a counter beyond all that it has reserved.
func carryOn(old, r sequence.Row) (sequence.Row, error) {
	if (old.IncrementBy < 0) != (r.IncrementBy < 0) {
		return r, refuse("increment_by", "turning %q around would repeat its numbers; restart it in the same change if that is meant", r.Name)
	}
	current := currentValue(old)
	switch {
	case r.MaxValue != old.MaxValue && r.MaxValue.Valid && r.MaxValue.Int64 < current:
		return r, refuse("max_value", "the maximum, %d, is below the current value of %q, %d; set it no lower, or restart the sequence",
			r.MaxValue.Int64, r.Name, current)
	case r.MinValue != old.MinValue && r.MinValue.Valid && r.MinValue.Int64 > current:
		return r, refuse("min_value", "the minimum, %d, is above the current value of %q, %d; set it no higher, or restart the sequence",
			r.MinValue.Int64, r.Name, current)
	}
	if r.IncrementBy == old.IncrementBy {
		return r, nil
	}
	r.Generation = sequence.NewToken()
	// As in Oracle, the new increment counts from the last number. Where
	// something else has moved max_id since, that number is not known.
	if followsHighWater(old) {
		r = r.ReservedThrough(old.HighWater.Int64)
	}
	return r, nil
}

// followsHighWater reports whether the counter is one increment past the last number reserved.
func followsHighWater(r sequence.Row) bool {
	return r.HighWater.Valid && r.Rules().After(r.HighWater.Int64) == r.Counter()
}

// currentValue returns the last number reserved, or the first if there is none.
func currentValue(r sequence.Row) int64 {
	switch {
	case !r.HighWater.Valid:
		return r.MaxID
	case !r.Passed(r.HighWater.Int64), r.Counter().Spent, Distance(r.MaxID, r.HighWater.Int64) <= Distance(r.IncrementBy, 0):
		return r.HighWater.Int64
	}
	return r.MaxID - r.IncrementBy
}

// Distance returns how far apart two numbers are, which an int64 may not hold.
func Distance(a, b int64) uint64 { return uint64(max(a, b)) - uint64(min(a, b)) }
