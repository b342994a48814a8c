// Package sqlite opens an allocator on a SQLite file: for development, tools and
// services on one machine. It needs neither a server nor cgo.
package sqlite

import (
	"context"
	"fmt"
	"os"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlitestore"
)

// Open creates or upgrades a file and opens an allocator on it. Give its path, or
// the DSN that the command takes, such as sqlite:ids.db.
//
// The processes of one machine may share the file; it must be on a local disk. The
// timeout defaults to 10 s.
func Open(ctx context.Context, path string, options ...allocator.Option) (*allocator.Allocator, error) {
	path, err := pathOf(path)
	if err != nil {
		return nil, err
	}
	if _, err := sqlitestore.Migrate(ctx, path); err != nil {
		return nil, err
	}
	db, err := sqlitestore.Open(path)
	if err != nil {
		return nil, err
	}
	return allocator.OpenConfig(ctx, nil, append([]allocator.Option{settings.WithStore(db), allocator.WithTimeout(sqlitestore.Timeout)}, options...)...)
}

func pathOf(file string) (string, error) {
	if !store.IsSQLiteDSN(file) {
		return file, nil
	}
	path, err := sqlitestore.ParseDSN(file)
	if _, missing := os.Stat(file); err == nil && missing == nil {
		// Choosing the wrong one of the two would repeat IDs.
		return "", fmt.Errorf("%q is the name of a file, and also the DSN of the file %q: write %q for the first, or %[2]q for the second", file, path, "./"+file)
	}
	return path, err
}
