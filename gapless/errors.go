package gapless

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// Retryable reports whether err says that the transaction lost to another, and
// may succeed if it is rolled back and run again from its start. That is a
// deadlock or a conflict between cluster nodes (1213), or a row that changed
// under MariaDB's snapshot isolation (1020).
//
// It judges the error of any statement, and that of Commit.
func Retryable(err error) bool {
	return mysqlerr.Is(err, mysqlerr.Deadlock, mysqlerr.RowChanged)
}

// explain adds the remedy to a server's error.
func explain(err error) error {
	switch mysqlerr.Of(err) {
	case mysqlerr.Deadlock, mysqlerr.RowChanged:
		return fmt.Errorf("%w: roll back, and run the whole transaction again", err)
	case mysqlerr.LockWait:
		return fmt.Errorf("%w: another transaction has taken a number and not ended; keep transactions short after Next", err)
	case mysqlerr.UnknownTable:
		return fmt.Errorf("%w: run `idalloc migrate` on this database, or the SQL that `idalloc migrate --print-gapless` prints", err)
	case mysqlerr.TableDenied:
		return fmt.Errorf("%w: grant SELECT, INSERT and UPDATE on id_gapless, and SELECT and UPDATE on id_gapless_lock", err)
	}
	return err
}
