package release_test

// What format 2 added to the stored data.

import (
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/gapless"
)

var storedDay = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

func nextOfSeries(t *testing.T, dsn string) string {
	return idalloc(t, "series", "next", "so", "--at", storedDay.Format(time.RFC3339), "--dsn", dsn)
}

func nextInvoice(t *testing.T, db *sqlx.DB) string {
	invoices, err := gapless.New("invoices", "INV-{yyyy}-{n:5}", time.UTC)
	require.NoError(t, err)
	tx := db.MustBegin()
	number, err := invoices.Next(t.Context(), tx, "north", storedDay)
	require.NoError(t, err)
	require.NoError(t, tx.Commit())
	return number
}

func storeFormat2(t *testing.T, dsn string, db *sqlx.DB) {
	idalloc(t, "create", "events", "--kind", "snowflake53", "--dsn", dsn)
	idalloc(t, "series", "create", "so", "--format", "SO-{yyyy}{mm}{dd}-{n:6}", "--tz", "Asia/Shanghai", "--dsn", dsn)
	require.Equal(t, "SO-20260301-000001\n", nextOfSeries(t, dsn))
	db.MustExec("CREATE TABLE carts (id BIGINT NOT NULL PRIMARY KEY)")
	idalloc(t, "create", "carts", "--table", "carts.id", "--dsn", dsn)
}

func checkFormat2(t *testing.T, dsn string) {
	assert.Regexp(t, `^\d{16}\n$`, idalloc(t, "next", "events", "--dsn", dsn))
	assert.Equal(t, "SO-20260301-000002\n", nextOfSeries(t, dsn))
	assert.Contains(t, idalloc(t, "show", "carts", "--dsn", dsn), "carts.id")
}
