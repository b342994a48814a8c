package gapless

import (
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNewRefusesWithTheReason(t *testing.T) {
	refusal := func(name, format string, zone *time.Location, with ...Option) error {
		_, err := New(name, format, zone, with...)
		return err
	}
	assert.ErrorContains(t, refusal("", "{n}", time.UTC), "1 to 128 bytes")
	assert.ErrorContains(t, refusal(strings.Repeat("票", 43), "{n}", time.UTC), "1 to 128 bytes")
	assert.ErrorContains(t, refusal("a", "{n}", nil), "zone is nil")
	assert.ErrorContains(t, refusal("a", "{scope}{n:5}", time.UTC), "separator")
	assert.ErrorContains(t, refusal("a", "{yyyy}{n}", time.UTC, WithReset("month")), "without the month")
	assert.ErrorContains(t, refusal("a", "{fy}-{n}", time.UTC), "on which day")
	assert.ErrorContains(t, refusal("a", "{fy}-{n}", time.UTC, WithYearStart(time.April, 31)), "every year has")
	assert.ErrorContains(t, refusal("a", "{n}", time.UTC, WithReset("week")), "use day, month")
}

// Any use of these zero values would panic.
func TestBadArgumentsNeverReachTheDatabase(t *testing.T) {
	counter, err := New("invoices", "{yyyy}-{n}", time.UTC)
	require.NoError(t, err)
	for _, pool := range []Tx{new(sql.DB), new(sqlx.DB), new(sql.Conn), nil} {
		_, err := counter.Next(t.Context(), pool, "", time.Now())
		assert.ErrorContains(t, err, "is no transaction")
		assert.ErrorContains(t, counter.StartAt(t.Context(), pool, "", time.Now(), 5), "is no transaction")
	}
	_, err = counter.Next(t.Context(), new(sql.Tx), strings.Repeat("x", 256), time.Now())
	assert.ErrorContains(t, err, "at most 255")
	_, err = counter.Next(t.Context(), new(sql.Tx), "", time.Time{})
	assert.ErrorContains(t, err, "0001-01-01")
	assert.ErrorContains(t, counter.StartAt(t.Context(), new(sql.Tx), "", time.Now(), 0), "1 or more")
}

func TestOnlyLostConflictsAreRetryable(t *testing.T) {
	for number, want := range map[uint16]bool{1213: true, 1020: true, 1205: false, 1062: false} {
		assert.Equal(t, want, Retryable(fmt.Errorf("wrapped: %w", &mysql.MySQLError{Number: number})), number)
	}
	assert.False(t, Retryable(nil))
}

func TestARowCountsAsCommittedOnceAnotherTransactionHasFoundIt(t *testing.T) {
	var rows committedRows
	key, inserter, other := rowKey{scope: "a"}, new(sql.Tx), new(sql.Tx)
	rows.observe(key, inserter, true)
	rows.observe(key, inserter, false)
	assert.False(t, rows.has(key), "a transaction that took 1 and 2 may still roll back")
	rows.observe(key, other, false)
	assert.True(t, rows.has(key))

	for i := range 2 * maxRemembered {
		rows.observe(rowKey{scope: strconv.Itoa(i)}, other, false)
	}
	assert.LessOrEqual(t, len(rows.inserters), maxRemembered)
}
