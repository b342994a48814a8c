package sequence

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/idalloc/idalloc/segment"
)

var (
	// ErrInvalid marks a name or row that breaks the rules.
	ErrInvalid = errors.New("invalid sequence")
	// ErrExhausted means that a sequence which does not cycle has reached its bound.
	ErrExhausted = errors.New("sequence exhausted")
	// ErrByTime answers a request for numbers from a sequence whose kind is snowflake IDs.
	ErrByTime = errors.New("the sequence serves IDs by time")
)

// A Row is a sequence as id_alloc holds it.
type Row struct {
	Name string `db:"biz_tag"`
	Definition
	// MaxID is the first number not yet reserved and HighWater the last one
	// reserved. They are equal only at the ends of int64, once nothing is left.
	MaxID      int64         `db:"max_id"`
	HighWater  sql.NullInt64 `db:"high_water"`
	Generation int64         `db:"generation"`
	// Kind stands outside the definition because a writer may ignore it, as Leaf does.
	// That is safe: numbers and snowflake IDs lie in separate ranges. A write
	// tests it only if it is segments, and it is empty where it is not known.
	Kind Kind
	// ColumnMin and ColumnMax are what the narrowest of the user's remembered
	// columns holds. They bound what commands may set, not what is reserved.
	ColumnMin, ColumnMax sql.NullInt64
	// Cover is how many seconds of numbers a process keeps in memory. It only
	// sizes reservations, so no write tests it.
	Cover int64
}

// A Kind says where a sequence's IDs come from while the database is up.
type Kind string

// The values of the kind column.
const (
	KindSegments    Kind = "segments"
	KindSnowflake   Kind = "snowflake"
	KindSnowflake53 Kind = "snowflake53"
)

// ByTime reports whether the sequence serves snowflake IDs at all times.
func (r Row) ByTime() bool { return r.Kind == KindSnowflake || r.Kind == KindSnowflake53 }

// A Record is a row with the columns that only people read.
type Record struct {
	Row
	Description string `db:"description"`
	UpdateTime  int64  `db:"update_time"` // Unix seconds
}

// Updated returns UpdateTime as a time.
func (r Record) Updated() time.Time { return time.Unix(r.UpdateTime, 0).UTC() }

// NewRow returns a row with the columns' defaults.
func NewRow(name string) Row {
	return Row{
		Name:       name,
		Definition: Definition{Step: 1000, MaxStep: DefaultMaxStep, IncrementBy: 1, Fallback: FallbackSnowflake53},
		MaxID:      1,
		Generation: NewToken(),
		Kind:       KindSegments,
		Cover:      DefaultCover,
	}
}

// NewToken returns a positive random value, for a generation or a lease.
func NewToken() int64 { return 1 + rand.Int64N(math.MaxInt64-1) }

// Counter returns how far the sequence has been reserved.
func (r Row) Counter() segment.Counter {
	return segment.Counter{Next: r.MaxID, Spent: r.HighWater == Int(r.MaxID)}
}

// Left returns how many numbers remain before the sequence ends or wraps.
func (r Row) Left() int64 { return r.Rules().Left(r.Counter()) }

// Used returns the part of the sequence's range that is reserved, from 0 to 1.
// Without a bound to start from, the range starts at 1, or -1 when descending.
func (r Row) Used() float64 {
	rules := r.Rules()
	start := r.MinValue
	if !start.Valid {
		start = Int(min(1, r.MaxID))
	}
	if r.IncrementBy < 0 {
		if start = r.MaxValue; !start.Valid {
			start = Int(max(-1, r.MaxID))
		}
	}
	all := rules.Left(segment.Counter{Next: start.Int64})
	if all == 0 {
		return 1
	}
	return float64(max(0, all-r.Left())) / float64(all)
}

// Fullness is [Row.Used] for the part of the range that the remembered columns
// hold. A sequence without bounds that fills an INT column is full at 2^31-1.
func (r Row) Fullness() float64 { return r.withinColumns().Used() }

// LeftInColumns is [Row.Left] for that part of the range.
func (r Row) LeftInColumns() int64 { return r.withinColumns().Left() }

func (r Row) withinColumns() Row {
	if r.IncrementBy > 0 && r.ColumnMax.Valid {
		r.MaxValue = Int(min(r.Rules().Max, r.ColumnMax.Int64))
	} else if r.IncrementBy < 0 && r.ColumnMin.Valid {
		r.MinValue = Int(max(r.Rules().Min, r.ColumnMin.Int64))
	}
	return r
}

