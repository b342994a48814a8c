package admindb

import (
	"context"
	"slices"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Site returns the database's place among the sites. It needs only the grants
// that drawing IDs does.
func (s *DB) Site(ctx context.Context) (store.Site, error) {
	server, err := s.ReadServer(ctx, s.DB(), "")
	return server.Site, err
}

// placed returns new sequences as they start on this site.
func (t *Tx) placed(records []sequence.Record) (_ []sequence.Record, err error) {
	records = slices.Clone(records)
	for i := range records {
		if records[i].Row, err = t.server.Site.Place(records[i].Row); err != nil {
			return nil, err
		}
	}
	return records, nil
}
