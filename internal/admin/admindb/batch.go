package admindb

import (
	"context"
	"errors"
	"slices"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// writeBatch is how many rows go into one statement, so that thousands of
// sequences do not take thousands of round trips.
const writeBatch = 100

// LockMany is [Tx.Lock] for many names. It leaves out those that are missing.
func (t *Tx) LockMany(ctx context.Context, names []string) ([]sequence.Record, error) {
	var all []sequence.Record
	for batch := range slices.Chunk(names, writeBatch) {
		args := make(sqlstore.Args, len(batch))
		for i, name := range batch {
			args[i] = name
		}
		allInStep := true
		err := t.store.eachRecord(ctx, t.tx, func(r sequence.Record, inStep bool) { all, allInStep = append(all, r), allInStep && inStep },
			"WHERE biz_tag IN ("+sqlstore.Placeholders(len(batch))+")"+t.store.Dialect().ForUpdate, args...)
		if err != nil {
			return nil, err
		}
		if !allInStep {
			return nil, store.ErrOtherServer
		}
	}
	return all, nil
}

// InsertMany is [Tx.Insert] for many records.
func (t *Tx) InsertMany(ctx context.Context, records []sequence.Record) error {
	for batch := range slices.Chunk(records, writeBatch) {
		err := t.insert(ctx, batch)
		if errors.Is(err, store.ErrExists) {
			err = t.insertEach(ctx, batch) // to name the one that is taken
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Tx) insertEach(ctx context.Context, records []sequence.Record) error {
	for _, record := range records {
		if err := t.Insert(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

// MoveMany writes the MaxID, HighWater and Generation of rows that this transaction has locked.
func (t *Tx) MoveMany(ctx context.Context, rows []sequence.Row) error {
	for batch := range slices.Chunk(rows, writeBatch) {
		var maxIDs, highWaters, generations, names sqlstore.Args
		for _, row := range batch {
			if err := row.Validate(); err != nil {
				return err
			}
			maxIDs = append(maxIDs, row.Name, row.MaxID)
			highWaters = append(highWaters, row.Name, row.HighWater)
			generations = append(generations, row.Name, row.Generation)
			names = append(names, row.Name)
		}
		value := sqlstore.ValueByKey("biz_tag", len(batch))
		if _, err := t.store.Write(ctx, t.tx, "UPDATE id_alloc SET max_id = "+value+", high_water = "+value+", generation = "+value+
			", server_epoch = ? WHERE biz_tag IN ("+sqlstore.Placeholders(len(batch))+")",
			slices.Concat(maxIDs, highWaters, generations, sqlstore.Args{t.server.Epoch}, names)...); err != nil {
			return err
		}
	}
	return nil
}
