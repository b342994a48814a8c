package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/idalloc/idalloc/snowflake"
)

const leaseMargin = 5 * 60

// A lease is the stretch of a worker's time that one take and its renewals
// reserved, in Unix seconds.
type lease struct {
	worker, from, until int64
	acknowledged        int64 // the until that its holder has heard of
	used                int64 // the end of the last tick stamped
	ceiling             int64 // on disk
	by                  string
}

// A holder is a process, or all the processes that follow each other on a disk.
type holder struct{ leases []*lease }

func (h *holder) latest(worker int64) *lease {
	for _, l := range slices.Backward(h.leases) {
		if l.worker == worker {
			return l
		}
	}
	return nil
}

// A leaseBook holds every lease and snowflake ID. Unlike the database, it
// forgets nothing in a failover.
type leaseBook struct {
	byWorker map[int64][]*lease
	byToken  map[int64]*lease
	ids      map[stampedID]string // to the process that handed it out
}

type stampedID struct {
	layout *snowflake.Layout
	id     int64
}

func newLeaseBook() leaseBook {
	return leaseBook{byWorker: map[int64][]*lease{}, byToken: map[int64]*lease{}, ids: map[stampedID]string{}}
}

func (b *leaseBook) open(worker, from int64, by string) *lease {
	l := &lease{worker: worker, from: from, until: from, by: by}
	b.byWorker[worker] = append(b.byWorker[worker], l)
	return l
}

func (b *leaseBook) extend(l *lease, token, until int64) error {
	l.until, b.byToken[token] = max(l.until, until), l
	for _, other := range b.byWorker[l.worker] {
		if other != l && max(l.from, other.from) < min(l.until, other.until) {
			return fmt.Errorf("%w: leases %+v and %+v", errOverlap, *other, *l)
		}
	}
	return nil
}

func (l *lease) release(until int64) error {
	l.until, l.acknowledged = until, min(l.acknowledged, until)
	if until < l.used {
		return fmt.Errorf("%w: %+v was released to before its last stamp", errUnreserved, *l)
	}
	return nil
}

// reach returns the end of the worker's last lease.
func (b *leaseBook) reach(worker int64) (until int64) {
	for _, l := range b.byWorker[worker] {
		until = max(until, l.until)
	}
	return until
}

func (b *leaseBook) handOut(layout *snowflake.Layout, id int64, p *process) error {
	if first, seen := b.ids[stampedID{layout, id}]; seen {
		return fmt.Errorf("%w: %s %d went to %s and to %s", errDuplicate, layout.Name(), id, first, p.name)
	}
	b.ids[stampedID{layout, id}] = p.name
	parts, err := layout.Decode(id)
	if err != nil {
		return fmt.Errorf("%w: %s handed out %d: %w", errUnreserved, p.name, id, err)
	}
	start, end := parts.Time.Unix(), parts.Time.Add(layout.Tick()+time.Second-1).Unix()
	for _, l := range slices.Backward(p.holder.leases) {
		if l.worker != parts.Worker || start < l.from || end > l.acknowledged {
			continue
		}
		if l.used = max(l.used, end); p.host.disk != nil {
			return l.checkCeiling()
		}
		return nil
	}
	return fmt.Errorf("%w: %s stamped seconds %d to %d of worker %d in %s", errUnreserved, p.name, start, end, parts.Worker, layout.Name())
}

func (l *lease) checkCeiling() error {
	if l.used > l.ceiling {
		return fmt.Errorf("%w: %+v", errCeiling, *l)
	}
	return nil
}
