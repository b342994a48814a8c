package gapless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
)

// lockSlots is the number of rows in id_gapless_lock.
const lockSlots = 1024

// A rowKey is the primary key of a row of id_gapless.
type rowKey struct{ name, scope, period string }

// literals returns the key's three values in SQL. Hexadecimal needs no escaping
// under any sql_mode or character set, and placeholders would cost a second
// round trip on a DSN without interpolateParams.
func (k rowKey) literals() string {
	return fmt.Sprintf("X'%x', X'%x', X'%x'", k.name, k.scope, k.period)
}

func (k rowKey) scopeCondition() string {
	return fmt.Sprintf("name = X'%x' AND scope = X'%x'", k.name, k.scope)
}

func (k rowKey) condition() string {
	return fmt.Sprintf("%s AND period = X'%x'", k.scopeCondition(), k.period)
}

// insert returns an INSERT of the row, which lacks only its ON DUPLICATE KEY clause.
//
// If a transaction inserts a row and rolls back, InnoDB gives all who waited for
// that row a lock on the gap, and their own inserts then deadlock. With queue
// set, a subquery first locks a row that always exists. Transactions wait there
// instead, and only one at a time reaches id_gapless.
func (k rowKey) insert(first, n int64, queue bool) string {
	key, firstNumber := k.literals(), fmt.Sprint(first)
	if queue {
		// COUNT gives a value even where a dump of the schema alone has left the table empty.
		firstNumber = fmt.Sprintf("(SELECT %d + 0 * COUNT(*) FROM id_gapless_lock WHERE slot = %d FOR UPDATE)",
			first, crc32.ChecksumIEEE([]byte(key))%lockSlots)
	}
	return fmt.Sprintf("INSERT INTO id_gapless (name, scope, period, first_number, n) VALUES (%s, %s, %d)", key, firstNumber, n)
}

// increment takes the row's next number. Since n is an AUTO_INCREMENT column,
// the server's answer carries its new value. Since no value was generated,
// LAST_INSERT_ID() stays as it was.
func increment(ctx context.Context, tx Tx, key rowKey, queue bool) (n int64, inserted bool, err error) {
	result, err := tx.ExecContext(ctx, key.insert(1, 1, queue)+" ON DUPLICATE KEY UPDATE n = n + 1")
	if err != nil {
		return 0, false, err
	}
	n, err = result.LastInsertId()
	if err == nil && n < 1 {
		err = errors.New("the server did not return the number: check that id_gapless.n is AUTO_INCREMENT, and that no proxy changes answers")
	}
	// The server counts an inserted row once, and an updated one twice.
	affected, countErr := result.RowsAffected()
	return n, n == 1 && affected < 2, cmp.Or(err, countErr)
}

// begin inserts the row so that first is its next number, unless it exists. It
// returns the number at which the period began.
//
// Even a start at 1 gets a row. Locking a row that is missing would lock the gap
// around it, and two transactions that then insert into one gap deadlock.
func begin(ctx context.Context, tx Tx, key rowKey, first int64) (began int64, err error) {
	// An INSERT of 0 would make the server generate an n, so 0 is written in two steps.
	if _, err := tx.ExecContext(ctx, key.insert(first, cmp.Or(first-1, -1), true)+" ON DUPLICATE KEY UPDATE n = n"); err != nil {
		return 0, err
	}
	if first == 1 {
		if _, err := tx.ExecContext(ctx, "UPDATE id_gapless SET n = GREATEST(n, 0) WHERE "+key.condition()); err != nil {
			return 0, err
		}
	}
	// The lock gets past the transaction's snapshot.
	err = tx.QueryRowContext(ctx, "SELECT first_number FROM id_gapless WHERE "+key.condition()+" FOR UPDATE").Scan(&began)
	return began, err
}

// last returns the last number that was taken, or sql.ErrNoRows.
func last(ctx context.Context, db Querier, key rowKey) (n int64, err error) {
	err = db.QueryRowContext(ctx, "SELECT n FROM id_gapless WHERE "+key.condition()).Scan(&n)
	return n, err
}
