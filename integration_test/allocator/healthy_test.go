package allocator_test

// None of these loads is an outage: the database is healthy throughout.

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

func onBothServers(t *testing.T, test func(*testing.T, *rig.Server)) {
	t.Parallel()
	for name, server := range map[string]func(testing.TB) *rig.Server{"MySQL": rig.Shared, "MariaDB": rig.MariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server(t))
		})
	}
}

// unbufferedRows is the SQL for n sequences at step 1, named prefix1, prefix2 and so on.
func unbufferedRows(prefix string, n int) string {
	return fmt.Sprintf("INSERT INTO id_alloc (biz_tag, step, max_step) SELECT CONCAT('%s', worker), 1, 1 FROM id_worker WHERE worker <= %d;", prefix, n)
}

func openRows(t testing.TB, ids *allocator.Allocator, prefix string, n int) []*allocator.Sequence {
	sequences := make([]*allocator.Sequence, n)
	for i := range sequences {
		sequences[i] = openSequence(t, ids, fmt.Sprint(prefix, i+1))
	}
	return sequences
}

// drawNumbers has two goroutines draw from each sequence, and fails on a fallback ID.
func drawNumbers(ctx context.Context, sequences []*allocator.Sequence, each int) error {
	var group errgroup.Group
	for _, sequence := range sequences {
		group.Go(func() error {
			drawn, err := drawTogether(ctx, sequence, 2, each)
			if err == nil && isFallback(slices.Max(drawn)) {
				err = fmt.Errorf("%s served a fallback ID", sequence.Name())
			}
			return err
		})
	}
	return group.Wait()
}

// newUser returns the configuration of a user with the rights to draw IDs.
func newUser(db *rig.Database, options string) *mysql.Config {
	config := db.Config.Clone()
	config.User, config.Passwd = "user_of_"+db.Name, "a-password"
	db.Admin.MustExec("CREATE USER ? IDENTIFIED BY ? "+options, config.User, config.Passwd)
	db.Admin.MustExec("GRANT SELECT, UPDATE ON "+db.Name+".* TO ?", config.User)
	return config
}

func TestALimitOfTwoConnectionsIsNoOutage(t *testing.T) {
	onBothServers(t, func(t *testing.T, server *rig.Server) {
		db := migrated(t, server, unbufferedRows("s", 8))
		ids := open(t, newUser(db, "WITH MAX_USER_CONNECTIONS 2").FormatDSN())
		require.NoError(t, drawNumbers(t.Context(), openRows(t, ids, "s", 8), 50))
		stats := ids.Stats()
		require.Zero(t, stats.Outages)
		require.Zero(t, stats.Database.ReservationFailures)
	})
}

// A lock wait lasts half the timeout, which here is longer than the whole test may take. So it
// fails if any call on a free row has to wait for a connection that waits for a lock.
func TestLockedRowsHoldUpNoOtherSequence(t *testing.T) {
	onBothServers(t, func(t *testing.T, server *rig.Server) {
		for _, c := range []struct{ locked, connections int }{{4, 0}, {9, 0}, {64, 0}, {9, 2}, {9, 1}} {
			t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
				db := migrated(t, server, unbufferedRows("locked", c.locked+1)+unbufferedRows("free", 4))
				dsn := newUser(db, fmt.Sprint("WITH MAX_USER_CONNECTIONS ", c.connections)).FormatDSN()
				ids := open(t, dsn, allocator.WithTimeout(10*time.Minute))
				locked, free := openRows(t, ids, "locked", c.locked), openRows(t, ids, "free", 4)
				require.NoError(t, drawNumbers(t.Context(), slices.Concat(locked, free), 2))

				admin := db.Admin.MustBegin()
				defer func() { _ = admin.Rollback() }()
				admin.MustExec("UPDATE id_alloc SET description = 'held' WHERE biz_tag LIKE 'locked%'")
				var waiting errgroup.Group
				waiting.Go(func() error { return drawNumbers(t.Context(), locked, 1) })
				if c.connections == 0 {
					db.AwaitStatement(t, "UPDATE id_alloc%")
				}

				ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
				defer cancel()
				// Another process wants the free rows too, so that they are often locked for a moment.
				others := openRows(t, open(t, db.DSN), "free", 4)
				require.NoError(t, drawNumbers(ctx, slices.Concat(free, others), 10))
				_, err := ids.Sequence(ctx, fmt.Sprint("locked", c.locked+1))
				require.NoError(t, err, "opening a sequence waits for no lock")
				if c.connections > 0 {
					require.Zero(t, db.Running(t, "UPDATE id_alloc%locked%"), "under a limit, any connection may be the only one")
				}

				require.NoError(t, admin.Commit())
				require.NoError(t, waiting.Wait())
				require.Zero(t, ids.Stats().Outages)
			})
		}
	})
}

