package numbers_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

var sqlBlock = regexp.MustCompile("(?s)```sql\n(.*?)```")

// documentedSQL returns the block of SQL on a page of the manual that has the given text.
func documentedSQL(t *testing.T, page, text string) string {
	t.Helper()
	content, err := os.ReadFile("../../docs/" + page)
	require.NoError(t, err)
	for _, block := range sqlBlock.FindAllStringSubmatch(string(content), -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("%s has no SQL with %q", page, text)
	return ""
}

// newUser returns the settings of a user who has no rights yet, and a way to give
// it those that are written "TO app".
func newUser(t *testing.T, db *rig.Database) (config *mysql.Config, grant func(statements string)) {
	t.Helper()
	config = db.Config.Clone()
	config.User, config.Passwd = db.Name[max(0, len(db.Name)-30):], "secret"
	db.Admin.MustExec("CREATE USER ? IDENTIFIED BY ?", config.User, config.Passwd)
	return config, func(statements string) {
		db.Admin.MustExec(strings.ReplaceAll(statements, "TO app", "TO '"+config.User+"'"))
	}
}

func TestGaplessNeedsOnlyItsOwnSQLAndRights(t *testing.T) {
	t.Parallel()
	for _, server := range []*rig.Server{rig.Shared(t), rig.MariaDB(t)} {
		db, counter := server.NewDatabase(t), newCounter(t, "{n}")
		early := db.Admin.MustBegin()
		_, err := counter.Next(t.Context(), early, "", march)
		assert.ErrorContains(t, err, "--print-gapless")
		require.NoError(t, early.Rollback())

		script := idalloc(t, db.DSN, "migrate", "--print-gapless")
		db.Admin.MustExec(script + script)
		assert.ElementsMatch(t, []string{"id_gapless", "id_gapless_lock"}, column[string](t, db, "SHOW TABLES"))
		assert.Equal(t, []int{1024}, column[int](t, db, "SELECT COUNT(*) FROM id_gapless_lock WHERE slot BETWEEN 0 AND 1023"))

		user, grant := newUser(t, db)
		grant(documentedSQL(t, "series.md", "ON id_gapless"))
		tx := beginTx(t, openPool(t, user))
		require.NoError(t, counter.StartAt(t.Context(), tx, "", march, 5))
		assert.Equal(t, "5", take(t, counter, tx, "", march))
		require.NoError(t, tx.Commit())
	}
}
