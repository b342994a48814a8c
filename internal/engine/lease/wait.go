package lease

import (
	"context"
	"errors"
	"time"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/snowflake"
)

// Lacking reports whether an error of [Keeper.Next] is one that a new lease would mend.
func Lacking(err error) bool {
	return errors.Is(err, ErrNone) || errors.Is(err, snowflake.ErrLeaseEnded)
}

// AwaitNext is [Keeper.Next], but waits while a lease is being taken or replaced,
// for at most timeout. It does not wait in an outage, or once an attempt has failed.
func (k *Keeper) AwaitNext(ctx context.Context, layout *snowflake.Layout, monitor *health.Monitor, timeout time.Duration) (int64, error) {
	var expired <-chan time.Time
	for {
		now := monitor.Snapshot()
		id, err := k.Next(ctx, layout)
		if err == nil || !Lacking(err) || now.Uptime.Err() != nil || now.State == health.Up && k.failure() != nil {
			return id, err
		}
		if expired == nil {
			expired = time.After(timeout)
		}
		select {
		case <-now.Changed:
		case <-expired:
			return 0, err
		case <-ctx.Done():
			return 0, err
		}
	}
}
