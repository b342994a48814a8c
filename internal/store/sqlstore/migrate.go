package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"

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
	versions, err := database.NewStore(dialect, VersionTable)
	if err != nil {
		return 0, err
	}
	// The provider is not closed, since that would close db.
	provider, err := goose.NewProvider(goose.DialectCustom, db, files, goose.WithStore(versionStore{versions}), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return 0, err
	}
	applied, err := provider.Up(ctx)
	return len(applied), err
}

// versionStore finds the version table by reading it. goose asks information_schema for
// the tables of DATABASE(), of which Vitess shows none, and then fails to create it again.
type versionStore struct{ database.Store }

// TableExists implements [database.StoreExtender].
func (s versionStore) TableExists(ctx context.Context, db database.DBTxConn) (bool, error) {
	if _, err := s.GetLatestVersion(ctx, db); err == nil {
		return true, nil
	}
	if extended, ok := s.Store.(database.StoreExtender); ok {
		return extended.TableExists(ctx, db)
	}
	return false, errors.ErrUnsupported
}
