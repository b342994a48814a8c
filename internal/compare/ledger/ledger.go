// Package ledger records every ID that a run hands out, so that the run can be checked for duplicates.
package ledger

import (
	"cmp"
	"slices"
)

// ID holds a 64-bit ID in Low, or a UUID in both halves.
type ID struct{ High, Low uint64 }

// Int is the ID of a 64-bit number.
func Int(n int64) ID { return ID{Low: uint64(n)} }

// Compare orders IDs as an index does.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.High, other.High), cmp.Compare(id.Low, other.Low))
}

// run is the IDs from first to last, both included, that share a high half.
type run struct{ high, first, last uint64 }

// Ledger belongs to one goroutine. It keeps consecutive IDs as one entry, so a hundred million
// numbers from large segments take a few kilobytes. The zero value is empty.
type Ledger struct {
	runs  []run
	count int64
}

// Add records one ID.
func (l *Ledger) Add(id ID) {
	l.count++
	if n := len(l.runs); n > 0 {
		if r := &l.runs[n-1]; r.high == id.High && r.last+1 == id.Low && id.Low != 0 {
			r.last = id.Low
			return
		}
	}
	l.runs = append(l.runs, run{id.High, id.Low, id.Low})
}

// Count is the number of IDs recorded.
func (l *Ledger) Count() int64 { return l.count }

// Entries is the number of entries held, which is what takes memory.
func (l *Ledger) Entries() int { return len(l.runs) }

// Tally is the outcome of a check.
type Tally struct {
	IDs int64 `json:"ids"`
	// Duplicates counts every appearance of an ID after its first.
	Duplicates int64 `json:"duplicates"`
}

// Add adds the outcome of another check.
func (t *Tally) Add(other Tally) {
	t.IDs += other.IDs
	t.Duplicates += other.Duplicates
}

// Check looks for duplicates within and between the ledgers.
func Check(ledgers ...*Ledger) Tally {
	var tally Tally
	var runs []run
	for _, l := range ledgers {
		tally.IDs += l.count
		runs = append(runs, l.runs...)
	}
	slices.SortFunc(runs, func(a, b run) int {
		if a.high != b.high {
			return cmp.Compare(a.high, b.high)
		}
		return cmp.Compare(a.first, b.first)
	})
	var seen run
	for i, r := range runs {
		if i == 0 || r.high != seen.high || r.first > seen.last {
			seen = r
			continue
		}
		tally.Duplicates += int64(min(r.last, seen.last) - r.first + 1)
		seen.last = max(seen.last, r.last)
	}
	return tally
}

// CheckIDs looks for duplicates in a list.
func CheckIDs(ids []ID) Tally {
	var l Ledger
	for _, id := range ids {
		l.Add(id)
	}
	return Check(&l)
}
