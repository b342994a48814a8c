package sqlstore

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// These keep each statement of a fence well inside the read timeout.
const (
	// fenceBatch is the most rows in a statement that lists each one's new values.
	fenceBatch = 250
	// Neighbours that move equally far, as tenants' sequences do, are moved by
	// one range of names, which takes a third of the time.
	shortestRange = 20
	longestRange  = 2000
)

// Fence implements [store.Store]. The lock on id_server makes it happen once.
func (s *Store) Fence(ctx context.Context, fence store.Fence) (applied bool, err error) {
	err = s.InTransaction(ctx, s.dialect.BeforeFence, func(tx *sqlx.Tx) error {
		server, err := s.lockServer(ctx, tx, fence)
		if errors.Is(err, store.ErrLocked) {
			return store.Mark(err, store.ErrFencing)
		} else if err != nil {
			return err
		}
		applied, err = s.moveAll(ctx, tx, fence, server)
		if err != nil || !applied && !server.Foreign() {
			return err
		}
		if _, err := s.Write(ctx, tx, "UPDATE id_server SET server = ? WHERE id = 1", server.Answering); err != nil || server.AnsweringBoot == "" {
			return err
		}
		return s.recordBoot(ctx, tx, server.AnsweringBoot)
	})
	return applied && err == nil, err
}

// lockServer returns id_server with every cause for a fence as it stands under the lock.
//
// The search for a row that is out of step comes before the lock, since that holds up all
// reservations. Only a fence mends such a row, so the finding stands while the epoch does.
func (s *Store) lockServer(ctx context.Context, tx *sqlx.Tx, fence store.Fence) (store.Server, error) {
	search := anyOutOfStep
	if !fence.Manual {
		// After a failover every process comes here, and has a cause without the search.
		search = "CASE WHEN " + s.trusted + " THEN " + search + " ELSE FALSE END"
	}
	before, err := s.readServer(ctx, tx, search, "")
	if err != nil {
		return before, err
	}
	server, err := s.ReadServerAndBoot(ctx, tx, s.dialect.ForUpdate)
	server.OutOfStep = before.OutOfStep && before.Epoch == server.Epoch
	return server, err
}

// moveAll moves the workers and the sequences, if the fence applies.
func (s *Store) moveAll(ctx context.Context, tx *sqlx.Tx, fence store.Fence, server store.Server) (applied bool, err error) {
	if applies, err := fence.Applies(server, nil); !applies && fence.Rewound.ID == 0 {
		return false, err // those who queued behind another's fence need not lock the workers
	}
	workers, now, err := s.ReadWorkers(ctx, tx, s.dialect.ForUpdate)
	if err != nil {
		return false, err
	}
	if applies, err := fence.Applies(server, workers); !applies {
		return false, err
	}
	after := fence.Record(server, now.Unix())
	// The workers come first. In a deadlock with a reservation, InnoDB rolls back
	// the transaction that has changed fewer rows, which is then not this one.
	if err := s.fenceWorkers(ctx, tx, fence, workers, after); err != nil {
		return false, err
	}
	if err := s.fenceRows(ctx, tx, fence.On(server), after.Epoch); err != nil {
		return false, err
	}
	return s.Write(ctx, tx, "UPDATE id_server SET fences = ?, fenced_at = ?, epoch = ?, skipped = ?, skipped_at = ?, mark = "+store.IntactMark+" WHERE id = 1",
		after.Fences, after.FencedAt, after.Epoch, after.Skipped, after.SkippedAt)
}

// A move is one row's part of a fence.
type move struct {
	name string
	// to holds the new max_id and high_water, and by their distances from the old max_id.
	to, by [2]int64
	// generation is the new one of a cycle that wraps, or 0.
	generation int64
}

func (m move) stays() bool { return m.to == [2]int64{} }

func (s *Store) fenceRows(ctx context.Context, tx *sqlx.Tx, fence store.Fence, epoch int64) error {
	var batches [][]sequence.Row
	err := InPages("biz_tag", func(page Page) (int, string, error) {
		var rows []sequence.Row
		err := s.EachRow(ctx, tx, nil, func(row sequence.Row) { rows = append(rows, row) },
			"SELECT "+RowColumns+" FROM id_alloc WHERE "+page.Clause+s.dialect.ForUpdate, page.Args...)
		if len(rows) == 0 {
			return 0, "", err
		}
		batches = slices.AppendSeq(batches, slices.Chunk(rows, longestRange))
		return len(rows), rows[len(rows)-1].Name, err
	})
	if err != nil {
		return err
	}
	// Later batches are worked out while the server writes the earlier ones.
	planned, chance := make(chan []move, len(batches)), rand.Float64()
	go func() {
		defer close(planned)
		for _, rows := range batches {
			planned <- planMoves(fence, rows, chance)
		}
	}()
	for moves := range planned {
		if err := s.applyMoves(ctx, tx, moves, epoch); err != nil {
			return err
		}
	}
	return nil
}

