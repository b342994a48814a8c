package main

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/allocator"
)

type order struct {
	// A JSON number would lose the last digits of a fallback ID in JavaScript.
	ID   int64  `db:"id" json:"id,string"`
	Item string `db:"item" json:"item"`
}

const (
	shards        = 2
	maxItemLength = 100
)

// tableOf spreads numbers and fallback IDs alike evenly over the shards.
func tableOf(id int64) string { return fmt.Sprintf("orders_%d", uint64(id)%shards) }

type store struct {
	db  *sqlx.DB
	ids *allocator.Sequence
}

// newStore opens the sequence at start-up: only an open one can fall back.
func newStore(ctx context.Context, db *sqlx.DB, ids *allocator.Allocator) (*store, error) {
	sequence, err := ids.Sequence(ctx, "orders")
	if err != nil {
		return nil, err
	}
	for shard := range int64(shards) {
		// BIGINT holds fallback IDs. There is no AUTO_INCREMENT.
		const schema = "CREATE TABLE IF NOT EXISTS %s (id BIGINT NOT NULL PRIMARY KEY, item VARCHAR(%d) NOT NULL)"
		if _, err := db.ExecContext(ctx, fmt.Sprintf(schema, tableOf(shard), maxItemLength)); err != nil {
			return nil, err
		}
	}
	return &store{db: db, ids: sequence}, nil
}

// create has the key before it has the row, so the key can choose the table.
func (s *store) create(ctx context.Context, item string) (order, error) {
	id, err := s.ids.Next(ctx)
	if err != nil {
		return order{}, err
	}
	created := order{ID: id, Item: item}
	_, err = s.db.NamedExecContext(ctx, "INSERT INTO "+tableOf(id)+" (id, item) VALUES (:id, :item)", created)
	return created, err
}

func (s *store) find(ctx context.Context, id int64) (order, error) {
	var found order
	err := s.db.GetContext(ctx, &found, "SELECT id, item FROM "+tableOf(id)+" WHERE id = ?", id)
	return found, err
}
