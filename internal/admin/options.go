package admin

import (
	"cmp"
	"database/sql"
	"errors"
	"math"

	"github.com/idalloc/idalloc/internal/admin/ddl"
	"github.com/idalloc/idalloc/internal/sequence"
)

// defaultCache is Oracle's.
const defaultCache = 20

func isSet(clause *ddl.Clause[bool]) bool { return clause != nil && clause.Value }

func isUnbounded(clause *ddl.Clause[ddl.Bound]) bool {
	return clause != nil && clause.Value.Kind == ddl.Unbounded
}

// placeOf returns the place of a clause, or of the statement's name if it is absent.
func placeOf[T any](clause *ddl.Clause[T], name ddl.Name) ddl.Pos {
	if clause == nil {
		return name.Pos
	}
	return clause.Pos
}

// Located gives an error the place of the clause that caused it.
func Located(err error, name ddl.Name, o ddl.Options) error {
	if _, placed := errors.AsType[*ddl.Error](err); placed || err == nil {
		return err
	}
	pos := name.Pos
	if refused, ok := errors.AsType[*refusal](err); ok {
		pos = map[string]ddl.Pos{
			"increment_by": placeOf(o.Increment, name),
			"min_value":    placeOf(o.Min, name),
			"max_value":    placeOf(o.Max, name),
			"max_id":       placeOf(o.Start, name),
			"description":  placeOf(o.Comment, name),
		}[refused.column]
	}
	return pos.Errorf("%w", err)
}

// ChangeFrom turns a statement's options into a change to a sequence with the given definition.
func ChangeFrom(o ddl.Options, base sequence.Definition) (Change, error) {
	change := Change{
		Start: o.Start.Given(), Restart: o.Restart != nil, IncrementBy: o.Increment.Given(),
		MinValue: boundFrom(o.Min), MaxValue: boundFrom(o.Max), Cycle: o.Cycle.Given(), Description: o.Comment.Given(),
	}
	if o.Restart != nil && o.Restart.Value != nil {
		change.Start = o.Restart.Value
	}
	if o.Increment != nil && o.Increment.Value == 0 {
		return change, o.Increment.Pos.Errorf("the increment is 0, which in MariaDB stands for the server's auto_increment_increment: " +
			"write that value in its place, which is INCREMENT BY 1 unless it has been set")
	}
	if o.Cache != nil {
		if o.Cache.Value < 0 || o.Cache.Value > sequence.StepLimit {
			return change, o.Cache.Pos.Errorf("expected a CACHE from 2 to 10^12, found %d", o.Cache.Value)
		}
		change.Step, change.MaxStep = new(max(o.Cache.Value, 1)), new(max(o.Cache.Value, 1))
	}
	if isSet(o.Order) {
		change.Step, change.MaxStep, change.Fallback = new(int64(1)), new(int64(1)), new(sequence.FallbackNone)
	}

	assign(&base.IncrementBy, change.IncrementBy)
	ascending := base.IncrementBy >= 0
	if o.Type != nil {
		if err := fitType(&change, o, ascending); err != nil {
			return change, err
		}
	}
	end, begin, beginning, farthest := o.Max, o.Min, &change.MinValue, int64(math.MinInt64)
	if !ascending {
		end, begin, beginning, farthest = o.Min, o.Max, &change.MaxValue, math.MaxInt64
	}
	assign(&base.Cycle, change.Cycle)
	switch {
	case base.Cycle && isUnbounded(end): // it would never get there
		change.Cycle = new(false)
	case base.Cycle && isUnbounded(begin): // with no bound it would wrap to 1
		*beginning = new(sequence.Int(farthest))
	}
	return change, nil
}

func boundFrom(clause *ddl.Clause[ddl.Bound]) *sql.NullInt64 {
	if clause == nil {
		return nil
	}
	return &sql.NullInt64{Int64: clause.Value.Value, Valid: clause.Value.Kind == ddl.Exact}
}

// fitType has AS integer end the sequence where its type ends, unless a bound does so sooner.
func fitType(change *Change, o ddl.Options, ascending bool) error {
	limits := o.Type.Value
	for _, bound := range []*sql.NullInt64{change.MinValue, change.MaxValue} {
		if bound != nil && bound.Valid && (bound.Int64 < limits.Min || bound.Int64 > limits.Max) {
			return o.Type.Pos.Errorf("expected a type that holds the bound %d", bound.Int64)
		}
	}
	if ascending && limits.Max < math.MaxInt64 && (change.MaxValue == nil || !change.MaxValue.Valid) {
		change.MaxValue = new(sequence.Int(limits.Max))
	}
	if !ascending && limits.Min > math.MinInt64 && (change.MinValue == nil || !change.MinValue.Valid) {
		change.MinValue = new(sequence.Int(limits.Min))
	}
	return nil
}

// CreationFrom is ChangeFrom for CREATE SEQUENCE, which has Oracle's default CACHE.
func CreationFrom(o ddl.Options) (Change, error) {
	change, err := ChangeFrom(o, sequence.NewRow("").Definition)
	change.Step, change.MaxStep = cmp.Or(change.Step, new(int64(defaultCache))), cmp.Or(change.MaxStep, new(int64(defaultCache)))
	return change, err
}

// WithFittingCache lowers the default CACHE of a new sequence whose range is too small for it.
func WithFittingCache(r sequence.Record) sequence.Record {
	step := r.FittingStep()
	r.Step, r.MaxStep = step, step
	return r
}