// Exhausted returns the [ErrExhausted] for a row that has no number left, with the remedy.
func (r Row) Exhausted() error {
	remedy := "raise its max_value"
	switch {
	case r.IncrementBy < 0 && r.MinValue.Valid:
		remedy = "lower its min_value"
	case r.IncrementBy < 0 || r.MaxValue != Int(r.Rules().Max):
		remedy = "it has no room left, so move to a new sequence"
	}
	return fmt.Errorf("%w: %q has reached its bound: %s", ErrExhausted, r.Name, remedy)
}

// Take reserves up to n numbers and returns them with the row that records it.
// The segment is empty when the sequence is exhausted.
func (r Row) Take(n int64) (segment.Segment, Row) {
	taken, _, wrapped := r.Rules().Take(r.Counter(), n)
	if taken.Count == 0 {
		return taken, r
	}
	if wrapped {
		r.Generation = NewToken()
	}
	return taken, r.ReservedThrough(taken.Last())
}

// ReservedThrough returns the row whose last reserved number is the given one.
func (r Row) ReservedThrough(number int64) Row {
	after := r.Rules().After(number)
	if after.Spent {
		number = after.Next
	}
	r.MaxID, r.HighWater, r.HadFallback = after.Next, Int(number), r.SharesIDSpace()
	return r
}

// Passed reports whether the counter is beyond the given number.
func (r Row) Passed(number int64) bool {
	if r.IncrementBy < 0 {
		return r.MaxID < number || r.MaxID == math.MinInt64 && r.Counter().Spent
	}
	return r.MaxID > number || r.MaxID == math.MaxInt64 && r.Counter().Spent
}

// Validate repeats the table's CHECK constraints, which an admin can switch
// off. It returns an [ErrInvalid].
func (r Row) Validate() error {
	if err := ValidateName(r.Name); err != nil {
		return err
	}
	if advice := r.advice(); advice != "" {
		return fmt.Errorf("%w %q: %s", ErrInvalid, r.Name, advice)
	}
	return nil
}

func (r Row) advice() string {
	ascending := r.IncrementBy > 0
	switch {
	case r.Step < 1 || r.Step > StepLimit:
		return fmt.Sprintf("step is %d; set it from 1 to 10^12", r.Step)
	case r.MaxStep < 0 || r.MaxStep > StepLimit:
		return fmt.Sprintf("max_step is %d; set it from 0 to 10^12", r.MaxStep)
	case r.Cover < 0 || r.Cover > CoverLimit:
		return fmt.Sprintf("cover is %d; set it from 0 to %d seconds", r.Cover, int64(CoverLimit))
	case r.IncrementBy == 0:
		return "increment_by is 0; set it above or below"
	case r.Fallback != FallbackSnowflake && r.Fallback != FallbackSnowflake53 && r.Fallback != FallbackNone:
		return fmt.Sprintf("fallback is %q; set it to snowflake, snowflake53 or none", r.Fallback)
	case r.ByTime() && !r.FallsBack():
		_, whyNone := r.EffectiveFallback()
		return fmt.Sprintf("kind %s needs a fallback in force, but %s; change that, or set kind to segments", r.Kind, whyNone)
	case r.FailoverGap.Valid && r.FailoverGap.Int64 < 0:
		return "failover_gap is negative; set it to 0 or more, or NULL"
	case r.Cycle && ascending && !r.MaxValue.Valid:
		return "it cycles but has no end; set max_value"
	case r.Cycle && !ascending && !r.MinValue.Valid:
		return "it cycles but has no end; set min_value"
	case (r.Cycle || r.MinValue.Valid && r.MaxValue.Valid) && r.Rules().Min >= r.Rules().Max:
		return "set min_value below max_value"
	case ascending && r.MinValue.Valid && r.MaxID < r.MinValue.Int64:
		return fmt.Sprintf("the next number, %d, is below min_value; start higher or lower min_value", r.MaxID)
	case !ascending && r.MaxValue.Valid && r.MaxID > r.MaxValue.Int64:
		return fmt.Sprintf("the next number, %d, is above max_value; start lower or raise max_value", r.MaxID)
	case r.HighWater.Valid && !r.Passed(r.HighWater.Int64):
		return fmt.Sprintf("max_id %d would repeat IDs; move it beyond %d, the last number reserved", r.MaxID, r.HighWater.Int64)
	case r.SharesIDSpace() && r.MaxID >= FallbackFloor && r.MaxID-FallbackFloor >= max(r.IncrementBy, 0):
		return fmt.Sprintf("%d lies among the fallback IDs; stay below 2^52, or create the sequence with fallback none", r.MaxID)
	}
	return ""
}
