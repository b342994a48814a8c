package mysqladmin

import (
	"context"
	"fmt"
)

// A TinyID is a row of tinyid's table. Its IDs are the numbers that leave
// Remainder when divided by Delta, and it has reserved those up to MaxID.
type TinyID struct {
	Name      string `db:"biz_type"`
	MaxID     int64  `db:"max_id"`
	Step      int64  `db:"step"`
	Delta     int64  `db:"delta"`
	Remainder int64  `db:"remainder"`
}

// TinyIDs returns the rows of tiny_id_info.
func (d Database) TinyIDs(ctx context.Context) ([]TinyID, error) {
	var rows []TinyID
	err := d.db.SelectContext(ctx, &rows, "SELECT biz_type, max_id, COALESCE(step, 0) AS step, delta, remainder FROM tiny_id_info ORDER BY biz_type")
	if hasNumber(err, errUnknownTable) || isDenied(err) {
		return nil, fmt.Errorf("%w: point the DSN at tinyid's database, or give that one with --from", err)
	}
	return rows, d.store.Explain(err)
}
