package contender

import (
	"context"
	"database/sql"
)

// MySQL has no sequences, so these are the table that stands in for one there: a single UPDATE
// for each ID, or for each ten that a process then keeps.
var (
	NoCache = Contender{Name: "sequence_nocache", Title: "Sequence, NOCACHE", Counter: true, Step: 1, prepare: counted(nextval)}
	Cache10 = Contender{Name: "sequence_cache10", Title: "Sequence, CACHE 10", Counter: true, Step: 10, prepare: counted(nextval)}
)

func nextval(ctx context.Context, pool *sql.DB, row counterRow) (end int64, err error) {
	if !row.isMySQL {
		err := pool.QueryRowContext(ctx, "UPDATE "+row.table+" SET max_id = max_id + step WHERE biz_tag = ? RETURNING max_id", row.tag).Scan(&end)
		return end, err
	}
	result, err := pool.ExecContext(ctx, "UPDATE "+row.table+" SET max_id = LAST_INSERT_ID(max_id + step) WHERE biz_tag = ?", row.tag)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}
