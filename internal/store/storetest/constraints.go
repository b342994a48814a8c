package storetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// RunConstraints checks that the database itself refuses harmful admin SQL, with
// advice, and that Go accepts whatever the database does.
func RunConstraints(t *testing.T, db *sqlstore.Store) {
	f := OfSQL(t, db)
	for _, c := range []struct{ set, advice string }{
		{"max_id = 100", "keep max_id beyond high_water"},
		{"increment_by = -1", "keep max_id beyond high_water"},
		{"max_id = 4503599627370497", "keep max_id below 2^52"},
		{"fallback = 'none', max_id = 4503599627370497", "keep max_id below 2^52"},
		{"step = 0", "set step from 1"},
		{"max_step = -1", "set max_step from 0"},
		{"cover = -1", "cover"},
		{"increment_by = 0", "set increment_by above or below 0"},
		{"min_value = 500", "start max_id between"},
		{"min_value = 5, max_value = 5", "set min_value below max_value"},
		{"`cycle` = TRUE", "to cycle, set max_value"},
		{"failover_gap = -1", "set failover_gap to 0"},
		{"biz_tag = 's '", "no space around"},
		{"fallback = 'uuid'", "fallback"},
		{"max_id = 4503599627370496", ""},
		{"increment_by = 10, max_id = 4503599627370505", ""},
		{"max_id = 5000", ""},
		{"max_value = 50", ""},
		{"max_value = 500, `cycle` = TRUE", ""},
		{"fallback = 'SNOWFLAKE53', max_step = 0", ""},
		{"max_id = 1, high_water = NULL", ""},
	} {
		db.DB().MustExec("DELETE FROM id_alloc")
		db.DB().MustExec("INSERT INTO id_alloc (biz_tag, max_id, high_water) VALUES ('s', 101, 100)")
		_, err := db.DB().Exec("UPDATE id_alloc SET " + c.set)
		if c.advice != "" {
			require.ErrorContains(t, err, c.advice, c.set)
			continue
		}
		require.NoError(t, err, c.set)
		require.NoError(t, f.get(t, "s").Validate(), c.set)
	}

	db.DB().MustExec("INSERT INTO id_alloc (biz_tag, fallback, max_id) VALUES ('wide', 'none', 9000000000000000000)")
	db.DB().MustExec("INSERT INTO id_alloc (biz_tag) VALUES ('a'), ('b')")
	require.False(t, f.get(t, "wide").SharesIDSpace())
	require.NotEqual(t, f.get(t, "a").Generation, f.get(t, "b").Generation)
	want := sequence.NewRow("a").Definition
	want.HadFallback = true
	require.Equal(t, want, f.get(t, "a").Definition)
	require.EqualValues(t, sequence.DefaultCover, f.get(t, "a").Cover)
}
