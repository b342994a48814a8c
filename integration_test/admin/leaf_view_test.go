package admin_test

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/testkit/release"
)

// An account is a user of one test's own.
type account struct {
	cli
	name string
	db   *sqlx.DB
}

// newAccount grants rights such as "SELECT ON *", where * is the test's database.
func newAccount(t *testing.T, db *rig.Database, role, rights string) account {
	name := role + db.Name[max(0, len(db.Name)-20):]
	db.Admin.MustExec(fmt.Sprintf("CREATE USER `%s` IDENTIFIED BY 'secret'; GRANT %s TO `%[1]s`", name, rights))
	t.Cleanup(func() { db.Admin.MustExec("DROP USER IF EXISTS `" + name + "`") })
	c := as(t, db, name, "secret")
	pool := sqlx.MustOpen("mysql", c.dsn)
	t.Cleanup(func() { require.NoError(t, pool.Close()) })
	return account{c, name, pool}
}

const switchRights = "SELECT, INSERT, UPDATE, CREATE, ALTER, DROP, CREATE VIEW"

func TestTheDryRunOfTheSwitchChecksEachRight(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, _ := newDatabase(t, server, leafTable)
		dba := newAccount(t, db, "dba", switchRights+" ON *")
		for right := range strings.SplitSeq(strings.TrimPrefix(switchRights, "SELECT, "), ", ") {
			db.Admin.MustExec(fmt.Sprintf("REVOKE %s ON * FROM `%s`", right, dba.name))
			dba.fails("may not make the switch", "migrate", "--from-leaf", "--dry-run")
			require.NotEmpty(t, dba.fromLeaf("--print"))
			db.Admin.MustExec(fmt.Sprintf("GRANT %s ON * TO `%s`", right, dba.name))
		}
		require.Equal(t, []string{"leaf_alloc"}, column[string](t, db, "SHOW TABLES"))
		require.Contains(t, dba.leafReport().Notes[0], "could not be tried on a temporary copy")
		require.Equal(t, []int64{2001}, dba.next("orders", 1))
	})
}

func TestLeafsUserKeepsWorkingWhateverItsGrants(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, root := newDatabase(t, server, leafTable)
		leaf := newAccount(t, db, "leaf", "SELECT, UPDATE (max_id) ON leaf_alloc")
		dba := newAccount(t, db, "dba", "ALL ON *")
		require.Contains(t, dba.leafReport().Notes[0], "--view-security invoker")
		require.NoError(t, reserveAsLeaf(leaf.db, new(collected)))

		db.Admin.MustExec("DROP USER `" + dba.name + "`")
		require.Error(t, reserveAsLeaf(leaf.db, new(collected)))
		mended := root.leafReport()
		require.NoError(t, reserveAsLeaf(leaf.db, new(collected)))

		require.Contains(t, mended.Notes[1], "GRANT SELECT, UPDATE ON")
		db.Admin.MustExec(mended.Notes[1])
		mended = root.leafReport()
		require.Empty(t, mended.Notes)
		require.Contains(t, mended.Statements[0], "SQL SECURITY INVOKER")
		require.NoError(t, reserveAsLeaf(leaf.db, new(collected)))
	})
}

func TestLeafsViewSurvivesARestoreWithoutItsDefiner(t *testing.T) {
	t.Parallel()
	server := rig.Start(t, rig.Options{Local: true})
	db, _ := newDatabase(t, server, leafTable)
	dba := newAccount(t, db, "dba", "ALL ON *")
	db.Admin.MustExec("GRANT SELECT ON mysql.* TO `" + dba.name + "`")
	require.Empty(t, dba.leafReport().Notes)
	dump := func(db *rig.Database, flags ...string) []byte {
		text, err := server.Client(t, "mysqldump", append(flags, "--set-gtid-purged=OFF", db.Name)...).Output()
		require.NoError(t, err)
		return text
	}
	saved := dump(db)
	db.Admin.MustExec("DROP USER `" + dba.name + "`")

	restored := server.NewDatabase(t)
	restore := server.Client(t, "mysql", restored.Name)
	restore.Stdin = bytes.NewReader(saved)
	require.NoError(t, restore.Run())
	require.NoError(t, reserveAsLeaf(newAccount(t, restored, "leaf", "SELECT, UPDATE ON *").db, new(collected)))
	require.Contains(t, string(dump(restored)), "VIEW `leaf_alloc`")

	// A user with rights on the database alone may name no other definer, so the dump goes without.
	plain := server.NewDatabase(t)
	owner := newAccount(t, plain, "own", "ALL ON *")
	restore = server.Client(t, "mysql", "--user", owner.name, "--password=secret", plain.Name)
	restore.Stdin = bytes.NewReader(regexp.MustCompile("DEFINER=`[^`]*`@`[^`]*`").ReplaceAll(saved, nil))
	require.NoError(t, restore.Run())
	require.NoError(t, reserveAsLeaf(owner.db, new(collected)))
}

func TestTheDocumentedWayBackToLeaf(t *testing.T) {
	_, page, _ := strings.Cut(release.ReadFile(t, "../../docs/replacing.md"), "### The way back to Leaf")
	script := regexp.MustCompile("(?s)```sql\\n(.*?)```").FindStringSubmatch(page)[1]
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, leafTable)
		c.fromLeaf()
		drawn := collected{ids: c.next("orders", 25)}
		leaf := startWriters(t, 2, func() error {
			// A statement that opened the view just before the RENAME fails, and the next one works.
			if err := reserveAsLeaf(db.Admin, &drawn); !errors.Is(err, &mysql.MySQLError{Number: 1356}) {
				return err
			}
			return reserveAsLeaf(db.Admin, &drawn)
		})
		leaf.await()
		db.Admin.MustExec(script)
		leaf.await()
		leaf.stop()
		require.Empty(t, column[string](t, db, "SHOW TABLES LIKE 'id_alloc%'"))
		require.Contains(t, rowsOf(t, db.Admin, "SELECT * FROM leaf_alloc")[0], "[biz_tag max_id step description update_time]")
		require.NotContains(t, definitionOf(t, db, "leaf_alloc"), "CONSTRAINT")

		c.fromLeaf()
		requireDistinct(t, append(drawn.ids, c.next("orders", 25)...))
	})
}
