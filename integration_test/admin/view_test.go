package admin_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

type status struct {
	Name              string  `db:"biz_tag" json:"biz_tag"`
	MaxID             int64   `db:"max_id" json:"max_id,string"`
	Step              int64   `db:"step" json:"step"`
	LargestSegment    int64   `db:"largest_segment" json:"largest_segment"`
	EffectiveFallback string  `db:"effective_fallback" json:"effective_fallback"`
	WhyNone           *string `db:"why_none" json:"why_none"`
	NumbersLeft       int64   `db:"numbers_left" json:"numbers_left,string"`
	Used              float64 `db:"used" json:"used"`
}

func (c cli) show(name string) status {
	c.t.Helper()
	return decode[status](c.t, c.ok("show", name, "--json"))
}

func TestTheViewAgreesWithList(t *testing.T) {
	t.Run("MariaDB", func(t *testing.T) { t.Parallel(); checkView(t, cli{t, rig.MariaDB(t).NewDatabase(t).DSN}) })
	onStores(t, checkView)
}

func checkView(t *testing.T, c cli) {
	rows := []string{
		// biz_tag, max_id, high_water, increment_by, min_value, max_value, cycle, fallback, had_fallback
		"('plain', 1, NULL, 1, NULL, NULL, 0, 'snowflake', 1)",
		"('browser', 3000000000000000, 2999999999999999, 1, NULL, NULL, 0, 'snowflake53', 0)",
		"('off', 5000000000000000000, NULL, 1, NULL, NULL, 0, 'none', 0)",
		"('once on', 77, 76, 1, NULL, NULL, 0, 'none', 1)",
		"('at the floor', 4503599627370496, 4503599627370495, 1, NULL, NULL, 0, 'snowflake', 1)",
		"('bounded', 851, 850, 1, 101, 1000, 0, 'snowflake', 0)",
		"('last one', 1000, 999, 1, NULL, 1000, 0, 'snowflake', 0)",
		"('exhausted', 1001, 1000, 1, NULL, 1000, 0, 'snowflake', 0)",
		"('bound below the start', 1, NULL, 1, NULL, 0, 0, 'snowflake', 0)",
		"('stride', 52, 45, 7, 3, 100, 0, 'snowflake', 0)",
		"('stride past', 101, 94, 7, 3, 100, 0, 'snowflake', 0)",
		"('cycle', 3, 2, 1, NULL, 8, 1, 'snowflake', 0)",
		"('cycle down', -7, -4, -3, -20, NULL, 1, 'snowflake', 0)",
		"('down', -41, NULL, -1, NULL, NULL, 0, 'snowflake', 0)",
		"('down from above', 30, 35, -5, 0, 100, 0, 'snowflake', 0)",
		"('negative', -50, NULL, 1, NULL, NULL, 0, 'snowflake', 1)",
		"('all of int64', -9223372036854775808, NULL, 1, -9223372036854775808, NULL, 0, 'none', 0)",
		"('wide', 0, -1000000000000000000, 1000000000000000000, -9000000000000000000, 9000000000000000000, 0, 'none', 0)",
		"('spent', 9223372036854775807, 9223372036854775807, 1, NULL, NULL, 0, 'none', 0)",
		"('spent down', -9223372036854775808, -9223372036854775808, -1, NULL, NULL, 0, 'none', 0)",
	}
	c.ok("migrate")
	db, err := c.target().Store()
	require.NoError(t, err)
	defer db.Close()
	db.DB().MustExec("INSERT INTO id_alloc (biz_tag, max_id, high_water, increment_by, min_value, max_value, `cycle`, fallback, had_fallback) VALUES " +
		strings.Join(rows, ", "))
	c.ok("alter", "plain", "--max-step", "0")

	var viewed []status
	require.NoError(t, db.DB().Select(&viewed, "SELECT * FROM id_alloc_status ORDER BY biz_tag"))
	listed := decode[[]status](t, c.ok("list", "--json"))
	require.Len(t, listed, len(rows))
	require.Len(t, viewed, len(rows))
	for i, want := range listed {
		require.InDelta(t, want.Used, viewed[i].Used, 1e-9, want.Name)
		viewed[i].Used = want.Used
		require.Equal(t, want, viewed[i])
	}
	require.Equal(t, status{"bounded", 851, 1000, 100_000_000, "none", new("max_value is set"), 150, 750.0 / 900}, c.show("bounded"))
}
