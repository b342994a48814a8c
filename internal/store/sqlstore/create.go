package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Create implements [store.Store]. The definition comes from the columns' defaults, which a site changes.
func (s *Store) Create(ctx context.Context, name string) (none store.Start, _ error) {
	server, err := s.ShareServer(ctx, s.db)
	if err != nil {
		return none, err
	}
	var exists bool
	var dropped *sequence.Row
	var droppedAt sql.NullInt64
	err = s.EachRow(ctx, s.db, nil, func(row sequence.Row) {
		if sequence.IsDropped(row.Name) {
			dropped, droppedAt = &row, sequence.Int(row.MaxID)
		} else {
			exists = true
		}
	}, "SELECT "+RowColumns+" FROM id_alloc WHERE biz_tag IN (?, ?)"+s.shareLock(), name, sequence.DroppedName(name))
	if err != nil || exists {
		return none, err
	}
	row, start, err := store.NewDefaultRow(name, server, dropped, rand.Float64())
	if err != nil {
		return none, err
	}
	columns, values := "biz_tag, generation", Args{name, row.Generation}
	if start.First != 0 {
		columns, values = columns+", max_id", append(values, start.First)
	}
	// The insert may land late, when another process has created the sequence and an admin has dropped it.
	inserted, err := s.insertUnfenced(ctx, server, columns, values,
		"(SELECT max_id FROM id_alloc AS dropped WHERE biz_tag = ?) "+s.dialect.NullSafeEqual+" ?", sequence.DroppedName(name), droppedAt)
	if !inserted {
		return none, err
	}
	return start, nil
}

// insertUnfenced adds a row to id_alloc if a condition holds, unless the row exists.
//
// The insert is one statement, so a client that goes silent holds no lock. It locks
// id_server and tests that no fence has come since server was read. So a fence
// either comes first and is seen here, or comes later and moves the new row.
func (s *Store) insertUnfenced(ctx context.Context, server store.Server, columns string, values Args, condition string, args ...any) (bool, error) {
	inserted, err := s.Write(ctx, s.db, "INSERT INTO id_alloc ("+columns+", server_epoch) SELECT "+Placeholders(len(values))+", epoch "+
		"FROM id_server WHERE id = 1 AND fences = ? AND fenced_at = ? AND "+s.trusted+" AND "+condition+s.shareLock(),
		slices.Concat(values, Args{server.Fences, server.FencedAt}, args)...)
	switch {
	case errors.Is(err, store.ErrExists):
		return false, nil
	case err == nil && !inserted:
		// What was read no longer holds. The caller runs a fence if one is due, and its repeat succeeds.
		return false, store.ErrOtherServer
	}
	return inserted, err
}
