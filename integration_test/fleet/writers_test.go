package fleet_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// onBoth runs a test on MySQL and on MariaDB.
func onBoth(t *testing.T, test func(t *testing.T, mariaDB bool)) {
	t.Parallel()
	for name, mariaDB := range map[string]bool{"MySQL": false, "MariaDB": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, mariaDB)
		})
	}
}

// shared returns a server that other tests use too.
func shared(t *testing.T, mariaDB bool) *rig.Server {
	if mariaDB {
		return rig.MariaDB(t)
	}
	return rig.Shared(t)
}

// A writer is one way to reserve from the sequence "orders". It returns the first number that it got, and
// otherwise why it got none.
type writer struct {
	name string
	// cannotFence says that it refuses where a fence is due.
	cannotFence bool
	reserve     func(t *testing.T, db *rig.Database) (first int64, refusal string)
}

func commandWriter(name string, r release, args ...string) writer {
	return writer{name: name, reserve: func(t *testing.T, db *rig.Database) (int64, string) {
		code, output := r.run(t, db.DSN, args...)
		if code != 0 {
			return 0, output
		}
		return firstNumber(t, output), ""
	}}
}

// writersOf returns every way in which a release reserves numbers itself or has SQL for it.
func writersOf(today release) []writer {
	return []writer{
		commandWriter("next", today, "next", "orders"),
		commandWriter("range", today, "next", "orders", "--range", "-n", "500"),
		commandWriter("NEXTVAL", today, "sql", "SELECT orders.NEXTVAL FROM dual"),
		{name: "id_reserve", cannotFence: true, reserve: callProcedure},
		{name: "cookbook", cannotFence: true, reserve: reserveByHand},
	}
}

func callProcedure(t *testing.T, db *rig.Database) (first int64, refusal string) {
	db.Admin.SetMaxIdleConns(0) // a new session takes the server's present settings
	conn, err := db.Admin.Connx(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	if _, err := conn.ExecContext(t.Context(), "CALL id_reserve('orders', 500, @first, @last)"); err != nil {
		return 0, err.Error()
	}
	require.NoError(t, conn.GetContext(t.Context(), &first, "SELECT @first"))
	return first, ""
}

func reserveByHand(t *testing.T, db *rig.Database) (first int64, refusal string) {
	page, err := os.ReadFile("../../docs/recipes.md")
	require.NoError(t, err)
	recipe := regexp.MustCompile("(?s)### Reserve a range by hand.*?```sql\n(.*?);(.*?)```").FindStringSubmatch(string(page))
	db.Admin.SetMaxIdleConns(0)
	conn, err := db.Admin.Connx(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	if strings.Contains(rig.Version(t, conn), "MariaDB") {
		recipe[1] = strings.ReplaceAll(recipe[1], "@@server_uuid", "@@server_id")
	}
	_, err = conn.ExecContext(t.Context(), recipe[1])
	require.NoError(t, err)
	var reserved, last int64
	require.NoError(t, conn.QueryRowContext(t.Context(), recipe[2]).Scan(&reserved, &first, &last))
	if reserved == 0 {
		return 0, "no row matched"
	}
	return first, ""
}

func (w writer) must(t *testing.T, db *rig.Database) int64 {
	t.Helper()
	first, refusal := w.reserve(t, db)
	require.Empty(t, refusal, w.name)
	return first
}

// mustAfterOneFence reserves where a fence is due, and requires that to be the only one.
func (w writer) mustAfterOneFence(t *testing.T, db *rig.Database, today release) int64 {
	t.Helper()
	before := fencesOf(t, db)
	if w.cannotFence {
		_, refusal := w.reserve(t, db)
		require.NotEmpty(t, refusal, "%s reserved before the fence", w.name)
		today.next(t, db.DSN, "orders")
	}
	first := w.must(t, db)
	today.ok(t, db.DSN, "gen")
	require.Greater(t, w.must(t, db), first, w.name)
	require.Equal(t, before+1, fencesOf(t, db), w.name)
	return first
}

// newOrders returns a database with id_reserve and the sequence "orders". That has no fallback, so drawing takes no lease.
func newOrders(t *testing.T, server *rig.Server, today release) *rig.Database {
	db := server.NewDatabase(t)
	today.ok(t, db.DSN, "create", "orders", "--fallback", "none", "--failover-gap", strconv.Itoa(gap))
	today.ok(t, db.DSN, "procedure")
	return db
}

func valueOf(t *testing.T, db *rig.Database, query string) (value int64) {
	t.Helper()
	require.NoError(t, db.Admin.Get(&value, query))
	return value
}

func fencesOf(t *testing.T, db *rig.Database) int64 {
	t.Helper()
	return valueOf(t, db, "SELECT fences FROM id_server")
}

// backUp dumps a database, and returns what restores the dump into it on any server.
func backUp(t *testing.T, server *rig.Server, name string) (restore func(*rig.Server)) {
	t.Helper()
	args := []string{"--single-transaction", name}
	if !strings.Contains(rig.Version(t, server.Admin), "MariaDB") {
		args = append(args, "--set-gtid-purged=OFF")
	}
	dump, err := server.Client(t, "mysqldump", args...).Output()
	require.NoError(t, err)
	return func(into *rig.Server) {
		t.Helper()
		load := into.Client(t, "mysql", name)
		load.Stdin = strings.NewReader(string(dump))
		requireSuccess(t, load)
	}
}
