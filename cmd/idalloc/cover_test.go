package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/store/sqlitestore"
	"github.com/idalloc/idalloc/snowflake"
)

func TestCoverIsSetShownExportedAndApplied(t *testing.T) {
	useSQLite(t)
	succeed(t, "create orders")
	require.Regexp(t, `cover +1h\n`, succeed(t, "show orders").stdout)
	require.NotContains(t, succeed(t, "export").stdout, "cover")
	for typed, shown := range map[string]string{"90m": "1h30m", "4H": "4h", "1h 5s": "1h0m5s", "1.5h": "1h30m", "0": "0s", "600s": "10m"} {
		require.Zero(t, idalloc(t, "", "alter", "orders", "--cover", typed).code, typed)
		require.Regexp(t, `cover +`+shown+`\n`, succeed(t, "show orders").stdout)
		exported := succeed(t, "export").stdout
		require.Contains(t, exported, "cover: "+shown+"\n")
		require.Zero(t, idalloc(t, exported, "apply", "-", "--check").code)
	}
	for _, typed := range []string{"3600", "-1h", "1d", "500ms", "2000000h"} {
		requireOneLineError(t, idalloc(t, "", "alter", "orders", "--cover="+typed), exitUsage, "give ")
	}
	require.Zero(t, idalloc(t, "sequences: {orders: {cover: 2h}}", "apply", "-").code)
	require.Contains(t, succeed(t, "show orders --json").stdout, "7200")
}

func TestApplyKeepsTheFormerDefaultsOfAStoredRow(t *testing.T) {
	useSQLite(t)
	succeed(t, "create old --fallback snowflake --max-step 1000000")
	require.Zero(t, idalloc(t, "sequences: {old: , new: }", "apply", "-").code)
	require.Equal(t, "sequences:\n"+
		"  new:\n    step: 1000\n    max_step: 100000000\n    fallback: snowflake53\n"+
		"  old:\n    step: 1000\n    max_step: 1000000\n    fallback: snowflake\n", succeed(t, "export").stdout)
	require.Contains(t, succeed(t, "alter old --max-value 999999").stderr, "a segment has at most", "nobody chose its max_step")
}

func TestDoctorReportsFallbackIDsUntilTheSequenceGoesOnAboveThem(t *testing.T) {
	for kind, layouts := range map[string][]*snowflake.Layout{
		"snowflake53": {snowflake.Snowflake53},
		"snowflake":   {snowflake.Snowflake, snowflake.Snowflake53},
	} {
		path := filepath.Join(t.TempDir(), "ids.db")
		t.Setenv(dsnVariable, "sqlite:"+path)
		succeed(t, "migrate")
		db, err := sqlitestore.Open(path)
		require.NoError(t, err)
		db.DB().MustExec("CREATE TABLE orders (id BIGINT PRIMARY KEY)")
		succeed(t, "create orders --table orders.id")
		require.NotContains(t, succeed(t, "doctor").stdout, "fallback ID")

		outage := time.Date(2024, time.March, 1, 14, 30, 0, 0, time.UTC)
		var highest int64
		for i := range 4 {
			id, err := layouts[i%len(layouts)].Make(snowflake.Parts{Time: outage.Add(time.Duration(i) * time.Minute), Worker: 600})
			require.NoError(t, err)
			db.DB().MustExec("INSERT INTO orders VALUES (?)", id)
			highest = max(highest, id)
		}
		require.NoError(t, db.Close())
		report := succeed(t, "doctor --json").stdout
		require.Contains(t, report, "orders.id has 4 fallback IDs, from 2024-03-01T14:30:00Z to 2024-03-01T14:33:00Z")
		remedy := fmt.Sprintf("alter orders --kind %s", kind)
		require.Contains(t, report, "`idalloc "+remedy+"`")

		succeed(t, remedy)
		next, err := strconv.ParseInt(strings.TrimSpace(succeed(t, "next orders").stdout), 10, 64)
		require.NoError(t, err)
		require.Greater(t, next, highest)
		require.NotContains(t, succeed(t, "doctor").stdout, "fallback ID")
	}
}
