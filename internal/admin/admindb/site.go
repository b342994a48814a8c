package admindb

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Site returns the database's place among the sites. It needs only the grants
// that drawing IDs does.
func (s *DB) Site(ctx context.Context) (store.Site, error) { return s.site(ctx, s.DB()) }

// Site is [DB.Site] inside the transaction.
func (t *Tx) Site(ctx context.Context) (store.Site, error) { return t.store.site(ctx, t.tx) }

func (s *DB) site(ctx context.Context, from sqlx.QueryerContext) (store.Site, error) {
	server, err := s.ReadServer(ctx, from, "")
	return server.Site, err
}

// placed returns new sequences as they start on this site.
func (t *Tx) placed(ctx context.Context, records []sequence.Record) ([]sequence.Record, error) {
	site, err := t.Site(ctx)
	if err != nil {
		return nil, err
	}
	records = slices.Clone(records)
	for i := range records {
		if records[i].Row, err = site.Place(records[i].Row); err != nil {
			return nil, err
		}
	}
	return records, nil
}