func planMoves(fence store.Fence, rows []sequence.Row, chance float64) []move {
	moves := make([]move, len(rows))
	for i, row := range rows {
		m := &moves[i]
		m.name = row.Name
		if next := fence.MoveRow(row, chance); next != row {
			m.to = [2]int64{next.MaxID, next.HighWater.Int64}
			if next.Generation != row.Generation {
				m.generation = next.Generation
			}
			if distanceFits(row, next) {
				m.by = [2]int64{next.MaxID - row.MaxID, next.HighWater.Int64 - row.MaxID}
			}
		}
	}
	return moves
}

// applyMoves takes the moves of neighbouring rows, in the order of their names. It writes the epoch into each row, moved or not.
func (s *Store) applyMoves(ctx context.Context, tx *sqlx.Tx, moves []move, epoch int64) error {
	if slices.ContainsFunc(moves, move.stays) {
		if _, err := s.Write(ctx, tx, "UPDATE id_alloc SET server_epoch = ?, update_time = update_time WHERE biz_tag BETWEEN ? AND ?",
			epoch, moves[0].name, moves[len(moves)-1].name); err != nil {
			return err
		}
	}
	for _, m := range moves {
		if m.generation == 0 {
			continue
		}
		if _, err := s.Write(ctx, tx, "UPDATE id_alloc SET generation = ? WHERE biz_tag = ?", m.generation, m.name); err != nil {
			return err
		}
	}
	var single []move
	for len(moves) > 0 {
		n := 1
		for n < len(moves) && moves[n].by == moves[0].by {
			n++
		}
		if first := moves[0]; n < shortestRange || first.by[0] == 0 {
			single = append(single, moves[:n]...)
		} else if _, err := s.Write(ctx, tx, "UPDATE id_alloc SET high_water = max_id + ?, max_id = max_id + ?, server_epoch = ? WHERE biz_tag BETWEEN ? AND ?",
			first.by[1], first.by[0], epoch, first.name, moves[n-1].name); err != nil {
			return err
		}
		moves = moves[n:]
	}
	return s.moveEach(ctx, tx, slices.DeleteFunc(single, move.stays), epoch)
}

// distanceFits reports whether the distance from one row's counter to another's is an int64.
func distanceFits(from, to sequence.Row) bool {
	return (to.MaxID-from.MaxID < 0) == (to.MaxID < from.MaxID)
}

func (s *Store) moveEach(ctx context.Context, tx *sqlx.Tx, moves []move, epoch int64) error {
	for batch := range slices.Chunk(moves, fenceBatch) {
		var maxIDs, highWaters, names Args
		for _, m := range batch {
			maxIDs = append(maxIDs, m.name, m.to[0])
			highWaters = append(highWaters, m.name, m.to[1])
			names = append(names, m.name)
		}
		value := ValueByKey("biz_tag", len(batch))
		if _, err := s.Write(ctx, tx, "UPDATE id_alloc SET max_id = "+value+", high_water = "+value+
			", server_epoch = ? WHERE biz_tag IN ("+Placeholders(len(batch))+")", slices.Concat(maxIDs, highWaters, Args{epoch}, names)...); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) fenceWorkers(ctx context.Context, tx *sqlx.Tx, fence store.Fence, workers []store.Worker, after store.Server) error {
	for batch := range slices.Chunk(workers, fenceBatch) {
		var args Args
		for _, worker := range batch {
			args = append(args, worker.ID, fence.MoveWorker(worker, after.FencedAt).Until)
		}
		if _, err := s.Write(ctx, tx, "UPDATE id_worker SET token = NULL, `until` = "+ValueByKey("worker", len(batch))+
			", server_epoch = ? WHERE worker BETWEEN ? AND ?", append(args, after.Epoch, batch[0].ID, batch[len(batch)-1].ID)...); err != nil {
			return err
		}
	}
	return nil
}

// ValueByKey returns an expression that picks a value for each row. Its arguments are pairs of key and value.
func ValueByKey(key string, rows int) string {
	return "CASE " + key + strings.Repeat(" WHEN ? THEN ?", rows) + " END"
}
