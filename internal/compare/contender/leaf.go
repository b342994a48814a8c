package contender

import (
	"context"
	"database/sql"
)

// Leaf reserves as Meituan's Leaf does, with BEGIN, UPDATE, SELECT and COMMIT. Those are the four
// statements as written: through Leaf's own connection pool the server sees five. It stands for
// that transaction's cost to the database, not for the speed of Leaf's own buffers.
var Leaf = Contender{Name: "leaf", Title: "Leaf's transaction", Counter: true, Stepped: true, prepare: counted(leafTransaction)}

func leafTransaction(ctx context.Context, pool *sql.DB, row counterRow) (end int64, err error) {
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = tx.Rollback() }() // sends nothing after a commit
	if _, err := tx.ExecContext(ctx, "UPDATE "+row.table+" SET max_id = max_id + step WHERE biz_tag = ?", row.tag); err != nil {
		return 0, err
	}
	if err := tx.QueryRowContext(ctx, "SELECT max_id FROM "+row.table+" WHERE biz_tag = ?", row.tag).Scan(&end); err != nil {
		return 0, err
	}
	return end, tx.Commit()
}
