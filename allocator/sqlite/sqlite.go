// Package sqlite opens an allocator on a SQLite file: for development, tools and
// services on one machine. It needs neither a server nor cgo.
package sqlite

import (
	"context"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/store/sqlitestore"
)

// Open creates or upgrades the file at path and opens an allocator on it. The
// processes of one machine may share the file; it must be on a local disk. The
// timeout defaults to 10 s.
func Open(ctx context.Context, path string, options ...allocator.Option) (*allocator.Allocator, error) {
	if _, err := sqlitestore.Migrate(ctx, path); err != nil {
		return nil, err
	}
	db, err := sqlitestore.Open(path)
	if err != nil {
		return nil, err
	}
	return allocator.OpenConfig(ctx, nil, append([]allocator.Option{settings.WithStore(db), allocator.WithTimeout(sqlitestore.Timeout)}, options...)...)
}
