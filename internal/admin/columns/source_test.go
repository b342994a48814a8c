package columns

import (
	"math"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
)

func source(t *testing.T, server, pattern string, highest int64) Source {
	t.Helper()
	column, err := admindb.ParseColumn(pattern)
	require.NoError(t, err)
	return Source{Key: Key{server, column}, Tables: 1, Min: -highest, Max: highest}
}

func TestCovers(t *testing.T) {
	pattern := source(t, "a", "shop_*.orders_*.id", 1)
	for other, want := range map[string]bool{
		"shop_1.orders_22.ID": true,
		"shop_1.orders_*.id":  true,
		"shop_1.orders*.id":   false,
		"shopX1.orders_1.id":  false,
		"shop_1.orders_1.uid": false,
		"orders_1.id":         false,
	} {
		require.Equal(t, want, pattern.Covers(source(t, "a", other, 1).Key), other)
	}
	require.False(t, pattern.Covers(source(t, "b", "shop_1.orders_1.id", 1).Key))
}

func TestMergeReplacesOnlyWhatWasReadAgain(t *testing.T) {
	first, elsewhere := source(t, "a", "orders_1.id", 100), source(t, "b", "orders_1.id", 200)
	wide := source(t, "a", "orders_*.id", 300)
	require.Equal(t, []Source{elsewhere, wide}, Merge([]Source{first, elsewhere}, []Source{wide}))
	require.Equal(t, []Source{wide, first}, Merge([]Source{wide}, []Source{first}))

	first.Adopted = true
	widened := first
	widened.Min, widened.Max = -300, 300
	require.Equal(t, []Source{widened}, Merge([]Source{first}, []Source{source(t, "a", "orders_1.id", 300)}))
	require.Equal(t, []Source{widened, wide}, Merge([]Source{first}, []Source{wide}))
}

func TestBoundIsWhatAllSourcesHold(t *testing.T) {
	unsigned := source(t, "", "a.id", math.MaxUint32)
	unsigned.Min = 0
	r := Bound(sequence.NewRow("s"), []Source{unsigned, source(t, "", "b.id", math.MaxInt32)})
	require.Equal(t, []int64{0, math.MaxInt32}, []int64{r.ColumnMin.Int64, r.ColumnMax.Int64})
	require.False(t, Bound(r, nil).ColumnMax.Valid)
}

func TestARememberedDSNHasNoPasswordAndKeepsTLS(t *testing.T) {
	for dsn, want := range map[string]string{
		"app:hunter2@tcp(db:3306)/shop?secret=hunter2": "app@tcp(db:3306)/",
		"app:hunter2@tcp(db:3306)/?tls=true":           "app@tcp(db:3306)/?tls=true",
		"app:hunter2@tcp(db:3306)/?tls=skip-verify":    "app@tcp(db:3306)/?tls=skip-verify",
	} {
		config, err := mysql.ParseDSN(dsn)
		require.NoError(t, err)
		require.Equal(t, want, withoutPassword(config))
	}
}
