// Package store says what the allocator needs of a database, and what follows
// when a call on it fails. The packages below it hold all SQL.
package store

import (
	"context"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
)

// A Store keeps sequences and workers.
//
// Every write is one atomic step that takes effect only on the server that
// id_server names, and on a row that has missed no fence. Otherwise an update matches
// nothing, and every other call but Names answers the [Server.Refusal]. A write that returns an
// error may have taken effect, or may still. Reads see the latest write.
//
// [Classify] tells what an error means.
type Store interface {
	// Check reports whether the store is set up and would take writes.
	Check(ctx context.Context) (Status, error)
	// Commit makes a change of no consequence, to see that commits finish. While an
	// earlier one that was given up on still occupies the server, it sends no other and fails.
	Commit(ctx context.Context) error

	// Get returns one sequence's row, or [ErrNotFound].
	Get(ctx context.Context, name string) (sequence.Row, error)
	// Peek is Get, but waits for no lock. If the row is locked it returns what was
	// last committed, which may come from a replica that lags.
	Peek(ctx context.Context, name string) (row sequence.Row, locked bool, err error)
	// GetMany returns the rows of up to [MaxBatch] names, in any order. It
	// leaves out those that are missing or locked.
	GetMany(ctx context.Context, names []string) ([]sequence.Row, error)
	// Names lists the sequences whose names start with prefix. It may lag.
	Names(ctx context.Context, prefix string) ([]string, error)
	// Create adds a sequence with the default definition unless it exists. It starts
	// beyond the name's [Past], and the answer says so if this call has moved it.
	Create(ctx context.Context, name string) (Start, error)
	// Advance reserves in one step and returns the new max_id, or 0 if the
	// server does not tell it.
	Advance(ctx context.Context, advance sequence.Advance) (maxID int64, matched bool, err error)
	// Swap writes next's MaxID, HighWater, Generation and HadFallback if the
	// row still has old's definition, generation and counter.
	Swap(ctx context.Context, old, next sequence.Row) (matched bool, err error)

	// Worker returns a worker's row and the database's time.
	Worker(ctx context.Context, id int64) (Worker, time.Time, error)
	// OldestWorker is Worker for a random one of those with the lowest
	// [Worker.Rank]. It locks none, so another process may take it first.
	OldestWorker(ctx context.Context) (Worker, time.Time, error)
	// SwapWorker writes next if the row still has old's Until and Token.
	SwapWorker(ctx context.Context, old, next Worker) (matched bool, err error)

	// Fence applies the fence to all rows at once, if its cause still holds.
	// Applied or not, writes match on this server afterwards.
	Fence(ctx context.Context, fence Fence) (applied bool, err error)

	// Address names the database, without credentials.
	Address() string
	Close() error
}

// MaxBatch is the most names that GetMany takes.
const MaxBatch = 500

// Status is the answer to a check.
type Status struct {
	// Installation is drawn when the tables are made. It tells them from
	// later ones at the same address.
	Installation int64
}
