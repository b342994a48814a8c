package gapless

import (
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"
)

// The server's error numbers.
const (
	errRecordChanged = 1020
	errTableDenied   = 1142
	errUnknownTable  = 1146
	errLockWait      = 1205
	errDeadlock      = 1213
)

// Retryable reports whether err says that the transaction lost to another, and
// may succeed if it is rolled back and run again from its start. That is a
// deadlock or a conflict between cluster nodes (1213), or a row that changed
// under MariaDB's snapshot isolation (1020).
//
// It judges the error of any statement, and that of Commit.
func Retryable(err error) bool {
	number := errorNumber(err)
	return number == errDeadlock || number == errRecordChanged
}

func errorNumber(err error) uint16 {
	if answer, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return answer.Number
	}
	return 0
}

// explain adds the remedy to a server's error.
func explain(err error) error {
	switch errorNumber(err) {
	case errDeadlock, errRecordChanged:
		return fmt.Errorf("%w: roll back, and run the whole transaction again", err)
	case errLockWait:
		return fmt.Errorf("%w: another transaction has taken a number and not ended; keep transactions short after Next", err)
	case errUnknownTable:
		return fmt.Errorf("%w: run `idalloc migrate` on this database, or the SQL that `idalloc migrate --print-gapless` prints", err)
	case errTableDenied:
		return fmt.Errorf("%w: grant SELECT, INSERT and UPDATE on id_gapless, and SELECT and UPDATE on id_gapless_lock", err)
	}
	return err
}
