package service

import (
	"context"
	"errors"

	"github.com/idalloc/idalloc/internal/store"
)

// A Scope is the names of the sequences and series that a client may know of.
type Scope interface {
	Covers(name string) bool
	CoversAll() bool
}

type scopeKey struct{}

// WithScope returns a context in which nothing exists that is stored under a name outside scope.
// The caller checks the name that it asks for. That is not enough, since the database's
// collation picks the row: the series cafe/inv may be stored as café/inv.
func WithScope(ctx context.Context, scope Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

// ScopeOf returns nil for a context that has no scope.
func ScopeOf(ctx context.Context) Scope {
	scope, _ := ctx.Value(scopeKey{}).(Scope)
	return scope
}

// openInScope calls open unless the stored name is outside the scope of ctx. It looks that
// name up first, since opening may reserve, and its errors tell of the definition.
func openInScope[T interface{ Name() string }](
	ctx context.Context, name string,
	storedName func(context.Context, string) (string, error), open func(context.Context, string) (T, error), notFound func(string) error,
) (none T, _ error) {
	scope := ScopeOf(ctx)
	if scope == nil || scope.CoversAll() {
		return open(ctx, name)
	}
	if stored, err := storedName(ctx, name); errors.Is(err, store.ErrNotFound) || err == nil && !scope.Covers(stored) {
		return none, notFound(name)
	}
	// In an outage the lookup fails, but the allocator may remember the name.
	opened, err := open(ctx, name)
	if err == nil && !scope.Covers(opened.Name()) {
		return none, notFound(name)
	}
	return opened, err
}

func (c *catalog) storedName(ctx context.Context, name string) (string, error) {
	row, _, err := c.db.Peek(ctx, name)
	return row.Name, err
}

func (c *catalog) storedSeriesName(ctx context.Context, name string) (string, error) {
	var stored string
	err := c.db.SetUp(ctx, func(ctx context.Context, db store.Store) error {
		withSeries, ok := db.(store.SeriesStore)
		if !ok {
			return errors.ErrUnsupported
		}
		definition, err := withSeries.Series(ctx, name)
		stored = definition.Name
		return err
	})
	if err != nil {
		return "", err // the call may still write stored
	}
	return stored, nil
}
