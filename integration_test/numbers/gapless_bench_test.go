package numbers_test

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// BenchmarkGapless commits documents with numbers from a gapless counter, and in
// turns with numbers from SELECT … FOR UPDATE and UPDATE. Both use the driver's
// default DSN. Each iteration is one turn of each, and the ratio is of the medians.
func BenchmarkGapless(b *testing.B) {
	const commitsPerTurn = 320
	db := migrated(b, rig.Start(b, rig.Options{Stock: true}))
	db.Admin.MustExec("CREATE TABLE invoices (id BIGINT AUTO_INCREMENT PRIMARY KEY, number VARCHAR(32))")
	db.Admin.MustExec("CREATE TABLE counters (scope VARCHAR(8) PRIMARY KEY, n BIGINT NOT NULL) SELECT slot AS scope, 0 AS n FROM id_gapless_lock")
	counter, pool := newCounter(b, "INV-{yyyy}-{n:5}"), openPool(b, db.Config)

	type numberer func(tx *sql.Tx, scope string) (string, error)
	gapless := func(tx *sql.Tx, scope string) (string, error) { return counter.Next(b.Context(), tx, scope, march) }
	forUpdate := func(tx *sql.Tx, scope string) (string, error) {
		var n int64
		if err := tx.QueryRow("SELECT n FROM counters WHERE scope = ? FOR UPDATE", scope).Scan(&n); err != nil {
			return "", err
		}
		_, err := tx.Exec("UPDATE counters SET n = n + 1 WHERE scope = ?", scope)
		return fmt.Sprintf("INV-2026-%05d", n+1), err
	}
	commit := func(next numberer, scope string) error {
		tx, err := pool.Begin()
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }()
		number, err := next(tx, scope)
		if err != nil {
			return err
		}
		if _, err := tx.Exec("INSERT INTO invoices (number) VALUES (?)", number); err != nil {
			return err
		}
		return tx.Commit()
	}

	for _, load := range []struct{ writers, scopes int }{{1, 1}, {32, 1}, {32, 10}} {
		b.Run(fmt.Sprintf("writers=%d/scopes=%d", load.writers, load.scopes), func(b *testing.B) {
			commitsPerSecond := func(next numberer) float64 {
				var group errgroup.Group
				began := time.Now()
				for writer := range load.writers {
					group.Go(func() (err error) {
						for i := 0; i < commitsPerTurn/load.writers && err == nil; i++ {
							err = commit(next, strconv.Itoa((writer+i)%load.scopes))
						}
						return err
					})
				}
				require.NoError(b, group.Wait())
				return commitsPerTurn / time.Since(began).Seconds()
			}
			var ours, theirs []float64
			for b.Loop() {
				ours, theirs = append(ours, commitsPerSecond(gapless)), append(theirs, commitsPerSecond(forUpdate))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "commits/s")
			b.ReportMetric(median(ours)/median(theirs), "x-for-update")
		})
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