func TestALockedRangeHoldsUpOnlyThoseWhoInsertIntoIt(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), unbufferedRows("tenant", 2)+unbufferedRows("free", 4))
	ids := open(t, db.DSN, allocator.WithTimeout(10*time.Minute))
	free := openRows(t, ids, "free", 4)
	admin := db.Admin.MustBegin()
	defer func() { _ = admin.Rollback() }()
	admin.MustExec("UPDATE id_alloc SET description = 'held' WHERE biz_tag LIKE 'tenant%'")
	var signUps errgroup.Group
	for i := range 18 {
		signUps.Go(func() error {
			_, err := ids.Ensure(t.Context(), fmt.Sprint("tenant", 100+i))
			return err
		})
	}
	db.AwaitStatement(t, "INSERT INTO id_alloc%")

	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	defer cancel()
	require.NoError(t, drawNumbers(ctx, free, 25))
	_, err := viaServer(t, rig.Binary(t), db.DSN).Sequence(ctx, "tenant1")
	require.NoError(t, err, "through a server, too, opening a sequence waits for no lock")
	require.NoError(t, admin.Commit())
	require.NoError(t, signUps.Wait())
}

// The other writers keep the row locked for three times the timeout, and commit every tenth of it.
func TestARowThatOthersKeepMovingIsWaitedFor(t *testing.T) {
	rig.Slow(t)
	onBothServers(t, func(t *testing.T, server *rig.Server) {
		db := migrated(t, server, unbufferedRows("s", 1))
		sequence := openSequence(t, open(t, db.DSN), "s1")
		var others errgroup.Group
		for range 30 {
			others.Go(func() error {
				_, err := db.Admin.ExecContext(t.Context(), "UPDATE id_alloc SET max_id = max_id + 1 + SLEEP(0.2) WHERE biz_tag = 's1'")
				return err
			})
		}
		db.AwaitStatement(t, "UPDATE id_alloc%")
		for range 2 { // the first may be early in the line
			require.False(t, isFallback(next(t, sequence)))
		}
		require.NoError(t, others.Wait())
	})
}

// A statement takes a third of the timeout here, and a new connection longer than all of it.
func TestASlowDatabaseIsNoOutage(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	server := rig.Shared(t)
	db, proxy := migrated(t, server, unbufferedRows("s", 16)), rig.NewProxy(t, server.Addr)
	ids := open(t, proxy.DSN(db))
	sequences := openRows(t, ids, "s", 16)
	for _, latency := range []time.Duration{20 * time.Millisecond, 600 * time.Millisecond} {
		proxy.Latency(latency)
		require.NoError(t, drawNumbers(t.Context(), sequences, 3))
	}
	proxy.Heal()
	require.Zero(t, ids.Stats().Outages)
}

func TestAProxyThatRestartsIsNoOutage(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	db, proxy := migrated(t, server, unbufferedRows("s", 3)), rig.NewProxy(t, server.Addr)
	ids := open(t, proxy.DSN(db))
	sequences := openRows(t, ids, "s", 3)
	proxy.Cut()
	var burst errgroup.Group
	burst.Go(func() error { return drawNumbers(t.Context(), sequences, 20) })
	time.Sleep(300 * time.Millisecond) // the length of the fault
	proxy.Reopen()
	require.NoError(t, burst.Wait())
	require.Zero(t, ids.Stats().Outages)
}

func TestAlterSucceedsUnderLoadWithSnapshotIsolation(t *testing.T) {
	t.Parallel()
	server := rig.Start(t, rig.Options{MariaDB: true, Args: []string{"--innodb-snapshot-isolation=ON"}})
	db := migrated(t, server, unbufferedRows("s", 1)+"INSERT INTO id_alloc (biz_tag, max_id, increment_by, step, max_step) VALUES ('down', -1, -1, 1, 1)")
	binary := rig.Binary(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var load errgroup.Group
	var processes []*allocator.Allocator
	for range 2 {
		ids := open(t, db.DSN)
		sequences := []*allocator.Sequence{openSequence(t, ids, "s1"), openSequence(t, ids, "down")}
		processes = append(processes, ids)
		load.Go(func() error { return drawNumbers(ctx, sequences, 1_000_000) })
	}
	for i := range 30 {
		output, err := exec.CommandContext(ctx, binary, "alter", "s1", "--description", fmt.Sprint(i), "--dsn", db.DSN).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	stop()
	require.ErrorIs(t, load.Wait(), context.Canceled)
	for _, ids := range processes {
		require.Zero(t, ids.Stats().Outages)
	}
}
