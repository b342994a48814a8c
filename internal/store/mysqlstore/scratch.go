package mysqlstore

import (
	"context"
	"io/fs"
	"regexp"
	"strings"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
	"github.com/idalloc/idalloc/migrations"
)

var (
	// scratchStatement finds what the migrations do to the three tables that a store needs. Its first
	// group is a whole statement, and its second one that stands in a string, to be run only if needed.
	scratchStatement = regexp.MustCompile(`(?ms)^((?:CREATE TABLE IF NOT EXISTS|INSERT IGNORE INTO) id_(?:alloc|worker|server) .*?);$` +
		`|'(ALTER TABLE id_(?:alloc|worker|server)\n(?:[^']|'')*)'`)
	// Constraint names are unique in a database, so scratch tables go without.
	constraintName = regexp.MustCompile("CONSTRAINT `[^`]*` ")
)

// CreateScratch makes the tables of a store opened with a TablePrefix. It runs only a part of
// the migrations: their other tables get no prefix, and would be made under their real names.
func CreateScratch(ctx context.Context, db *sqlstore.Store) error {
	paths, err := fs.Glob(migrations.FS, "mysql/*.sql")
	if err != nil {
		return err
	}
	for _, path := range paths {
		script, err := migrations.FS.ReadFile(path)
		if err != nil {
			return err
		}
		for _, found := range scratchStatement.FindAllStringSubmatch(constraintName.ReplaceAllString(string(script), ""), -1) {
			if _, err := db.DB().ExecContext(ctx, db.SQL(found[1]+strings.ReplaceAll(found[2], "''", "'"))); err != nil {
				return db.Explain(err)
			}
		}
	}
	return db.RequireSchema(ctx)
}
