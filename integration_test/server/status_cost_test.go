package server_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// Each page has a filter of its own, which shares least.
func TestTenPagesOn50000SequencesCostAFewStatementsASecond(t *testing.T) {
	rig.Slow(t)
	mysql := rig.Start(t, rig.Options{Stock: true})
	db := migrated(t, mysql, tenants(50_000))
	p := serve(t, db.DSN)
	statements := func() (n int64, took time.Duration) {
		require.NoError(t, mysql.Admin.QueryRow("SELECT SUM(count_star), SUM(sum_timer_wait) DIV 1000 "+
			"FROM performance_schema.events_statements_summary_by_digest WHERE schema_name = ?", db.Name).Scan(&n, &took))
		return n, took
	}
	before, tookBefore := statements()
	began := time.Now()
	var pages sync.WaitGroup
	for i := range 10 {
		pages.Go(func() {
			time.Sleep(time.Duration(i) * 200 * time.Millisecond)
			for range 10 {
				db.Admin.MustExec("/* another process */ UPDATE id_alloc SET max_id = max_id + 100 WHERE biz_tag = 'tenant-49999'")
				shown, err := p.get(t.Context(), fmt.Sprintf("/?name=tenant-%02d", i))
				assert.NoError(t, err)
				assert.Contains(t, shown, "Showing 200 of 1,000")
				time.Sleep(2 * time.Second) // as the page's script does
			}
		})
	}
	pages.Wait()
	after, tookAfter := statements()
	elapsed := time.Since(began).Seconds()
	perSecond := float64(after-before-100) / elapsed
	t.Logf("%.1f statements a second, which ran for %.0f ms a second", perSecond, float64((tookAfter-tookBefore).Milliseconds())/elapsed)
	require.Less(t, perSecond, 10.0)
}
