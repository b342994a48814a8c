package store

import (
	"cmp"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
)

const (
	// floorPerFence is as far as one fence moves a sequence at the default gap. A new row starts
	// in the first half of that above the floor, so the next fence's floor is a whole gap ahead of it.
	floorPerFence = 200_000_000_000
	// floorForAdmins is how long after a fence a command uses the floor. Later than that, a
	// sequence that an admin creates is new: one that was lost would have been missed by then.
	floorForAdmins = 24 * time.Hour
)

// A Start says where a new sequence begins, if that is not where its definition does.
type Start struct {
	// First is the first number. It and Reason are zero if the sequence was not moved.
	First  int64
	Reason string
}

// A Past is what a database knows of the earlier sequences that a name may have had.
//
// A fence moves only the rows that it finds. So a row that a failover lost, or that was
// dropped, would repeat its numbers if it were made again at its usual start.
type Past struct {
	// Dropped is the row that keeps the counter of a dropped sequence, or nil.
	Dropped *sequence.Row
	// fences and skipped are those of [Server], or 0 where the floor does not count.
	fences, skipped int64
}

// pastOf is for a program, which creates a sequence unasked, at any time after a fence.
func pastOf(server Server, dropped *sequence.Row) Past {
	return Past{Dropped: dropped, fences: server.Fences, skipped: server.Skipped}
}

// PastOfAdmin returns the past of a sequence that a command creates, given the database's time.
func PastOfAdmin(server Server, dropped *sequence.Row, now time.Time) Past {
	if now.After(time.Unix(server.FencedAt, 0).Add(floorForAdmins)) {
		return Past{Dropped: dropped}
	}
	return pastOf(server, dropped)
}

// NewDefaultRow returns the row that [Store.Create] adds.
func NewDefaultRow(name string, server Server, dropped *sequence.Row, chance float64) (sequence.Row, Start, error) {
	row, err := server.Site.Place(sequence.NewRow(name))
	if err != nil {
		return row, Start{}, err
	}
	row.HadFallback = true
	return pastOf(server, dropped).Start(row, server.Site, chance)
}

// Start returns a new row, placed on its site already, moved beyond its past. chance is that of
// [Fence.MoveRow]. The error is a [sequence.ErrInvalid] if the row has no number left there.
func (p Past) Start(row sequence.Row, site Site, chance float64) (sequence.Row, Start, error) {
	var start Start
	moveTo := func(other sequence.Row, reason string) error {
		moved, fits := row.StartingFrom(other)
		switch {
		case !fits && row.Cycle:
		case !fits || !site.Allows(moved):
			return fmt.Errorf("%w %q: it has no number left past %s, at %d; give it a start, as with `idalloc create --start`",
				sequence.ErrInvalid, row.Name, reason, other.MaxID)
		case moved.MaxID != row.MaxID:
			row, start = moved, Start{moved.MaxID, reason}
		}
		return nil
	}
	var err error
	if p.fences > 0 && row.Unbounded() {
		err = moveTo(p.floor(row, chance), "the numbers that a failover or a restore may have lost")
	}
	if p.Dropped != nil {
		row.HadFallback = row.HadFallback || p.Dropped.SharesIDSpace()
		err = cmp.Or(err, moveTo(*p.Dropped, "the numbers of the dropped sequence of that name"))
	}
	return row, start, cmp.Or(err, row.Validate())
}

// floor returns the row as if it had stood at its origin through every fence so far.
func (p Past) floor(row sequence.Row, chance float64) sequence.Row {
	row.MaxID = row.Origin()
	distance := min(p.fences, longestSkip/floorPerFence)*floorPerFence + int64(chance*floorPerFence/2)
	numbers := distance / row.IncrementBy
	_, row = row.Take(max(numbers, -numbers, 1) + p.skipped)
	return row
}
