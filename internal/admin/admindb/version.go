package admindb

import (
	"context"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
	"github.com/idalloc/idalloc/migrations"
)

// Version returns the last migration on record in the database, and the last that this program has.
func (s *DB) Version(ctx context.Context) (applied, known int64, err error) {
	// Both directories have the same versions.
	paths, err := fs.Glob(migrations.FS, "mysql/*.sql")
	if err != nil {
		return 0, 0, err
	}
	if known, err = goose.NumericComponent(paths[len(paths)-1]); err != nil {
		return 0, 0, err
	}
	err = s.DB().GetContext(ctx, &applied, "SELECT COALESCE(MAX(version_id), 0) FROM "+sqlstore.VersionTable+" WHERE is_applied")
	return applied, known, err
}
