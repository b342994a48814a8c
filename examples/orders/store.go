package main

import (
	"context"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/allocator"
)

type order struct {
	// A JSON number would lose the last digits in JavaScript, were the fallback snowflake.
	ID   int64  `db:"id" json:"id,string"`
	Item string `db:"item" json:"item"`
}

const (
	shards        = 2
	maxItemLength = 100
)

type store struct {
	dbs [shards]*sqlx.DB
	ids *allocator.Sequence
}

// shardOf spreads numbers and fallback IDs alike evenly over the shards.
func (s *store) shardOf(id int64) (db *sqlx.DB, table string) {
	shard := uint64(id) % shards
	return s.dbs[shard], fmt.Sprintf("orders_%d", shard)
}

// newStore opens the sequence at start-up: only an open one can fall back.
func newStore(ctx context.Context, dbs [shards]*sqlx.DB, ids *allocator.Allocator) (*store, error) {
	sequence, err := ids.Sequence(ctx, "orders")
	if err != nil {
		return nil, err
	}
	s := &store{dbs: dbs, ids: sequence}
	for shard := range int64(shards) {
		db, table := s.shardOf(shard)
		// BIGINT holds fallback IDs. There is no AUTO_INCREMENT.
		const schema = "CREATE TABLE IF NOT EXISTS %s (id BIGINT NOT NULL PRIMARY KEY, item VARCHAR(%d) NOT NULL)"
		if _, err := db.ExecContext(ctx, fmt.Sprintf(schema, table, maxItemLength)); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// create has the key before it has the row, so the key can choose the shard.
func (s *store) create(ctx context.Context, item string) (order, error) {
	id, err := s.ids.Next(ctx)
	if err != nil {
		return order{}, err
	}
	created := order{ID: id, Item: item}
	db, table := s.shardOf(id)
	_, err = db.NamedExecContext(ctx, "INSERT INTO "+table+" (id, item) VALUES (:id, :item)", created)
	return created, err
}

func (s *store) find(ctx context.Context, id int64) (order, error) {
	var found order
	db, table := s.shardOf(id)
	err := db.GetContext(ctx, &found, "SELECT id, item FROM "+table+" WHERE id = ?", id)
	return found, err
}
