package site

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

// The rules of a grant, with no I/O.

// setAsideLead tells an admin's reservation of a worker from a lease or a fence, which reach some hours ahead.
const setAsideLead = 24 * time.Hour

// leasable reports whether a worker is neither parked nor set aside by an admin.
func leasable(w store.Worker, now time.Time) bool { return w.Until <= now.Add(setAsideLead).Unix() }

// firstSite is what the first database holds.
type firstSite struct {
	grants  []Grant
	workers []store.Worker
	now     time.Time
}

// grant returns what a site is to have. wanted has its name, its address and the
// installations. It has a number and workers too if the site holds them already,
// in which case the first site may have lost its own record in a failover.
// known says whether the first site has that record.
func (f firstSite) grant(wanted Grant, workers int) (g Grant, known bool, err error) {
	g = wanted
	g.Until = map[int64]int64{}
	maps.Copy(g.Until, wanted.Until)
	for _, old := range f.grants {
		if err := conflict(old, wanted); err != nil {
			return g, false, err
		}
		if old.Installation == wanted.Installation {
			known, g.Number, g.Name = true, old.Number, old.Name
			for worker, until := range old.Until {
				g.Until[worker] = max(g.Until[worker], until)
			}
		}
	}
	if g.Number == 0 {
		if err := f.choose(&g, workers); err != nil {
			return g, false, err
		}
	}
	for _, w := range f.workers {
		if until, granted := g.Until[w.ID]; granted && !w.Parked() {
			// Its holder keeps the lease that it has. The rest is a fence's margin, for leases that a failover has lost.
			g.Until[w.ID] = max(until, store.Fence{}.MoveWorker(w, f.now.Unix()).Until)
		}
	}
	return g, known, nil
}

// conflict returns why a grant on record rules out the wanted one.
func conflict(old, wanted Grant) error {
	sameName, sameDatabase := strings.EqualFold(old.Name, wanted.Name), old.Installation == wanted.Installation
	switch {
	case sameDatabase && !sameName:
		return fmt.Errorf("%s is site %q already, or a copy of it: give that name, or an empty database", wanted.Address, old.Name)
	case sameDatabase && old.Delivered && !wanted.Delivered:
		return fmt.Errorf("%s has lost what it was given as site %q, and may have handed out IDs from that: "+
			"stop its processes, and add an empty database under a new name", wanted.Address, old.Name)
	case sameDatabase:
		return nil
	case sameName:
		return fmt.Errorf("site %q is another database, last seen at %s: its numbers and workers are never given twice, so choose another name", old.Name, old.Address)
	}
	overlap := old.Number == wanted.Number
	for worker := range wanted.Until {
		_, taken := old.Until[worker]
		overlap = overlap || taken
	}
	if overlap {
		return fmt.Errorf("the first site lost its record of %q, and then gave the same numbers or workers to %q, so they can repeat each other's IDs: "+
			"stop the processes of %[1]q, and add an empty database under a new name in its place", wanted.Name, old.Name)
	}
	return nil
}

// choose gives g the next range and the highest workers. Older systems, for which
// admins set workers aside, count theirs from the bottom.
func (f firstSite) choose(g *Grant, workers int) error {
	g.Number = 1
	for _, old := range f.grants {
		g.Number = max(g.Number, old.Number+1)
	}
	if g.Number > store.MaxFurtherSites {
		return fmt.Errorf("all %d ranges for further sites have been given away: let this region draw from one of those sites", store.MaxFurtherSites)
	}
	spare := workerIDs(f.workers, func(w store.Worker) bool { return leasable(w, f.now) && !f.hasGiven(w.ID) })
	if workers >= len(spare) {
		return fmt.Errorf("the first site has %d workers that it can lease, and must keep some: give --workers a number below that", len(spare))
	}
	for _, worker := range spare[len(spare)-workers:] {
		g.Until[worker] = 0
	}
	return nil
}

func (f firstSite) hasGiven(worker int64) bool {
	for _, old := range f.grants {
		if _, given := old.Until[worker]; given {
			return true
		}
	}
	return false
}
