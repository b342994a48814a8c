package admindb

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// StartBeyondPast moves sequences that this transaction has just inserted beyond their [store.Past],
// and returns where each starts. Once the insert has succeeded, no drop of that name is still under way.
func (t *Tx) StartBeyondPast(ctx context.Context, records []sequence.Record) ([]store.Start, error) {
	records, err := t.placed(records)
	if err != nil {
		return nil, err
	}
	dropped, err := t.lockDropped(ctx, records)
	if err != nil {
		return nil, err
	}
	var now int64
	if err := t.tx.GetContext(ctx, &now, "SELECT "+t.store.Dialect().NowMillis); err != nil {
		return nil, t.store.Explain(err)
	}
	starts, chance := make([]store.Start, len(records)), rand.Float64()
	for i, r := range records {
		r.Row, starts[i], err = store.PastOfAdmin(t.server, dropped[i], time.UnixMilli(now)).Start(r.Row, t.server.Site, chance)
		if err == nil && r != records[i] {
			err = t.Update(ctx, r)
		}
		if err != nil {
			return nil, err
		}
	}
	return starts, nil
}

// lockDropped returns, for each record, the row of a dropped sequence of its name, or nil.
func (t *Tx) lockDropped(ctx context.Context, records []sequence.Record) ([]*sequence.Row, error) {
	names, dropped := make([]string, len(records)), make([]*sequence.Row, len(records))
	for i, r := range records {
		names[i] = sequence.DroppedName(r.Name)
	}
	if found, err := t.LockMany(ctx, names); err != nil || len(found) == 0 {
		return dropped, err
	}
	// Only the database knows which spellings are one name.
	for i, name := range names {
		if found, err := t.Lock(ctx, name); err == nil {
			dropped[i] = &found.Row
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return dropped, nil
}

// Hide turns a sequence that this transaction has locked into the row that keeps its counter. That is a
// row of id_alloc, so that the fence of every release moves it. It takes no right to INSERT.
func (t *Tx) Hide(ctx context.Context, r sequence.Record) error {
	earlier, err := t.Lock(ctx, sequence.DroppedName(r.Name))
	switch {
	case errors.Is(err, store.ErrNotFound):
	case err != nil:
		return err
	case r.Behind(earlier.Row):
		// The sequence was given a start below the one that was dropped before it.
		return t.Delete(ctx, r.Name)
	default:
		if err := t.Delete(ctx, earlier.Name); err != nil {
			return err
		}
	}
	_, err = t.store.Write(ctx, t.tx, "UPDATE id_alloc SET biz_tag = ?, description = NULL, column_min = NULL, column_max = NULL, server_epoch = ? "+
		"WHERE biz_tag = ?", sequence.DroppedName(r.Name), t.server.Epoch, r.Name)
	return err
}
