package idtext

import (
	"fmt"
	"iter"
	"time"

	"github.com/idalloc/idalloc/snowflake"
)

// Constants are a user's choice of version, type and method. Nil keeps the layout's own.
type Constants struct {
	Version, Type, Method *int64
}

// Apply returns the layout with the chosen constants.
func (c Constants) Apply(l *snowflake.Layout) (*snowflake.Layout, error) {
	for kind, value := range [...]*int64{snowflake.Version: c.Version, snowflake.Type: c.Type, snowflake.Method: c.Method} {
		if value == nil {
			continue
		}
		var err error
		if l, err = l.With(snowflake.Kind(kind), *value); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// MaxSeries is the longest [Series].
const MaxSeries = 1_000_000_000

// Series is a run of hand-made IDs with consecutive sequences, which goes on into the next tick when one is full.
// Its version, type and method are the layout's.
type Series struct {
	Layout           *snowflake.Layout
	Time             time.Time
	Worker, Sequence int64
	Count            int64
}

// IDs checks that the whole series fits the layout, and returns it.
func (s Series) IDs() (iter.Seq[int64], error) {
	first := partsOf(s.Layout, s.Time, s.Worker, s.Sequence)
	if _, err := s.Layout.Make(first); err != nil {
		return nil, err
	}
	if s.Count < 1 || s.Count > MaxSeries {
		return nil, fmt.Errorf("cannot make %d IDs: ask for 1 to %d", s.Count, MaxSeries)
	}
	if _, err := s.Layout.Make(s.At(s.Count - 1)); err != nil {
		return nil, fmt.Errorf("%d IDs do not fit: %w", s.Count, err)
	}
	return func(yield func(int64) bool) {
		for i := range s.Count {
			id, _ := s.Layout.Make(s.At(i)) // it lies between two that fit
			if !yield(id) {
				return
			}
		}
	}, nil
}

// At returns the parts of the ID at index i. At(Count) is where another series could begin.
func (s Series) At(i int64) snowflake.Parts {
	field, _ := s.Layout.Field(snowflake.Sequence)
	position := s.Sequence + i
	millis := s.Time.UnixMilli() + position>>field.Bits*s.Layout.Tick().Milliseconds()
	return partsOf(s.Layout, time.UnixMilli(millis).UTC(), s.Worker, position&field.Max())
}

func partsOf(l *snowflake.Layout, t time.Time, worker, sequence int64) snowflake.Parts {
	constant := func(kind snowflake.Kind) int64 {
		field, _ := l.Field(kind)
		return field.Value
	}
	return snowflake.Parts{
		Time: t, Worker: worker, Sequence: sequence,
		Version: constant(snowflake.Version), Type: constant(snowflake.Type), Method: constant(snowflake.Method),
	}
}
