package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

const floorPerFence = 200_000_000_000

// loseRows stands for a failover to a replica that lacks the rows whose names match.
func loseRows(db *rig.Database, pattern string) {
	db.Admin.MustExec("DELETE FROM id_alloc WHERE biz_tag LIKE ?; UPDATE id_server SET server = 'the old primary'", pattern)
}

// makers returns each way to make the sequence NAME without giving it a start. Each says where it starts.
func makers(t *testing.T, today release, dsn string) map[string]func(name string) (output string) {
	return map[string]func(string) string{
		"ensure": func(name string) string { return today.ok(t, dsn, "next", name, "--create") },
		"range":  func(name string) string { return today.ok(t, dsn, "next", name, "--create", "--range") },
		"create": func(name string) string { return today.ok(t, dsn, "create", name) },
		"sql":    func(name string) string { return today.ok(t, dsn, "sql", `CREATE SEQUENCE "`+name+`"`) },
		"apply": func(name string) string {
			file := filepath.Join(t.TempDir(), "ids.yaml")
			require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "sequences:\n  %s:\n", name), 0o600))
			return today.ok(t, dsn, "apply", file)
		},
	}
}

func TestASequenceThatAFailoverLostStartsPastItsNumbers(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		db := newOrders(t, shared(t, mariaDB), today)
		ways := makers(t, today, db.DSN)
		for name := range ways {
			require.EqualValues(t, 1, firstNumber(t, second.ok(t, db.DSN, "next", "new_"+name, "--create")))
		}
		for fences, fencer := range []release{second, today} {
			loseRows(db, "new%")
			fencer.next(t, db.DSN, "orders")
			for name, create := range ways {
				require.Contains(t, create("new_"+name), "a failover or a restore may have lost", name)
				floor := int64(fences+1) * floorPerFence
				require.InDelta(t, floor+floorPerFence/4, second.next(t, db.DSN, "new_"+name), floorPerFence/4+10, name)
			}
		}
		today.ok(t, db.DSN, "create", "given", "--start", "7")
		require.EqualValues(t, 7, today.next(t, db.DSN, "given"))

		db.Admin.MustExec("UPDATE id_server SET fenced_at = fenced_at - 25 * 3600")
		ways["create"]("later")
		require.EqualValues(t, 1, today.next(t, db.DSN, "later"), "an admin would have missed a lost sequence by now")
		ways["ensure"]("unasked")
		require.Greater(t, today.next(t, db.DSN, "unasked"), int64(2*floorPerFence), "a program would not")
		require.EqualValues(t, 2, fencesOf(t, db))
	})
}

func firstNumber(t *testing.T, output string) int64 {
	number, err := strconv.ParseInt(regexp.MustCompile(`(?m)^\d+`).FindString(output), 10, 64)
	require.NoError(t, err, output)
	return number
}

func TestALongerSkipReachesRowsThatTheBackupLacks(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		server := shared(t, mariaDB)
		db := newOrders(t, server, today)
		today.ok(t, db.DSN, "series", "create", "so", "--format", "{yyyy}-{n:6}", "--tz", "UTC")
		restore := backUp(t, server, db.Name)
		second.ok(t, db.DSN, "series", "next", "so")
		second.ok(t, db.DSN, "next", "users", "--create")
		const used = 900_000_000_000
		db.Admin.MustExec("UPDATE id_alloc SET max_id = max_id + ?", used)

		restore(server)
		today.ok(t, db.DSN, "fence", "--skip", strconv.Itoa(used), "--yes")
		second.ok(t, db.DSN, "fence", "--yes") // a later fence takes nothing back
		_, number, _ := strings.Cut(today.ok(t, db.DSN, "series", "next", "so"), "-")
		require.Greater(t, firstNumber(t, number), int64(used))
		require.Greater(t, firstNumber(t, today.ok(t, db.DSN, "next", "users", "--create")), int64(used))
	})
}

func TestADroppedSequenceGoesOnWhereItStopped(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		db := newOrders(t, shared(t, mariaDB), today)
		ways := makers(t, today, db.DSN)
		// The user has the least grants for dropping.
		user := "drop_" + db.Name
		db.Admin.MustExec(strings.ReplaceAll("CREATE USER $ IDENTIFIED BY 'secret'; GRANT SELECT, UPDATE, DELETE ON id_alloc TO $; "+
			"GRANT SELECT, UPDATE ON id_worker TO $; GRANT SELECT, UPDATE ON id_server TO $", "$", user))
		drop := func(args ...string) {
			today.ok(t, fmt.Sprintf("%s:secret@tcp(%s)/%s", user, db.Config.Addr, db.Name), append([]string{"drop", "--yes"}, args...)...)
		}

		name := strings.Repeat("é", 127)
		today.ok(t, db.DSN, "create", name+"a")
		last := second.next(t, db.DSN, name+"a")
		for way, create := range ways {
			drop(name + "A")
			require.NotContains(t, today.ok(t, db.DSN, "list")+today.ok(t, db.DSN, "export"), "éé")
			require.Contains(t, create(name+"a"), "the dropped sequence", way)
			next := second.next(t, db.DSN, name+"a")
			require.InDelta(t, last+2, next, 1, way)
			last = next
		}
		ways["create"](name + "b")
		require.EqualValues(t, 1, today.next(t, db.DSN, name+"b"), "names that differ only at their end share no counter")

		t.Log("a start is obeyed, and a second drop keeps the further counter")
		today.ok(t, db.DSN, "advance", "orders", "--to", "5000", "--yes")
		drop("orders")
		today.ok(t, db.DSN, "create", "orders", "--start", "1")
		require.EqualValues(t, 1, today.next(t, db.DSN, "orders"))
		drop("orders")

		t.Log("the second release's fence moves the counter")
		second.ok(t, db.DSN, "fence", "--yes")
		today.ok(t, db.DSN, "create", "orders", "--max-value", "9000000000")
		require.Greater(t, today.next(t, db.DSN, "orders"), int64(5000+gap))

		drop("orders")
		drop("orders", "--forget")
		today.ok(t, db.DSN, "create", "orders", "--max-value", "9000000000")
		require.EqualValues(t, 1, today.next(t, db.DSN, "orders"))
	})
}

func TestSequencesMadeAtOnceOnEmptyTablesAllStartAtOne(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		_, today := releases(t)
		db := shared(t, mariaDB).NewDatabase(t)
		today.ok(t, db.DSN, "migrate")
		var making sync.WaitGroup
		for i := range 12 {
			making.Go(func() {
				args := [][]string{{"create"}, {"next", "--create"}}[i%2]
				// On a loaded machine a sound server can miss the timeout. No other failure is repeated.
				code, output := 1, "no answer"
				for attempt := 0; code != 0 && strings.Contains(output, "no answer") && attempt < 10; attempt++ {
					code, output = today.run(t, db.DSN, append(args, fmt.Sprint("s", i))...)
				}
				assert.Zero(t, code, output)
			})
		}
		making.Wait()
		require.EqualValues(t, 12, valueOf(t, db, "SELECT COUNT(*) FROM id_alloc WHERE max_id < 10000"))
	})
}
