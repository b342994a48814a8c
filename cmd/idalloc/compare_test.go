package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMeasuringRefusesBadInputBeforeItStarts(t *testing.T) {
	store := useSQLite(t)
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"compare", "--rate", "0"}, exitUsage, "from 1 to"},
		{[]string{"compare", "--rows", "999"}, exitUsage, "--rows is 999"},
		{[]string{"compare", "--outage", "-1m"}, exitUsage, "--outage is -1m"},
		{[]string{"compare", "--rtt", "1h"}, exitUsage, "--rtt is 1h"},
		{[]string{"compare", "--rtt", "1ms"}, exitUsage, "give a MySQL DSN"},
		{[]string{"compare", "--only", "price,speed"}, exitUsage, `"speed": choose from pressure`},
		{[]string{"compare", "--small-pool-dsn", "sqlite:" + file}, exitUsage, "--small-pool-dsn: SQLite has no buffer pool"},
		{[]string{"compare", "--small-pool-dsn", ""}, exitUsage, "--small-pool-dsn: "},
		{[]string{"compare", "--small-pool-dsn", "app@unix(" + file + ")/shop", "--only", "price"}, exitUsage, "add inserts to --only"},
		{[]string{"compare", "--out", file}, exitFailure, "--out needs a directory"},
		{[]string{"drill", "--fallback", "uuid"}, exitUsage, "snowflake53 or none"},
	} {
		got := idalloc(t, "", c.args...)
		assert.Equal(t, c.code, got.code, c.args)
		assert.Contains(t, got.stderr, c.says)
		assert.Empty(t, got.stdout)
	}
	assert.NoFileExists(t, store)
}
