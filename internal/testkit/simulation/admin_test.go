package simulation

import (
	"database/sql"
	"math"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// randomRow returns a sequence with segments small enough to run out often.
func randomRow(d dice, name string) sequence.Row {
	row := sequence.NewRow(name)
	row.Step, row.MaxStep = pick[int64](d, 1, 3, 10, 10, 50), pick[int64](d, 0, 20, 200)
	row.Fallback = pick(d, sequence.FallbackSnowflake, sequence.FallbackSnowflake53)
	if d.oneIn(3) {
		row.FailoverGap = sequence.Int(pick[int64](d, 0, 5, 40, 300))
	}
	switch d.IntN(12) {
	case 0:
		row.IncrementBy, row.MaxID = 7, -100
	case 1:
		row.IncrementBy, row.MaxID = pick[int64](d, -1, -3), 50
	case 2:
		row.MaxValue = sequence.Int(100 + d.Int64N(2000))
	case 3:
		row.MinValue, row.MaxValue, row.Cycle = sequence.Int(1), sequence.Int(2+d.Int64N(pick[int64](d, 60, 600))), true
	case 4:
		row.MaxID = firstSnowflake53 - 1 - d.Int64N(300)
	case 5:
		row.Fallback, row.IncrementBy, row.MaxID = sequence.FallbackNone, pick[int64](d, 1, 3), math.MaxInt64-1-d.Int64N(500)
	}
	return row
}

// alterations are the changes that an admin may make without causing a repeat.
// Each gets a random amount from 0 to 99.
var alterations = []func(row *sequence.Row, amount int64){
	func(row *sequence.Row, amount int64) { row.Step = 1 + amount/3 },
	func(row *sequence.Row, amount int64) { row.MaxStep = amount },
	func(row *sequence.Row, amount int64) { row.IncrementBy = direction(row) * max(1, amount%8-3) },
	func(row *sequence.Row, amount int64) { *endOf(row) = sequence.Int(ahead(row, 2*amount-40)) },
	func(row *sequence.Row, _ int64) { *endOf(row) = sql.NullInt64{} },
	func(row *sequence.Row, amount int64) { *startOf(row) = sequence.Int(ahead(row, -amount/10)) },
	func(row *sequence.Row, amount int64) { row.MaxID = ahead(row, amount*amount) },
	func(row *sequence.Row, _ int64) { row.Generation = sequence.NewToken() },
	func(row *sequence.Row, amount int64) {
		row.FailoverGap = sql.NullInt64{Int64: amount / 2 * (amount % 2), Valid: amount%2 == 1}
	},
	func(row *sequence.Row, amount int64) {
		row.Fallback = []sequence.Fallback{sequence.FallbackSnowflake, sequence.FallbackSnowflake53, sequence.FallbackNone}[amount%3]
	},
	func(row *sequence.Row, amount int64) {
		row.Kind = []sequence.Kind{sequence.KindSegments, sequence.KindSegments, sequence.KindSnowflake, sequence.KindSnowflake53}[amount%4]
	},
}

func direction(row *sequence.Row) int64 { return max(-1, min(row.IncrementBy, 1)) }

// ahead returns the number that lies distance past the counter, short of overflow.
func ahead(row *sequence.Row, distance int64) int64 {
	if row.MaxID > math.MaxInt64-max(distance, 0) {
		return row.MaxID
	}
	return row.MaxID + direction(row)*distance
}

func endOf(row *sequence.Row) *sql.NullInt64 {
	if row.IncrementBy < 0 {
		return &row.MinValue
	}
	return &row.MaxValue
}

func startOf(row *sequence.Row) *sql.NullInt64 {
	if row.IncrementBy < 0 {
		return &row.MaxValue
	}
	return &row.MinValue
}

// alter changes a row as the admin commands do: after any fence that is due,
// and only if the table's constraints let it.
func (w *world) alter(name string, change func(*sequence.Row)) {
	w.locked(func() {
		w.fence(store.Fence{})
		row := w.row(name)
		if change(&row); row.Validate() != nil {
			return
		}
		w.db.Put(row)
		w.replicate()
		w.tally["alterations"]++
		w.record("alter %+v", row)
	})
}
