package server_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/sqlreader"
)

// randomRows have every kind of start and end. Row i has used about i% of its range.
func randomRows(withColumns bool) (rows []sequence.Row) {
	chance := rand.New(rand.NewPCG(1, 2))
	for i := range 100 {
		row := sequence.NewRow(fmt.Sprint(chance.Int32()))
		start, end := 1.0, float64(1000+chance.Int64N(1<<40))
		switch kind := chance.IntN(8); {
		case kind == 0:
			end = sequence.FallbackFloor
		case kind == 1:
			row.Fallback, end = sequence.FallbackNone, math.MaxInt64
		case kind == 2:
			row.IncrementBy, start, end = -1, -1, math.MinInt64
		case kind == 3:
			start = -end
			row.IncrementBy, row.MinValue, row.MaxValue = 7, sequence.Int(int64(start)), sequence.Int(int64(end))
		case kind == 4:
			start, end = end, 5
			row.IncrementBy, row.MinValue, row.MaxValue = -3, sequence.Int(int64(end)), sequence.Int(int64(start))
		case kind == 5 && withColumns:
			row.ColumnMin, row.ColumnMax = sequence.Int(0), sequence.Int(int64(end))
		case kind == 6 && withColumns:
			start, end = -1, -end
			row.IncrementBy, row.ColumnMin, row.ColumnMax = -1, sequence.Int(int64(end)), sequence.Int(0)
		default:
			row.MaxValue = sequence.Int(int64(end))
		}
		row.MaxID, row.HadFallback = int64(start+(end-start)*float64(i)/100), row.FallsBack()
		rows = append(rows, row)
	}
	return rows
}

func TestFullestSortsAsFullnessDoes(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) connect.Target{
		"MySQL":   func(t *testing.T) connect.Target { return connect.Target{MySQL: rig.Shared(t).NewDatabase(t).Config} },
		"MariaDB": func(t *testing.T) connect.Target { return connect.Target{MySQL: rig.MariaDB(t).NewDatabase(t).Config} },
		"SQLite": func(t *testing.T) connect.Target {
			return connect.Target{SQLitePath: filepath.Join(t.TempDir(), "ids.db")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			target := open(t)
			_, err := target.Migrate(t.Context())
			require.NoError(t, err)
			db, err := target.Store()
			require.NoError(t, err)
			defer db.Close()

			for _, withColumns := range []bool{true, false} {
				db.DB().MustExec("DELETE FROM id_alloc")
				db.DB().MustExec("INSERT INTO id_alloc (biz_tag, max_id, max_value, `cycle`) VALUES ('wheel', 10, 10, 1), ('_series:so:2026', 10, 10, 0)")
				rows, tx := randomRows(withColumns), db.DB().MustBegin()
				for _, r := range rows {
					tx.MustExec("INSERT INTO id_alloc (biz_tag, max_id, increment_by, min_value, max_value, fallback, had_fallback, column_min, column_max) "+
						"VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", r.Name, r.MaxID, r.IncrementBy, r.MinValue, r.MaxValue, r.Fallback, r.HadFallback, r.ColumnMin, r.ColumnMax)
				}
				require.NoError(t, tx.Commit())
				db.DB().MustExec("INSERT INTO id_alloc (biz_tag, max_id, column_max, kind) VALUES ('events', 10, 10, 'snowflake')")
				slices.SortFunc(rows, func(a, b sequence.Row) int { return cmp.Compare(b.Fullness(), a.Fullness()) })
				for n := 1; n < len(rows); n += 7 {
					fullest, err := sqlreader.Reader{Store: db.Store}.Fullest(t.Context(), n)
					require.NoError(t, err)
					require.ElementsMatch(t, namesOf(rows[:n]), namesOf(fullest))
				}
				found, err := sqlreader.Reader{Store: db.Store}.Rows(t.Context(), []string{"WHEEL", "missing"})
				require.NoError(t, err)
				require.Equal(t, []string{"wheel"}, namesOf(found))
			}
		})
	}
}

func namesOf(rows []sequence.Row) (names []string) {
	for _, row := range rows {
		names = append(names, row.Name)
	}
	return names
}
