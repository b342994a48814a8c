package mysqladmin

import (
	"context"

	"github.com/jmoiron/sqlx"
)

// OnLiveTables runs DDL on a user's tables that are in use.
func (d Database) OnLiveTables(ctx context.Context, work func(*sqlx.Conn) error) error {
	return d.onLiveTables(ctx, work)
}
