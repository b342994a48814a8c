package store_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/store"
)

// Each read would fail after a lock wait if it had to wait for the admin.
func TestTheseReadsWaitForNoLock(t *testing.T) {
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			db := migrated(t, start(t))
			defer db.Close()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, err := db.Create(ctx, "orders")
			require.NoError(t, err)
			_, err = db.Check(ctx)
			require.NoError(t, err)

			admin := db.DB().MustBegin()
			defer func() { _ = admin.Rollback() }()
			admin.MustExec("UPDATE id_server SET fences = 5")
			admin.MustExec("UPDATE id_worker SET holder = 'admin'")
			admin.MustExec("UPDATE id_alloc SET max_id = 500")

			_, _, err = db.OldestWorker(ctx)
			require.NoError(t, err)
			row, locked, err := db.Peek(ctx, "orders")
			require.NoError(t, err)
			require.True(t, locked)
			require.EqualValues(t, 1, row.MaxID)
			rows, err := db.GetMany(ctx, []string{"orders"})
			require.NoError(t, err)
			require.Empty(t, rows)
			_, err = db.Check(ctx)
			require.NoError(t, err)
			require.NoError(t, db.Commit(ctx))

			require.NoError(t, admin.Rollback())
			require.NoError(t, db.Commit(ctx))
			var probed int
			require.NoError(t, db.DB().Get(&probed, "SELECT COUNT(probe) FROM id_worker"))
			require.Equal(t, 1, probed)
			_, _, err = db.Peek(ctx, "missing")
			require.ErrorIs(t, err, store.ErrNotFound)
		})
	}
}
