package allocator_test

import (
	"context"
	"fmt"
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

// stallCommits has a server wait for the acknowledgement of a replica that it does not have.
func stallCommits(t *testing.T, server *rig.Server, mariaDB bool) (resume func()) {
	variable := "rpl_semi_sync_master"
	if !mariaDB {
		variable = "rpl_semi_sync_source"
		server.Admin.MustExec("INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'")
	}
	server.Admin.MustExec(fmt.Sprintf("SET GLOBAL %[1]s_timeout = 600000; SET GLOBAL %[1]s_enabled = ON", variable))
	resume = sync.OnceFunc(func() { server.Admin.MustExec("SET GLOBAL " + variable + "_enabled = OFF") })
	t.Cleanup(resume)
	return resume
}

// keepDrawing draws from each sequence until the test ends, and fails it on any error.
func keepDrawing(t *testing.T, sequences []*allocator.Sequence) {
	var load sync.WaitGroup
	t.Cleanup(load.Wait)
	for _, sequence := range sequences {
		load.Go(func() {
			for pace := time.Tick(20 * time.Millisecond); t.Context().Err() == nil; <-pace {
				if _, err := sequence.Next(t.Context()); t.Context().Err() == nil && !assert.NoError(t, err) {
					return
				}
			}
		})
	}
}

func awaitOutage(t *testing.T, ids *allocator.Allocator, cause string) {
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Contains(t, ids.Stats().Database.Cause, cause) }, time.Minute, 10*time.Millisecond)
}

func TestStalledCommitsAreAnOutageThatCostsFewConnections(t *testing.T) {
	t.Parallel()
	for name, mariaDB := range map[string]bool{"MySQL": false, "MariaDB": true} {
		for _, length := range []time.Duration{5 * time.Second, 80 * time.Second} {
			t.Run(fmt.Sprint(name, " ", length), func(t *testing.T) {
				if length > time.Minute {
					rig.Slow(t)
				}
				t.Parallel()
				server := rig.Start(t, rig.Replicable(mariaDB))
				db := migrated(t, server, unbufferedRows("s", 40))
				user := newUser(db, "")
				ids := open(t, user.FormatDSN())
				sequences := openRows(t, ids, "s", 40)
				keepDrawing(t, sequences)

				resume := stallCommits(t, server, mariaDB)
				awaitOutage(t, ids, "commits do not finish")
				var most int
				for until := time.Now().Add(length); time.Now().Before(until); time.Sleep(100 * time.Millisecond) {
					var connections int
					require.NoError(t, db.Admin.Get(&connections, "SELECT COUNT(*) FROM information_schema.processlist WHERE user = ?", user.User))
					most = max(most, connections)
					require.False(t, ids.Stats().Database.Up)
				}
				t.Logf("at most %d connections", most)
				require.LessOrEqual(t, most, 14)
				resume()
				awaitNumber(t, sequences[0])
			})
		}
	}
}

// The old primary's connections stay open and silent, and its probe never commits.
func TestNumbersReturnWhenAnotherPrimaryTakesTheAddressOfASilentOne(t *testing.T) {
	t.Parallel()
	primary, replica := rig.Start(t, rig.Replicable(false)), rig.Start(t, rig.Replicable(false))
	replica.Follow(t, primary)
	db, proxy := migrated(t, primary, unbufferedRows("s", 8)), rig.NewProxy(t, primary.Addr)
	var address atomic.Pointer[string]
	address.Store(&proxy.Addr)
	config := proxy.Config(db)
	config.DialFunc = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, *address.Load())
	}
	ids, err := allocator.OpenConfig(t.Context(), config, quiet)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ids.Close()) })
	sequences := openRows(t, ids, "s", 8)
	keepDrawing(t, sequences)
	replica.CatchUp(t, primary)
	replica.Promote(t)

	stallCommits(t, primary, false)
	awaitOutage(t, ids, "commits do not finish")
	proxy.Silence()
	address.Store(&replica.Addr)
	// A probe that is stuck is otherwise given up on after a minute.
	require.Eventually(t, func() bool { return !isFallback(next(t, sequences[0])) }, 30*time.Second, 10*time.Millisecond)
	require.EqualValues(t, 1, ids.Stats().Database.Fences)
}
