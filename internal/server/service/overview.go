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
	Failing                         // its requests fail, or it cannot reserve though the database is up
)

// A SequenceStatus is the stats of a sequence or a series. Numbers and Cause cover
// every way of drawing, and Used is from the row where that was read.
type SequenceStatus struct {
	allocator.SequenceStats
	// IsSeries says that only Name, Numbers, Buffered and Cause are set.
	IsSeries  bool
	UsedKnown bool
	// Failures counts the requests that failed through no fault of their client.
	Failures  int64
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
	// Failures is that of all sequences, and of names that could not be looked up.
	Failures int64

	// Attention has all that are Failing or NearlyFull, and Fullest the one that has used
	// most of its range, whatever the filter. Fullest is nil if none is known to have used any.
	Attention []*SequenceStatus
	Fullest   *SequenceStatus
	// Sequences has the first [Listed] of those Matching the filter.
	Sequences []*SequenceStatus
	Matching  int64
	// NamesKnown is false until the database has listed its sequences.
	NamesKnown bool
	// ReadError is why Used may be out of date though the database is up.
	ReadError error
}

// hiddenCause stands in for that of an outage, which may name another team's sequence.
const hiddenCause = "shown only to a token for all sequences"

// A Viewer says which names an overview may tell of.
type Viewer interface {
	Covers(name string) bool
	CoversAll() bool
}

// Overview checks the database, and lists the viewer's sequences that have filter in their name.
// One of that very name comes first, then those that need attention, then the busiest.
func (s *Service) Overview(ctx context.Context, viewer Viewer, filter string) Overview {
	s.Check(ctx)
	rows := s.snapshot.Load()
	o := s.overview(rows, viewer, filter)
	if !o.Database.Up {
		return o
	}
	// A reader who leaves must not spoil the snapshot for the others.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readWait)
	defer cancel()
	var names []string
	for _, one := range o.Sequences {
		if !one.IsSeries {
			names = append(names, one.Name)
		}
	}
	// The filter may name a sequence that is newer than the last scan.
	mayBeNew := sequence.ValidateName(filter) == nil && !sequence.IsReserved(filter) && viewer.Covers(filter) && !slices.ContainsFunc(names, isNamed(filter))
	if mayBeNew {
		names = append(names, filter)
	}
	readError := s.read(ctx, rows, names)
	if row, _ := rows.row(filter); mayBeNew && row != nil {
		if _, err := s.catalog.open(ctx, filter); err == nil {
			s.stats.expire()
			o = s.overview(rows, viewer, filter)
		}
	}
	o.ReadError = readError
	rank(o.Sequences, rows)
	putFirst(o.Sequences, filter)
	return o
}

// overview goes by what is known already.
func (s *Service) overview(rows *snapshot, viewer Viewer, filter string) Overview {
	stats := s.recentStats()
	o := Overview{
		Health: healthOf(stats), Database: stats.Database, Lease: stats.Lease, Outages: slices.Clone(stats.RecentOutages),
		Failures: s.tallies.failures.Load(), NamesKnown: !s.unscanned.Load(),
	}
	slices.Reverse(o.Outages)
	all := s.statuses(stats)
	if !viewer.CoversAll() {
		all = slices.DeleteFunc(all, func(one *SequenceStatus) bool { return !viewer.Covers(one.Name) })
		for i := range o.Outages {
			o.Outages[i].Cause = hiddenCause
		}
	}
	rank(all, rows)
	part := sequence.FoldName(filter)
	for _, one := range all {
		if one.Condition > Working {
			o.Attention = append(o.Attention, one)
		}
		if one.Condition != Dropped && one.Used > 0 && (o.Fullest == nil || one.Used > o.Fullest.Used) {
			o.Fullest = one
		}
		if strings.Contains(sequence.FoldName(one.Name), part) {
			o.Sequences = append(o.Sequences, one)
		}
	}
	putFirst(o.Sequences, filter)
	o.Matching, o.Sequences = int64(len(o.Sequences)), o.Sequences[:min(len(o.Sequences), Listed)]
	return o
}

// statuses adds the tallies to the allocator's stats, and makes one status of all periods of a series.
func (s *Service) statuses(stats allocator.Stats) []*SequenceStatus {
	all := make([]*SequenceStatus, 0, len(stats.Sequences))
	bySubject := make(map[subject]*SequenceStatus, len(stats.Sequences))
	statusOf := func(of subject) *SequenceStatus {
		key := of.folded()
		if bySubject[key] == nil {
			bySubject[key] = &SequenceStatus{SequenceStats: allocator.SequenceStats{Name: of.name}, IsSeries: of.isSeries}
			all = append(all, bySubject[key])
		}
		return bySubject[key]
	}
	for _, one := range stats.Sequences {
		if status := statusOf(subjectOf(one.Name)); status.IsSeries {
			status.Buffered, status.Cause = status.Buffered+one.Buffered, cmp.Or(status.Cause, one.Cause)
		} else {
			status.SequenceStats = one
		}
	}
	for _, t := range s.tallies.list() {
		if numbers, failures := t.numbers.Load(), t.failures.Load(); numbers > 0 || failures > 0 {
			status := statusOf(t.subject)
			status.Numbers, status.Failures, status.Cause = status.Numbers+numbers, failures, cmp.Or(status.Cause, t.cause(stats.Database.Up))
		}
	}
	return all
}

func isNamed(name string) func(string) bool {
	name = sequence.FoldName(name)
	return func(other string) bool { return sequence.FoldName(other) == name }
}

// putFirst moves the sequence or series of that name to the front, and keeps the order of the rest.
func putFirst(all []*SequenceStatus, name string) {
	front, matches := 0, isNamed(name)
	for i, one := range all {
		if matches(one.Name) {
			copy(all[front+1:i+1], all[front:i])
			all[front] = one
			front++
		}
	}
}

// rank sets each sequence's condition and sorts them.
func rank(all []*SequenceStatus, from *snapshot) {
	for _, one := range all {
		var row *sequence.Row
		var isGone bool
		if !one.IsSeries {
			row, isGone = from.row(one.Name)
		}
		if row != nil {
			one.Used = usedOf(*row)
		}
		// The allocator reports 0 for a sequence that it has opened from the state directory.
		one.UsedKnown = row != nil || one.Used > 0
		one.Condition, one.Problem = conditionOf(one.SequenceStats, row, isGone)
	}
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

func conditionOf(stats allocator.SequenceStats, row *sequence.Row, isGone bool) (Condition, string) {
	remedy := func() string {
		if row == nil {
			return "see `idalloc doctor`"
		}
		return row.EndRemedy()
	}
	switch {
	case isGone && stats.Cause != "":
		return Failing, "it was dropped while in use: stop its clients, or create it again past its highest ID"
	case isGone:
		return Dropped, "it was dropped"
	case stats.Used >= 1 && row != nil && row.Left() == 0:
		return Failing, "it has reached its bound; " + remedy()
	case stats.Cause != "" && stats.FallbackIDs > 0 && stats.Buffered == 0 && stats.Fallback != string(sequence.FallbackNone):
		return Failing, "it serves fallback IDs: " + stats.Cause
	case stats.Cause != "":
		return Failing, stats.Cause
	case stats.Used >= 1:
		return Failing, "its numbers have reached the end of its range, or of what its columns hold; " + remedy()
	case stats.Used > nearlyFull:
		return NearlyFull, fmt.Sprintf("it has used %.0f%% of its range; %s", math.Floor(100*stats.Used), remedy())
	}
	return Working, ""
}
