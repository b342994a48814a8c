package lease

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/statedir"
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
	if before := k.problem.Swap(&err); err != nil && (before == nil || *before == nil) {
		k.log.Warn("cannot take or renew a snowflake lease", "cause", err)
	}
	return err
}

func (k *Keeper) upkeep(ctx context.Context, installation int64) error {
	if k.resumed != 0 && k.resumed != installation {
		k.drop("it was saved for other tables")
	}
	if h := k.current.Load(); h != nil {
		if settled, err := k.renew(ctx, h); err != nil || settled {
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

// renew reports whether the lease is settled, so that no other is needed.
func (k *Keeper) renew(ctx context.Context, h *held) (settled bool, err error) {
	row, now, err := k.store.Worker(ctx, h.worker)
	if err != nil {
		return false, err
	}
	until, _ := h.bounds()
	switch {
	case row.Until < max(until, k.floor):
		k.rewound = store.Worker{ID: h.worker, Until: max(until, k.floor)}
		k.drop("the database has forgotten it")
		return false, nil
	case row.Token != k.token && k.resumed != 0:
		k.drop("another process may have resumed it")
		return false, nil
	case row.Token != k.token:
		// What was reserved stays ours, but cannot be extended.
		h.extend(until, now)
		// A worker that an admin has set aside for long may be given back by hand.
		if row.Token == 0 && row.Until < now.Unix()+maxFloorLead {
			k.floor = row.Until
		}
		return false, nil
	}
	next := store.Worker{ID: row.ID, Token: k.token, Holder: k.holder, Until: max(row.Until, now.Unix()+store.LeaseSpan, h.used()+tail)}
	if k.resumed != 0 {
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
		k.log.Info("snowflake lease resumed", "worker", h.worker)
	}
	k.token, k.resumed = next.Token, 0
	h.extend(next.Until, now)
	return true, h.save(k.token)
}

func (k *Keeper) drop(cause string) {
	h := k.replace(nil)
	k.log.Warn("snowflake lease dropped", "worker", h.worker, "cause", cause)
	if k.disk != nil {
		if err := k.disk.SaveLease(statedir.Lease{}); err != nil {
			k.log.Warn("cannot erase the saved lease", "cause", err)
		}
	}
}

// take leases the worker that has been free longest, or will be free first. A
// process that can still use its own lease does not take a live holder's.
func (k *Keeper) take(ctx context.Context, installation int64) error {
	for range maxTakeAttempts {
		row, now, err := k.store.OldestWorker(ctx)
		if err != nil {
			return err
		}
		from := max(now.Unix(), row.Until+store.LeaseMargin)
		if h := k.current.Load(); h != nil && !row.Free(now) && !h.runningLow() {
			return nil
		}
		if from > now.Unix()+maxLead {
			return fmt.Errorf("every worker is reserved until %s or later: check the database's clock, and see `idalloc workers`",
				time.Unix(row.Until, 0).UTC().Format(time.DateOnly))
		}
		next := store.Worker{ID: row.ID, Token: sequence.NewToken(), Holder: k.holder, Until: max(now.Unix()+store.LeaseSpan, from+tail)}
		matched, err := k.store.SwapWorker(ctx, row, next)
		if err != nil {
			return err
		}
		if !matched {
			continue
		}
		h := newHeld(statedir.Lease{Installation: installation, Worker: row.ID, Token: next.Token, Ceiling: from, Until: next.Until}, now, k.disk)
		k.replace(h)
		k.token = next.Token
		k.log.Info("snowflake lease taken", "worker", row.ID, "from", time.Unix(from, 0).UTC(), "until", time.Unix(next.Until, 0).UTC())
		return h.save(k.token)
	}
	return errors.New("other processes took each worker first")
}

func (h *held) runningLow() bool {
	until, now := h.bounds()
	return until-now.Unix() < lowOnTime || until-h.used() < tail/3
}
