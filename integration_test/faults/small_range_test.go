//go:build unix

package faults

import (
	"log/slog"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

// drawInvoices has new processes draw numbers side by side, and then end.
func drawInvoices(t *testing.T, db *rig.Database, name string, processes, each int) []int64 {
	t.Helper()
	drawn := make([]int64, processes*each)
	var group errgroup.Group
	for own := range slices.Chunk(drawn, each) {
		group.Go(func() error {
			ids, err := allocator.Open(t.Context(), db.DSN, allocator.WithLogger(slog.New(slog.DiscardHandler)))
			if err != nil {
				return err
			}
			defer ids.Close()
			invoices, err := ids.Sequence(t.Context(), name)
			for i := 0; i < each && err == nil; i++ {
				own[i], err = invoices.Next(t.Context())
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	return drawn
}

func TestASmallRangeIsNeitherWastedNorRepeated(t *testing.T) {
	t.Parallel()
	old, fresh := startPair(t)
	output, err := exec.CommandContext(t.Context(), rig.Binary(t), "create", "chosen", "--start", "100000", "--max-value", "999999", "--dsn", old.db.DSN).CombinedOutput()
	require.NoError(t, err, "%s", output)
	// Here it is the process that keeps segments from growing to max_step.
	old.db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, max_id, max_value, step) VALUES ('grown', 100000, 999999, 10)")
	drawn := map[string][]int64{"chosen": nil, "grown": nil}

	for name := range drawn {
		for range 14 {
			drawn[name] = append(drawn[name], drawInvoices(t, old.db, name, 1, 2000)...)
		}
		reserved := query[int64](t, old.db, "SELECT max_id - 100000 FROM id_alloc WHERE biz_tag = '"+name+"'")
		t.Logf("%s: 14 restarts reserved %.2f times what they drew", name, float64(reserved)/28_000)
		require.LessOrEqual(t, reserved, int64(28_000*1.25))
	}

	fresh.catchUp(t, old)
	fresh.promote()
	for name := range drawn {
		drawn[name] = append(drawn[name], drawInvoices(t, old.db, name, 4, 1500)...)
	}
	old.Kill(t)
	for name, before := range drawn {
		require.Greater(t, slices.Min(drawInvoices(t, fresh.db, name, 4, 1500)), slices.Max(before), name)
	}
}
