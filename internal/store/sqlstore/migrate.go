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
	// goose creates its table and then inserts version 0. MySQL commits in between, so a run that was
	// killed there leaves the table empty, which goose refuses for good. This fails if there is no table yet.
	_, _ = db.ExecContext(ctx, "INSERT INTO "+VersionTable+" (version_id, is_applied) SELECT 0, TRUE FROM (SELECT COUNT(*) AS n FROM "+VersionTable+") AS versions WHERE n = 0")
	// The provider is not closed, since that would close db.
	provider, err := goose.NewProvider(dialect, db, files, goose.WithTableName(VersionTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return 0, err
	}
	applied, err := provider.Up(ctx)
	return len(applied), err
}
