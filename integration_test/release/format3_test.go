package release_test

// What format 3 added to the stored data.

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func nextOfFiscalYear(t *testing.T, dsn string) string {
	return idalloc(t, "series", "next", "inv", "--at", "2026-03-31", "--dsn", dsn)
}

func storeFormat3(t *testing.T, dsn string) {
	idalloc(t, "create", "visits", "--cover", "90m", "--dsn", dsn)
	idalloc(t, "series", "create", "inv", "--format", "INV/{fy}-{fy+1}/{n:5}", "--year-starts", "04-01", "--dsn", dsn)
	require.Equal(t, "INV/25-26/00001\n", nextOfFiscalYear(t, dsn))
	require.Equal(t, "1\n2\n", idalloc(t, "next", "coupons", "--create", "-n", "2", "--dsn", dsn))
	idalloc(t, "drop", "coupons", "--yes", "--dsn", dsn)
}

func checkFormat3(t *testing.T, dsn string) {
	assert.Regexp(t, `cover +1h30m\n`, idalloc(t, "show", "visits", "--dsn", dsn))
	assert.Equal(t, "INV/25-26/00002\n", nextOfFiscalYear(t, dsn))
	assert.Equal(t, "3\n", idalloc(t, "next", "coupons", "--create", "--dsn", dsn), "the dropped sequence's counter is kept")
}

// storeAdoption leaves a finished table whose last row has been deleted, and a narrow column that is set aside.
func storeAdoption(t *testing.T, db *rig.Database) {
	db.Admin.MustExec(`CREATE TABLE posts (id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY);
		CREATE TABLE comments (post_id INT NOT NULL);
		INSERT INTO posts VALUES (1), (2), (3);
		DELETE FROM posts WHERE id = 3`)
	idalloc(t, "adopt", "posts", "--table", "posts.id", "--at-once", "--ignore-column", "comments.post_id", "--yes", "--dsn", db.DSN)
}

func checkAdoption(t *testing.T, db *rig.Database) {
	idalloc(t, "alter", "posts", "--table", "posts.id", "--dsn", db.DSN)
	assert.Regexp(t, `max_value +none\n`, idalloc(t, "show", "posts", "--dsn", db.DSN), "the narrow column is still set aside")
	assert.Equal(t, "4\n", idalloc(t, "next", "posts", "--dsn", db.DSN))
	_, err := db.Admin.Exec("INSERT INTO posts () VALUES ()")
	require.Error(t, err, "the table is finished")
	idalloc(t, "adopt", "posts", "--at-once", "--undo", "--yes", "--dsn", db.DSN)
	id, err := db.Admin.MustExec("INSERT INTO posts () VALUES ()").LastInsertId()
	require.NoError(t, err)
	assert.Greater(t, id, int64(4))
}
