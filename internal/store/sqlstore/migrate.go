package sqlstore

import (
	"context"
	"database/sql"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/idalloc/idalloc/migrations"
)

// VersionTable keeps idalloc's migrations apart from the host program's own.
const VersionTable = "id_alloc_version"

// Migrate applies the migrations of a directory in [migrations.FS] and returns
// how many that were. The caller keeps other processes out meanwhile.
func Migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, directory string) (int, error) {
	files, err := fs.Sub(migrations.FS, directory)
	if err != nil {
		return 0, err
	}
	// The provider is not closed, since that would close db.
	provider, err := goose.NewProvider(dialect, db, files, goose.WithTableName(VersionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return 0, err
	}
	applied, err := provider.Up(ctx)
	return len(applied), err
}
