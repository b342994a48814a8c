package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHandoverMisuseTouchesNoDatabase(t *testing.T) {
	path := useSQLite(t)
	const from, to = " --dsn a:hunter2@tcp(127.0.0.1:1)/shop", " --to a:hunter2@tcp(127.0.0.1:2)/shop"
	for line, want := range map[string]string{
		"handover" + from:                                "give --to once",
		"handover" + from + to + to:                      "give --to once",
		"handover" + to:                                  "a SQLite file has no replicas",
		"handover --to sqlite:ids.db" + from:             "a SQLite file has no replicas",
		"handover --timeout 0s" + from + to:              "--timeout must be above 0",
		"handover --to a:hunter2@tcp(127.0.0.1)/" + from: "names no database",
	} {
		requireOneLineError(t, idalloc(t, "", strings.Fields(line)...), exitUsage, want)
		require.NoFileExists(t, path, line)
	}
}
