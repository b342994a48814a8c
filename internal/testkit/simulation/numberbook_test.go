package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/sequence"
)

var (
	errOverlap    = errors.New("two reservations overlap")
	errDuplicate  = errors.New("duplicate ID")
	errUnreserved = errors.New("an ID lies outside its process's reservations")
	errDefinition = errors.New("the definition is broken")
	errCeiling    = errors.New("a stamp lies past the ceiling on disk")
	errNoRecovery = errors.New("no return to numbers")
)

// The books restate the promised figures, so that a slip in the product's own
// constants cannot hide itself.
const (
	firstSnowflake53 = 1 << 52
	firstSnowflake   = 1 << 53
)

// A reservation is the numbers that one write took, whether or not its process
// ever heard of it.
type reservation struct {
	first, last, increment int64
	generation             int64
	by                     string
}

func (r reservation) low() int64  { return min(r.first, r.last) }
func (r reservation) high() int64 { return max(r.first, r.last) }

func (r reservation) overlaps(other reservation) bool {
	return r.low() <= other.high() && other.low() <= r.high()
}

func (r reservation) holds(id int64) bool {
	return r.low() <= id && id <= r.high() && (id-r.first)%r.increment == 0
}

// A numberBook holds all that one sequence ever reserved and handed out. Unlike
// the database, it forgets nothing in a failover.
type numberBook struct {
	name         string
	cycles       bool
	reservations []reservation
	ids          map[int64]string // to the process that handed it out
}

func newNumberBook(row sequence.Row) *numberBook {
	return &numberBook{name: row.Name, cycles: row.Cycle, ids: map[int64]string{}}
}

func (b *numberBook) reserve(r reservation, under sequence.Definition) error {
	sharesSpace := under.HadFallback || fallbackOf(under) != sequence.FallbackNone
	if !allows(under, r, r.first) || !allows(under, r, r.last) || sharesSpace && r.high() >= firstSnowflake53 {
		return fmt.Errorf("%w: %s reserved %+v under %+v", errDefinition, b.name, r, under)
	}
	if b.cycles {
		return nil
	}
	for _, other := range b.reservations {
		if r.overlaps(other) {
			return fmt.Errorf("%w: %s has %+v and %+v", errOverlap, b.name, other, r)
		}
	}
	b.reservations = append(b.reservations, r)
	return nil
}

func (b *numberBook) handOut(id int64, by string) error {
	if first, seen := b.ids[id]; seen && !b.cycles {
		return fmt.Errorf("%w: %s gave %d to %s and to %s", errDuplicate, b.name, id, first, by)
	}
	b.ids[id] = by
	return nil
}

// allows reports whether id, out of r, keeps to the bounds and the increment.
func allows(d sequence.Definition, r reservation, id int64) bool {
	return r.increment == d.IncrementBy &&
		(!d.MinValue.Valid || id >= d.MinValue.Int64) && (!d.MaxValue.Valid || id <= d.MaxValue.Int64)
}

func fallbackOf(d sequence.Definition) sequence.Fallback {
	if d.IncrementBy != 1 || d.MaxValue.Valid || d.Cycle {
		return sequence.FallbackNone
	}
	return d.Fallback
}

// An entitlement is what one process has been told of one sequence.
type entitlement struct {
	open         bool
	reservations []reservation
	rows         []sequence.Row // in the order read
	// inForce is the first of them that the process may still be acting on.
	inForce int
	// lastAwaited is the last of them that came before its call was cancelled. A process may drop any other.
	lastAwaited int
}

func (e *entitlement) read(call context.Context, row sequence.Row) {
	if call.Err() == nil {
		e.lastAwaited = len(e.rows)
	}
	e.rows = append(e.rows, row)
}

func (e *entitlement) find(id int64) (reservation, bool) {
	for _, r := range slices.Backward(e.reservations) {
		if r.holds(id) {
			return r, true
		}
	}
	return reservation{}, false
}

func (e *entitlement) overlaps(r reservation) bool {
	return slices.ContainsFunc(e.reservations, r.overlaps)
}
