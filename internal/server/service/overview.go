package service

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

// Listed is the most sequences in an overview.
const Listed = 200

const (
	// nearlyFull is where the alert rule in allocator/prom warns too.
	nearlyFull = 0.8
	// readWait keeps a database that has just gone silent from holding up an overview.
	readWait = time.Second
)

// A Condition says how much attention a sequence needs. Greater needs more.
type Condition int

// The conditions.
const (
	Dropped    Condition = iota - 1 // its row is gone, and no client asks for it
	Working                         // it needs none
	NearlyFull                      // it will fail unless an admin acts
	Failing                         // it cannot reserve, though the database may be up
)

// A SequenceStatus is a sequence's stats, with Used from its row where that was read.
type SequenceStatus struct {
	allocator.SequenceStats
	Condition Condition
	// Problem says what is wrong and what to do, unless the sequence is Working.
	Problem string
}

// An Overview is what someone on call needs to know of a server.
type Overview struct {
	Health   Health
	Database allocator.DatabaseStats
	Lease    allocator.LeaseStats
	Outages  []allocator.Outage // the latest first

	// Attention has all that are Failing or NearlyFull, whatever the filter.
	Attention []*SequenceStatus
	// Sequences has the first [Listed] of those Matching the filter.
	Sequences []*SequenceStatus
	Matching  int64
	// ReadError is why Used may be out of date though the database is up.
	ReadError error
}

// Overview checks the database, and lists the sequences that have filter in
// their name. Those that need attention come first, then the busiest.
func (s *Service) Overview(ctx context.Context, filter string) Overview {
	s.Check(ctx)
	stats, rows := s.recentStats(), s.snapshot.Load()
	o := Overview{Health: healthOf(stats), Database: stats.Database, Lease: stats.Lease, Outages: slices.Clone(stats.RecentOutages)}
	slices.Reverse(o.Outages)

	all := make([]*SequenceStatus, 0, len(stats.Sequences))
	for _, one := range stats.Sequences {
		// The row of a series' period is no news until it fails.
		if one.Cause != "" || !series.IsPeriodRow(one.Name) {
			all = append(all, &SequenceStatus{SequenceStats: one})
		}
	}
	rank(all, rows)
	filter = sequence.FoldName(filter)
	var names []string
	for _, one := range all {
		if one.Condition > Working {
			o.Attention = append(o.Attention, one)
		}
		if strings.Contains(sequence.FoldName(one.Name), filter) {
			if o.Matching++; o.Matching <= Listed {
				o.Sequences, names = append(o.Sequences, one), append(names, one.Name)
			}
		}
	}
	if stats.Database.Up {
		// A reader who leaves must not spoil the snapshot for the others.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readWait)
		defer cancel()
		o.ReadError = s.read(ctx, rows, names)
		rank(o.Sequences, rows)
	}
	return o
}

// rank sets each sequence's condition and sorts them.
func rank(all []*SequenceStatus, from *snapshot) {
	from.mu.Lock()
	for _, one := range all {
		row, wasRead := from.rows[sequence.FoldName(one.Name)]
		if row != nil {
			one.Used = usedOf(*row)
		}
		one.Condition, one.Problem = conditionOf(one.SequenceStats, row, wasRead)
	}
	from.mu.Unlock()

	slices.SortFunc(all, func(a, b *SequenceStatus) int {
		if a.Condition != b.Condition {
			return cmp.Compare(b.Condition, a.Condition)
		}
		busier, fuller := cmp.Compare(b.Numbers+b.FallbackIDs, a.Numbers+a.FallbackIDs), cmp.Compare(b.Used, a.Used)
		if a.Condition == NearlyFull {
			return cmp.Or(fuller, strings.Compare(a.Name, b.Name))
		}
		return cmp.Or(busier, fuller, strings.Compare(a.Name, b.Name))
	})
}

func conditionOf(stats allocator.SequenceStats, row *sequence.Row, wasRead bool) (Condition, string) {
	switch {
	case wasRead && row == nil && stats.Cause != "":
		return Failing, "it was dropped while in use: stop its clients, or create it again past its highest ID"
	case wasRead && row == nil:
		return Dropped, "it was dropped"
	case stats.Used >= 1 && row != nil && row.Left() == 0:
		return Failing, row.Exhausted().Error()
	case stats.Cause != "" && stats.FallbackIDs > 0 && stats.Buffered == 0 && stats.Fallback != string(sequence.FallbackNone):
		return Failing, "it serves fallback IDs: " + stats.Cause
	case stats.Cause != "":
		return Failing, stats.Cause
	case stats.Used >= 1:
		return Failing, "its numbers have reached the end of its range, or of what its columns hold: see `idalloc doctor`"
	case stats.Used > nearlyFull:
		return NearlyFull, fmt.Sprintf("it has used %.0f%% of its range: move its bound with `idalloc alter`, or widen its columns", math.Floor(100*stats.Used))
	}
	return Working, ""
}
