package store

import (
	"database/sql"
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/sequence"
)

// Sites are databases that issue the same sequences' IDs without talking to each
// other. Their numbers are kept apart by this fixed division:
//
//	below 3×10^15            the first site
//	3×10^15 to 4.5×10^15     further sites 1 to 15, 10^14 numbers each
//	above 4.5×10^15          the first site again; fallback IDs begin at 2^52
//
// 10^14 numbers outlast 500 fences at the default gap. The division starts above
// 16-digit numbers that begin with a date, such as 2026030100000001.
const (
	FurtherSitesStart = 3_000_000_000_000_000
	FurtherSitesEnd   = FurtherSitesStart + MaxFurtherSites*SiteSize
	SiteSize          = 100_000_000_000_000
	MaxFurtherSites   = 15

	// MaxIncrementAboveSites binds the first site's sequences above the further sites.
	// A reservation has at most 10^12 numbers, so with this increment none can
	// begin on one side of those sites' ranges and end on the other.
	MaxIncrementAboveSites = 1000
)

// SiteConstraint names the CHECK that keeps a site's counters in its range.
const SiteConstraint = "keep max_id in the range that idalloc site list shows"

// ParkedUntil is the until of a worker that another site owns: Unix second
// 10^11, in the year 5138. No release leases a worker so far ahead.
const ParkedUntil = 100_000_000_000

// Parked reports whether the worker is another site's. A fence moves a parked worker further on.
func (w Worker) Parked() bool { return w.Until >= ParkedUntil }

// A Site is a database's place in the division. The zero Site is a database
// that shares its sequences with none, and has all numbers.
type Site struct {
	// Shared is set on every site, once there is more than one.
	Shared bool
	// Number is 0 on the first site.
	Number int64
}

// Further reports whether `site add` made this site.
func (s Site) Further() bool { return s.Number > 0 }

// Start returns the lowest number of a further site, and 1 on the first.
func (s Site) Start() int64 {
	if !s.Further() {
		return 1
	}
	return FurtherSitesStart + (s.Number-1)*SiteSize
}

// End returns the highest max_id in the site's range. Its numbers are below that.
func (s Site) End() int64 {
	if !s.Further() {
		return FurtherSitesStart - 1
	}
	return s.Start() + SiteSize
}

// Condition returns the SQL of the site's CHECK.
func (s Site) Condition() string {
	if s.Further() {
		// A descending row would hand out max_id itself, which at End is the next site's.
		return fmt.Sprintf("increment_by > 0 AND max_id BETWEEN %d AND %d", s.Start(), s.End())
	}
	return fmt.Sprintf("max_id <= %d OR max_id > %d AND increment_by BETWEEN -%[3]d AND %[3]d", s.End(), int64(FurtherSitesEnd), MaxIncrementAboveSites)
}

// Allows reports whether a row passes the site's CHECK.
func (s Site) Allows(r sequence.Row) bool {
	switch {
	case !s.Shared:
		return true
	case s.Further():
		return r.IncrementBy > 0 && s.Start() <= r.MaxID && r.MaxID <= s.End()
	}
	return r.MaxID <= s.End() || r.MaxID > FurtherSitesEnd && -MaxIncrementAboveSites <= r.IncrementBy && r.IncrementBy <= MaxIncrementAboveSites
}

// Ceiling returns the highest value that may be this site's own number of a
// sequence. A higher one in the user's table came from another site.
func (s Site) Ceiling(r sequence.Row) int64 {
	if !s.Shared || r.MaxID > s.End() {
		return math.MaxInt64
	}
	return s.End() - 1
}

// NotFound is [NotFound] with the remedy for this site. A further one cannot see the first's
// sequences, and one that it made in their place would have numbers that their columns cannot hold.
func (s Site) NotFound(name string) error {
	if !s.Further() {
		return NotFound(name)
	}
	return fmt.Errorf("%w %q on this site: one that is bounded, descends or fills columns narrower than BIGINT lives on the first site only, "+
		"so draw it from there; check any other name with `idalloc list`", ErrNotFound, name)
}

// WhyFirstOnly returns why a sequence cannot be on this further site, or "" if it can.
func (s Site) WhyFirstOnly(r sequence.Row) string {
	switch {
	case !s.Further():
		return ""
	case r.IncrementBy < 0:
		return "it descends"
	case r.MaxValue.Valid:
		return "it has a max_value"
	case r.ColumnMax.Valid && r.ColumnMax.Int64 < s.End():
		return "its columns cannot hold this site's numbers"
	case r.MaxID >= s.End() || r.IncrementBy >= s.End()-max(r.MaxID, s.Start()):
		return "it is past this site's range"
	}
	return ""
}

// Place returns a new sequence as it starts on this site. On a further site that
// is its first number inside the range. min_value is raised to the range's start,
// so that every release counts how full the sequence is from there.
func (s Site) Place(r sequence.Row) (sequence.Row, error) {
	if why := s.WhyFirstOnly(r); why != "" {
		return r, fmt.Errorf("%w %q on this site: %s; such a sequence lives on the first site only", sequence.ErrInvalid, r.Name, why)
	}
	if !s.Further() {
		return r, nil
	}
	if r.MaxID < s.Start() {
		// Whole increments keep odd numbers odd. Each term is reduced first, so that none overflows.
		offset := (r.MaxID%r.IncrementBy - s.Start()%r.IncrementBy) % r.IncrementBy
		r.MaxID, r.HighWater = s.Start()+(offset+r.IncrementBy)%r.IncrementBy, sql.NullInt64{}
	}
	r.MinValue = sequence.Int(max(r.MinValue.Int64, s.Start()))
	return r, nil
}

// Confine returns a row as a fence leaves it. One that would leave the range
// stops at its end, with no number left. Otherwise the CHECK would refuse the
// whole fence, and one sequence would keep all the others in their fallback.
func (s Site) Confine(before, after sequence.Row) sequence.Row {
	if s.Allows(after) || !s.Allows(before) {
		return after
	}
	if after.IncrementBy < 0 {
		after.MaxID, after.HighWater = FurtherSitesEnd+1, sequence.Int(FurtherSitesEnd+2)
	} else {
		after.MaxID, after.HighWater = s.End(), sequence.Int(s.End()-1)
	}
	return after
}
