package fleet_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// A watch draws from "orders" with both releases, and fails if the sequence has skipped or a fence has run.
type watch struct {
	t             *testing.T
	second, today release
	last, fences  int64
}

func (w *watch) requireNoFence(db *rig.Database, after string) {
	w.t.Helper()
	w.today.ok(w.t, db.DSN, "gen")
	for _, r := range []release{w.today, w.second} {
		w.last++
		require.Equal(w.t, w.last, r.next(w.t, db.DSN, "orders"), after)
	}
	require.Equal(w.t, w.fences, fencesOf(w.t, db), after)
}

func TestUpkeepSetsOffNoFence(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		w := &watch{t: t, second: second, today: today}
		primary := rig.Start(t, rig.Replicable(mariaDB))
		db := primary.NewDatabase(t)
		second.ok(t, db.DSN, "create", "orders")
		second.ok(t, db.DSN, "create", "users")
		script := today.ok(t, db.DSN, "migrate", "--print")
		db.Admin.MustExec(script)
		w.requireNoFence(db, "the printed migrations")

		for _, r := range []release{today, second} {
			r.ok(t, db.DSN, "fence", "users", "--yes")
			w.fences++
			w.requireNoFence(db, "a fence of another sequence")
		}
		// The epoch is no longer the first, which the rows from before the migration have.
		db.Admin.MustExec("INSERT INTO id_alloc (biz_tag) VALUES ('by_sql')")
		second.ok(t, db.DSN, "create", "by_create")
		second.ok(t, db.DSN, "next", "by_ensure", "--create")
		for _, name := range []string{"by_sql", "by_create", "by_ensure"} {
			require.Less(t, today.next(t, db.DSN, name), int64(3))
		}
		today.ok(t, db.DSN, "migrate")
		db.Admin.MustExec(script)
		w.requireNoFence(db, "new rows, and the migrations once more")

		for _, statement := range []string{
			"OPTIMIZE TABLE $", "ALTER TABLE $ ADD note INT", "ALTER TABLE $ FORCE, ALGORITHM = COPY", "ALTER TABLE $ DROP note",
			"CREATE TABLE copy LIKE $; INSERT INTO copy SELECT * FROM $; DROP TABLE $; RENAME TABLE copy TO $",
		} {
			for _, table := range []string{"id_alloc", "id_worker", "id_server"} {
				db.Admin.MustExec(strings.ReplaceAll(statement, "$", table))
			}
			w.requireNoFence(db, statement)
		}
		primary.Stop(t)
		primary.Start(t)
		w.requireNoFence(db, "a restart")

		replica := seededReplica(t, primary, mariaDB)
		onReplica := replica.Database(t, db.Name)
		require.EqualValues(t, 16777200, valueOf(t, onReplica, "SELECT CAST(mark AS SIGNED) FROM id_server"))
		primary.Admin.MustExec("SET GLOBAL binlog_row_image = MINIMAL; SET GLOBAL read_only = ON")
		today.ok(t, db.DSN, "handover", "--to", onReplica.DSN, "--timeout", patience.String())
		replica.Promote(t)
		w.requireNoFence(onReplica, "a handover to a replica that was seeded from a dump")

		t.Log("a handover calls off no fence that a restore has made due")
		primary.Follow(t, replica)
		backUp(t, replica, db.Name)(replica)
		replica.Admin.MustExec("SET GLOBAL read_only = ON")
		code, output := today.run(t, onReplica.DSN, "handover", "--to", db.DSN)
		require.Equal(t, 1, code, output)
		require.Contains(t, output, "or was restored")
	})
}

// seededReplica starts a server from a dump of the primary's test databases, and has it follow from there.
func seededReplica(t *testing.T, primary *rig.Server, mariaDB bool) *rig.Server {
	replica := rig.Start(t, rig.Replicable(mariaDB))
	var names []string
	require.NoError(t, primary.Admin.Select(&names, "SHOW DATABASES LIKE 'test\\_%'"))
	args, prepare := append([]string{"--single-transaction", "--databases"}, names...), "RESET BINARY LOGS AND GTIDS;"
	if mariaDB {
		args, prepare = append(args, "--master-data", "--gtid"), "SET sql_log_bin = 0; RESET MASTER;"
	} else if strings.HasPrefix(rig.Version(t, replica.Admin), "8.0.") {
		prepare = "RESET MASTER;"
	}
	dump, err := primary.Client(t, "mysqldump", args...).Output()
	require.NoError(t, err)
	load := replica.Client(t, "mysql")
	load.Stdin = strings.NewReader(prepare + "\n" + string(dump))
	requireSuccess(t, load)
	replica.Follow(t, primary)
	return replica
}

func requireSuccess(t *testing.T, command *exec.Cmd) {
	t.Helper()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
