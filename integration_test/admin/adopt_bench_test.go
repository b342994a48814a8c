package admin_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// BenchmarkFinish reports the longest that a new writer's insert takes during --finish. The baseline is
// the same during a copy of the table, which is what taking AUTO_INCREMENT off comes to on MySQL.
func BenchmarkFinish(b *testing.B) {
	rig.Binary(b)
	for _, name := range []string{"MySQL", "MariaDB"} {
		server := rig.Start(b, rig.Options{Stock: true, MariaDB: name == "MariaDB"})
		for _, rows := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", name, rows), func(b *testing.B) {
				var finishing, copying time.Duration
				for b.Loop() {
					db, c := newDatabase(b, server, `CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, writer VARCHAR(40), KEY (writer));
						INSERT INTO orders (writer) VALUES (UUID())`)
					for have := 1; have < rows; have *= 2 {
						db.Admin.MustExec("INSERT INTO orders (writer) SELECT UUID() FROM orders LIMIT ?", rows-have)
					}
					c.adopt()
					orders := c.sequence("orders")
					insert := func() error {
						id, err := orders.Next(b.Context())
						if err == nil {
							_, err = db.Admin.Exec("INSERT INTO orders VALUES (?, 'new')", id)
						}
						return err
					}
					finishing = max(finishing, longestDuring(b, insert, func() { c.finish() }))
					copying = max(copying, longestDuring(b, insert, func() { db.Admin.MustExec("ALTER TABLE orders FORCE, ALGORITHM = COPY") }))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(finishing.Seconds()*1000, "finish-ms")
				b.ReportMetric(copying.Seconds()*1000, "copy-ms")
				b.ReportMetric(float64(finishing)/float64(copying), "finish/copy")
			})
		}
	}
}

// longestDuring repeats a step while change runs, and returns the longest that it took.
func longestDuring(b *testing.B, step func() error, change func()) (longest time.Duration) {
	var done atomic.Bool
	defer done.Store(true)
	var writer errgroup.Group
	writer.Go(func() error {
		for !done.Load() {
			began := time.Now()
			if err := step(); err != nil {
				return err
			}
			longest = max(longest, time.Since(began))
		}
		return nil
	})
	change()
	done.Store(true)
	require.NoError(b, writer.Wait())
	return longest
}
