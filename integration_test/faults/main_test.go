//go:build unix

// Package faults tries to make allocator processes repeat an ID, on real servers.
//
// A case starts a fleet of worker processes, breaks something, and waits for the fleet to fall
// back and to return to numbers. When the case ends, the checker has seen every ID.
package faults

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

// patience bounds each wait. It is no promise of speed, and must do for a loaded machine.
const patience = 90 * time.Second

func TestMain(m *testing.M) {
	if spec := os.Getenv(envWorker); spec != "" {
		if err := runWorker(spec); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	// Cases mostly wait, so more run at once than there are processors. A -parallel flag overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(min(2*runtime.GOMAXPROCS(0), 16))); err != nil {
		panic(err)
	}
	rig.Main(m)
}

// A sequence is one of those that every worker draws from.
type sequence struct {
	name            string
	start           int64
	step, increment int64
	fallback        string
}

// sequences cover each way to reserve and to fall back. Their steps are small and fixed, so that
// a fault always meets reservations in flight.
var sequences = []sequence{
	{name: "orders", start: 1, step: 100, increment: 1, fallback: "snowflake"},
	{name: "tickets", start: 1, step: 30, increment: 1, fallback: "snowflake53"},
	{name: "unbuffered", start: 1, step: 1, increment: 1, fallback: "snowflake"},
	{name: "invoices", start: 5, step: 30, increment: 7, fallback: "none"},
	{name: "descending", start: -1, step: 30, increment: -3, fallback: "none"},
}

var fallingBack = []string{"orders", "tickets", "unbuffered"}

func (s sequence) fallsBack() bool { return s.fallback != "none" }

// newDatabase returns a migrated database that holds the sequences.
func newDatabase(t *testing.T, server *rig.Server) *rig.Database {
	t.Helper()
	db := server.NewDatabase(t)
	_, err := mysqlstore.Migrate(t.Context(), db.Config)
	require.NoError(t, err)
	for _, s := range sequences {
		// Without a fallback the default gap is 1,000 segments, which at these steps go in a second.
		db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, max_id, step, max_step, increment_by, fallback, failover_gap) "+
			"VALUES (?, ?, ?, ?, ?, ?, IF(?, NULL, 1e11))", s.name, s.start, s.step, s.step, s.increment, s.fallback, s.fallsBack())
	}
	return db
}

// keepWorkers leaves so few snowflake workers that processes are sure to meet on them.
func keepWorkers(db *rig.Database, count int) {
	db.Admin.MustExec("DELETE FROM id_worker WHERE worker > ?", count)
}

func query[T int64 | string](t *testing.T, db *rig.Database, statement string) T {
	t.Helper()
	var value T
	require.NoError(t, db.Admin.Get(&value, statement))
	return value
}

func fences(t *testing.T, db *rig.Database) int64 {
	t.Helper()
	return query[int64](t, db, "SELECT fences FROM id_server")
}

func nextOrder(t *testing.T, db *rig.Database) int64 {
	t.Helper()
	return query[int64](t, db, "SELECT max_id FROM id_alloc WHERE biz_tag = 'orders'")
}

// await polls until pending returns nothing, and fails with its last answer if that takes too long.
func await(t *testing.T, pending func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		missing := pending()
		if missing == "" {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still waiting after %v for %s", patience, missing)
		}
	}
}

func awaitTrue(t *testing.T, what string, holds func() bool) {
	t.Helper()
	await(t, func() string {
		if holds() {
			return ""
		}
		return what
	})
}

// replaceFile changes a file that workers may be reading.
func replaceFile(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path+".new", []byte(content), 0o600))
	require.NoError(t, os.Rename(path+".new", path))
}
