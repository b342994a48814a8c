package mysqlstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// facts guesses the boot from UUID_SHORT, which is right until that has been called 16 million times.
const facts = "VERSION(), @@global.log_bin AND @@session.binlog_format = 'STATEMENT', CONCAT(" + serverName + " '/', UUID_SHORT() >> 24 & 0xFFFFFFFF)"

func checkServer(facts sqlstore.ServerFacts, server store.Server) error {
	if facts.LogsStatements && server.FenceEnabled {
		return &store.SetupError{Err: errors.New(
			"binlog_format is STATEMENT, under which replicas would skip every reservation: set it to ROW or MIXED")}
	}
	return checkVersion(facts.Version)
}

// checkVersion refuses servers that lack CHECK constraints or SKIP LOCKED.
func checkVersion(version string) error {
	// TiDB starts its version with that of a MySQL, which says nothing of what it can do.
	if strings.Contains(version, "TiDB") {
		return &store.SetupError{Err: fmt.Errorf("TiDB (%s) lacks the function UUID_SHORT and the collation utf8mb4_0900_as_ci, which idalloc needs: "+
			"keep idalloc's tables on MySQL or MariaDB; the tables that take its IDs can stay on TiDB", version)}
	}
	product, oldest := "MySQL", []int{8, 0, 16}
	if strings.Contains(version, "MariaDB") {
		product, oldest = "MariaDB", []int{10, 11, 0}
	}
	found := make([]int, 3)
	// What does not parse stays 0 and is refused.
	_, _ = fmt.Sscanf(strings.TrimPrefix(version, "5.5.5-"), "%d.%d.%d", &found[0], &found[1], &found[2])
	if slices.Compare(found, oldest) < 0 {
		return &store.SetupError{Err: fmt.Errorf(
			"%s %s is too old: use MySQL 8.0.16 or later, or MariaDB 10.11 or later", product, version)}
	}
	return nil
}
