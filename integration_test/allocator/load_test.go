package allocator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

const childVariable = "IDALLOC_TEST_CHILD_DSN"

func drawTogether(ctx context.Context, sequence *allocator.Sequence, goroutines, each int) ([]int64, error) {
	ids := make([]int64, goroutines*each)
	var group errgroup.Group
	for own := range slices.Chunk(ids, each) {
		group.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				own[i], err = sequence.Next(ctx)
			}
			return err
		})
	}
	return ids, group.Wait()
}

func drawAsChild(dsn string) (exitCode int) {
	if err := func() error {
		ctx := context.Background()
		ids, err := allocator.Open(ctx, dsn, quiet)
		if err != nil {
			return err
		}
		defer ids.Close()
		orders, err := ids.Sequence(ctx, "orders")
		if err != nil {
			return err
		}
		drawn, err := drawTogether(ctx, orders, 8, 500)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(drawn)
	}(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func TestEightProcessesShareASequence(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), "INSERT INTO id_alloc (biz_tag, step, max_step) VALUES ('orders', 10, 10)")
	drawn := make([][]int64, 8)
	var group errgroup.Group
	for i := range drawn {
		group.Go(func() error {
			child := exec.CommandContext(t.Context(), os.Args[0])
			child.Env, child.Stderr = append(os.Environ(), childVariable+"="+db.DSN), t.Output()
			output, err := child.Output()
			if err != nil {
				return err
			}
			return json.Unmarshal(output, &drawn[i])
		})
	}
	require.NoError(t, group.Wait())
	all := slices.Concat(drawn...)
	require.Len(t, all, 8*8*500)
	requireDistinct(t, all)
	require.False(t, isFallback(slices.Max(all)))
}

func TestAThousandWaitingGoroutinesAreNoOutage(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	db := migrated(t, server, `INSERT INTO id_alloc (biz_tag, step, max_step) VALUES
		('fixed 1', 1, 1), ('fixed 10', 10, 10), ('fixed 100', 100, 100), ('from 1', 1, 1000000)`)
	proxy := rig.NewProxy(t, server.Addr)
	proxy.Latency(50 * time.Millisecond)
	ids := open(t, proxy.DSN(db))
	var group errgroup.Group
	for name, each := range map[string]int{"fixed 1": 1, "fixed 10": 3, "fixed 100": 20, "from 1": 100} {
		sequence := openSequence(t, ids, name)
		group.Go(func() error {
			drawn, err := drawTogether(t.Context(), sequence, 1000, each)
			slices.Sort(drawn)
			if distinct := len(slices.Compact(drawn)); err == nil && (distinct != 1000*each || slices.Max(drawn) != int64(distinct)) {
				err = fmt.Errorf("%s: want the numbers 1 to %d, got %d up to %d", name, 1000*each, distinct, slices.Max(drawn))
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.Zero(t, ids.Stats().Outages)
}

func TestSixteenProcessesMigrateAtOnce(t *testing.T) {
	t.Parallel()
	db, binary := rig.Shared(t).NewDatabase(t), rig.Binary(t)
	var group errgroup.Group
	for range 16 {
		group.Go(func() error {
			if output, err := exec.CommandContext(t.Context(), binary, "migrate", "--dsn", db.DSN).CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
	var repeated int
	require.NoError(t, db.Admin.Get(&repeated, "SELECT COUNT(*) - COUNT(DISTINCT version_id) FROM id_alloc_version"))
	require.Zero(t, repeated)
	output, err := exec.Command(binary, "next", "orders", "--create", "-n", "5", "--dsn", db.DSN).Output()
	require.NoError(t, err)
	require.Equal(t, "1\n2\n3\n4\n5\n", string(output))
}

// statements returns how many the server has been sent, this one included.
func statements(t testing.TB, db *rig.Database) (count int64) {
	var name string
	require.NoError(t, db.Admin.QueryRow("SHOW GLOBAL STATUS LIKE 'Questions'").Scan(&name, &count))
	return count
}

// statementsPerReservation has clients reserve from one row at once.
func statementsPerReservation(t testing.TB, db *rig.Database, clients, rounds int) float64 {
	sequences := make([]*allocator.Sequence, clients)
	for i := range sequences {
		sequences[i] = openSequence(t, open(t, db.DSN), "unbuffered")
	}
	before := statements(t, db)
	var group errgroup.Group
	for _, sequence := range sequences {
		group.Go(func() error {
			_, err := drawTogether(t.Context(), sequence, 1, rounds)
			return err
		})
	}
	require.NoError(t, group.Wait())
	return float64(statements(t, db)-before-1) / float64(clients*rounds)
}

const unbufferedRow = "INSERT INTO id_alloc (biz_tag, step, max_step) VALUES ('unbuffered', 1, 1)"

func TestAReservationIsOneStatement(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Start(t, rig.Options{Args: []string{"--max-connections=200"}}), unbufferedRow)
	// The margin is for a heartbeat on a very slow machine.
	require.InDelta(t, 1, statementsPerReservation(t, db, 64, 50), 0.07)
}
