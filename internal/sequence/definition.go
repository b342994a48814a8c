package sequence

import (
	"database/sql"
	"math"

	"github.com/idalloc/idalloc/segment"
)

const (
	// FallbackFloor is the lowest fallback ID. A sequence that has ever had a
	// fallback keeps its numbers below it.
	FallbackFloor = 1 << 52
	// StepLimit is the most that step and max_step may be.
	StepLimit = 1_000_000_000_000
	// DefaultMaxStep holds the default cover at up to 27,000 numbers a second.
	DefaultMaxStep = 100_000_000
	// FormerMaxStep is the default that rows stored by the first two releases have.
	FormerMaxStep = 1_000_000
)

// Fallback says what a sequence serves in an outage once its buffer is empty.
type Fallback string

// The values of the fallback column.
const (
	FallbackSnowflake   Fallback = "snowflake"
	FallbackSnowflake53 Fallback = "snowflake53"
	FallbackNone        Fallback = "none"
)

// A Definition is the part of a row that reserving leaves alone, but for
// setting HadFallback once.
type Definition struct {
	Step        int64         `db:"step"`
	MaxStep     int64         `db:"max_step"`
	IncrementBy int64         `db:"increment_by"`
	MinValue    sql.NullInt64 `db:"min_value"`
	MaxValue    sql.NullInt64 `db:"max_value"`
	FailoverGap sql.NullInt64 `db:"failover_gap"`
	Fallback    Fallback      `db:"fallback"`
	Cycle       bool          `db:"cycle"`
	HadFallback bool          `db:"had_fallback"`
}

// Int returns a column value that is not NULL.
func Int(value int64) sql.NullInt64 { return sql.NullInt64{Int64: value, Valid: true} }

// EffectiveFallback returns the fallback in force and, if that is none, why.
// Snowflake IDs would break the rules of any but a plain sequence.
func (d Definition) EffectiveFallback() (fallback Fallback, whyNone string) {
	switch {
	case d.Fallback == FallbackNone:
		return FallbackNone, "it is switched off"
	case d.Cycle:
		return FallbackNone, "the sequence cycles"
	case d.IncrementBy != 1:
		return FallbackNone, "increment_by is not 1"
	case d.MaxValue.Valid:
		return FallbackNone, "max_value is set"
	}
	return d.Fallback, ""
}

// FallsBack reports whether a fallback is in force.
func (d Definition) FallsBack() bool {
	fallback, _ := d.EffectiveFallback()
	return fallback != FallbackNone
}

// SharesIDSpace reports whether fallback IDs may exist for the sequence.
func (d Definition) SharesIDSpace() bool { return d.HadFallback || d.FallsBack() }

// LargestSegment returns the most numbers that one reservation takes.
func (d Definition) LargestSegment() int64 { return max(d.Step, d.MaxStep) }

// Unbuffered reports whether each number must be reserved after its caller has
// asked for it, as with Oracle's ORDER. That keeps numbers in order across processes.
func (d Definition) Unbuffered() bool { return d.LargestSegment() == 1 }

// Rules fills in the bounds that the columns leave open. As in Oracle, a cycle
// with no bound to wrap to wraps to 1, or -1 when it descends.
func (d Definition) Rules() segment.Rules {
	rules := segment.Rules{Increment: d.IncrementBy, Min: math.MinInt64, Max: math.MaxInt64, Cycle: d.Cycle}
	if d.Cycle {
		rules.Min, rules.Max = 1, -1
	}
	if d.MinValue.Valid {
		rules.Min = d.MinValue.Int64
	}
	if d.MaxValue.Valid {
		rules.Max = d.MaxValue.Int64
	}
	if d.SharesIDSpace() {
		rules.Max = min(rules.Max, FallbackFloor-1)
	}
	return rules
}
