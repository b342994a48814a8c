package lease

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/engine/statedir"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Upkeep renews the lease, or takes one where that is needed. installation is
// that of the database's tables.
func (k *Keeper) Upkeep(ctx context.Context, installation int64) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	err := k.upkeep(ctx, installation)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if before := k.lastError.Swap(&err); err != nil && (before == nil || *before == nil) {
		k.log.Warn("cannot take or renew a snowflake lease", "cause", err)
	}
	return err
}

func (k *Keeper) upkeep(ctx context.Context, installation int64) error {
	if k.resumed != 0 && k.resumed != installation {
		k.drop("it was saved for other tables")
	}
	if active := k.current.Load(); active != nil {
		if renewed, err := k.renew(ctx, active); err != nil || renewed {
			return err
		}
	}
	if k.rewound.ID != 0 {
		if _, err := k.store.Fence(ctx, store.Fence{Rewound: k.rewound}); err != nil {
			return err
		}
		k.rewound = store.Worker{}
	}
	return k.take(ctx, installation)
}

// renew extends the lease if the worker is still ours. If not, it decides whether
// the rest of the lease may still be used.
func (k *Keeper) renew(ctx context.Context, active *activeLease) (renewed bool, err error) {
	row, now, err := k.store.Worker(ctx, active.worker)
	if err != nil {
		return false, err
	}
	_, until, _ := active.bounds()
	switch {
	case row.Until < max(until, k.fencedUntil):
		k.rewound = store.Worker{ID: active.worker, Until: max(until, k.fencedUntil)}
		k.drop("the database has forgotten it")
		return false, nil
	case row.Token != k.token && k.resumed != 0:
		k.drop("another process may have resumed it")
		return false, nil
	case row.Token != k.token:
		// A fence or another process has taken the worker, from beyond our end.
		// What was reserved stays ours, but cannot be extended.
		active.extend(until, now)
		// A worker that an admin has set aside may be given back by hand, which is no rewind.
		if row.Token == 0 && row.Until < now.Unix()+maxFenceLead {
			if k.Fenced != nil && row.Until != k.fencedUntil {
				k.Fenced()
			}
			k.fencedUntil = row.Until
		}
		return false, nil
	}
	next := store.Worker{ID: row.ID, Token: k.token, Holder: k.holder, Until: max(row.Until, now.Unix()+store.LeaseSpan, active.used()+tail)}
	if k.resumed != 0 {
		// Of two processes that have resumed copies of one lease, only one gets this through.
		next.Token = sequence.NewToken()
	}
	matched, err := k.store.SwapWorker(ctx, row, next)
	if err != nil {
		return false, err
	}
	if !matched {
		return false, errors.New("the worker's row changed during renewal")
	}
	if k.resumed != 0 {
		k.log.Info("snowflake lease resumed", "worker", active.worker)
	}
	k.token, k.resumed = next.Token, 0
	active.extend(next.Until, now)
	return true, active.save(k.token)
}

func (k *Keeper) drop(cause string) {
	active := k.replace(nil)
	k.log.Warn("snowflake lease dropped", "worker", active.worker, "cause", cause)
	if k.disk != nil {
		if err := k.disk.SaveLease(statedir.Lease{}); err != nil {
			k.log.Warn("cannot erase the saved lease", "cause", err)
		}
	}
}

// take leases a free worker, or else one of those that will be free first. A
// process that can still use its own lease does not take a live holder's.
func (k *Keeper) take(ctx context.Context, installation int64) error {
	for range maxTakeAttempts {
		row, now, err := k.store.OldestWorker(ctx)
		if err != nil {
			return err
		}
		from := max(now.Unix(), row.Until+store.LeaseMargin)
		if active := k.current.Load(); active != nil && !row.Free(now) && !active.runningLow() {
			return nil
		}
		if from > now.Unix()+maxLead {
			return fmt.Errorf("every worker is reserved until %s or later: check the database's clock, and see `idalloc workers`",
				time.Unix(row.Until, 0).UTC().Format(time.DateOnly))
		}
		next := store.Worker{ID: row.ID, Token: sequence.NewToken(), Holder: k.holder, Until: max(now.Unix()+store.LeaseSpan, max(from, k.mustFollow(now))+tail)}
		matched, err := k.store.SwapWorker(ctx, row, next)
		if err != nil {
			return err
		}
		if !matched {
			continue
		}
		active := newActiveLease(statedir.Lease{Installation: installation, Worker: row.ID, Token: next.Token, Ceiling: from, Until: next.Until}, now, k.disk)
		k.replace(active)
		from, _, _ = active.bounds()
		k.token = next.Token
		k.log.Info("snowflake lease taken", "worker", row.ID, "from", time.Unix(from, 0).UTC(), "until", time.Unix(next.Until, 0).UTC())
		return active.save(k.token)
	}
	return errors.New("other processes took each worker first")
}

// mustFollow returns the second before which a new lease is of no use to this
// process. It gives up on order where that would set a worker aside for over a month.
func (k *Keeper) mustFollow(now time.Time) int64 {
	second := k.lastUsed
	if active := k.current.Load(); active != nil {
		second = max(second, active.stamped())
	}
	if !k.inOrder.Load() || second > now.Unix()+maxLead {
		return 0
	}
	return second
}
