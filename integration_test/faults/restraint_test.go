//go:build unix

package faults

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

// watchedContext counts the calls that set out to wait on it.
type watchedContext struct {
	context.Context
	waits atomic.Int64
}

func (c *watchedContext) Done() <-chan struct{} {
	c.waits.Add(1)
	return c.Context.Done()
}

func TestKnownOutageCostsNoWaitAndFewConnections(t *testing.T) {
	t.Parallel()
	const open, window = 500, 5 * time.Second
	// Each starts its outage and returns what ends it.
	for name, begin := range map[string]func(*testing.T, *rig.Database, *rig.Proxy, string) (end func()){
		"refused": func(_ *testing.T, _ *rig.Database, proxy *rig.Proxy, _ string) func() {
			proxy.Cut()
			return proxy.Heal
		},
		"silent": func(_ *testing.T, _ *rig.Database, proxy *rig.Proxy, _ string) func() {
			proxy.Silence()
			return proxy.Heal
		},
		"locked out": func(t *testing.T, db *rig.Database, _ *rig.Proxy, user string) func() {
			db.Admin.MustExec("ALTER USER ? ACCOUNT LOCK", user)
			disconnect(t, db.Admin, user)
			return func() { db.Admin.MustExec("ALTER USER ? ACCOUNT UNLOCK", user) }
		},
		"tables locked": func(t *testing.T, db *rig.Database, _ *rig.Proxy, _ string) func() {
			backup := db.Admin.MustBegin()
			t.Cleanup(func() { _ = backup.Rollback() })
			backup.MustExec("LOCK TABLES id_alloc READ")
			return func() { backup.MustExec("UNLOCK TABLES") }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := rig.Shared(t)
			db, proxy := newDatabase(t, server), rig.NewProxy(t, server.Addr)
			db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, step, max_step, cover) "+
				"SELECT CONCAT('tenant-', worker - 1), 5, 5, 0 FROM id_worker WHERE worker <= ?", open)
			config := newUser(db)
			config.Addr = proxy.Addr
			var dials atomic.Int64
			config.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
				dials.Add(1)
				return new(net.Dialer).DialContext(ctx, network, addr)
			}
			ids, err := allocator.OpenConfig(t.Context(), config, allocator.WithLogger(slog.New(slog.DiscardHandler)))
			require.NoError(t, err)
			defer ids.Close()
			handles := make([]*allocator.Sequence, open)
			for i := range handles {
				handles[i], err = ids.Sequence(t.Context(), fmt.Sprint("tenant-", i))
				require.NoError(t, err)
			}

			end := begin(t, db, proxy, config.User)
			dials.Store(0)
			var callers sync.WaitGroup
			for _, handle := range handles {
				callers.Go(func() {
					id, err := handle.Next(t.Context())
					assert.NoError(t, err)
					assert.True(t, isFallback(id))
				})
			}
			callers.Wait()
			awaitTrue(t, "the outage to be known", func() bool { return !ids.Stats().Database.Up })
			onset := dials.Swap(0)

			ctx, began := &watchedContext{Context: t.Context()}, time.Now()
			for time.Since(began) < window {
				for _, handle := range handles {
					if id, err := handle.Next(ctx); err != nil || !isFallback(id) {
						t.Fatalf("got %d, %v; want a fallback ID", id, err)
					}
				}
				_, err := ids.Sequence(t.Context(), "orders") // never opened
				require.ErrorIs(t, err, allocator.ErrUnavailable)
				time.Sleep(100 * time.Millisecond)
			}
			attempts, elapsed := dials.Load(), time.Since(began)
			t.Logf("%d sequences: %d connection attempts at the onset, then %d in %v", open, onset, attempts, elapsed.Round(time.Millisecond))
			require.Zero(t, ctx.waits.Load(), "calls waited")
			require.LessOrEqual(t, onset, int64(open/10))
			require.LessOrEqual(t, attempts, int64(elapsed.Seconds())+2)

			end()
			for _, handle := range handles {
				awaitTrue(t, "numbers on "+handle.Name(), func() bool {
					id, err := handle.Next(t.Context())
					require.NoError(t, err)
					return !isFallback(id)
				})
			}
		})
	}
}
