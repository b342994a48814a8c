package httpstore

import (
	"context"
	"errors"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

var _ store.Store = (*Store)(nil)

// Check implements [store.Store].
func (s *Store) Check(ctx context.Context) (store.Status, error) {
	return firstAnswer(ctx, s, s.check)
}

// Commit has nothing to do: a server whose commits stall finds that out itself, and then fails each check.
func (s *Store) Commit(context.Context) error { return nil }

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, name string) (sequence.Row, error) {
	row, err := ask(ctx, s, Get, GetRequest{name})
	return row.Replied(), err
}

// Peek implements [store.Store].
func (s *Store) Peek(ctx context.Context, name string) (sequence.Row, bool, error) {
	reply, err := ask(ctx, s, Peek, GetRequest{name})
	return reply.Row.Replied(), reply.Locked, err
}

// GetMany implements [store.Store].
func (s *Store) GetMany(ctx context.Context, names []string) (rows []sequence.Row, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	reply, err := ask(ctx, s, GetMany, Names{names})
	for _, row := range reply.Rows {
		rows = append(rows, row.Replied())
	}
	return rows, err
}

// Names implements [store.Store].
func (s *Store) Names(ctx context.Context, prefix string) ([]string, error) {
	reply, err := ask(ctx, s, ListNames, NamesRequest{prefix})
	return reply.BizTags, err
}

// Create refuses: no route of a server creates a sequence.
func (s *Store) Create(context.Context, string) (store.Start, error) {
	return store.Start{}, &store.SetupError{Err: errors.New("an ID server creates no sequences: run `idalloc create` with the database's DSN")}
}

// Advance implements [store.Store].
func (s *Store) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	reply, err := ask(ctx, s, Advance, AdvanceRequest{
		Row: RowOf(advance.Row), Count: advance.Count, Lowest: advance.Lowest, Highest: advance.Highest,
	})
	return reply.MaxID, reply.Matched, err
}

// Swap implements [store.Store].
func (s *Store) Swap(ctx context.Context, old, next sequence.Row) (bool, error) {
	reply, err := ask(ctx, s, Swap, SwapRequest{Row: RowOf(old), Next: CounterOf(next)})
	return reply.Matched, err
}

// Worker implements [store.Store].
func (s *Store) Worker(ctx context.Context, id int64) (store.Worker, time.Time, error) {
	reply, err := ask(ctx, s, GetWorker, WorkerRequest{id})
	return reply.Row.Stored(), time.UnixMilli(reply.UnixMs), err
}

// OldestWorker implements [store.Store].
func (s *Store) OldestWorker(ctx context.Context) (store.Worker, time.Time, error) {
	reply, err := ask(ctx, s, OldestWorker, Empty{})
	return reply.Row.Stored(), time.UnixMilli(reply.UnixMs), err
}

// SwapWorker implements [store.Store]. A release matches only on the server
// that granted the lease; elsewhere the lease is left to run out.
func (s *Store) SwapWorker(ctx context.Context, old, next store.Worker) (bool, error) {
	s.mu.Lock()
	key := s.releaseKeys[old.ID]
	s.mu.Unlock()
	reply, err := ask(ctx, s, SwapWorker, SwapWorkerRequest{Row: WorkerOf(old), Next: WorkerOf(next).Lease, ReleaseKey: key})
	if reply.Matched {
		s.mu.Lock()
		s.releaseKeys[old.ID] = reply.ReleaseKey
		s.mu.Unlock()
	}
	return reply.Matched, err
}

// Fence implements [store.Store], but for a fence by hand.
func (s *Store) Fence(ctx context.Context, fence store.Fence) (bool, error) {
	if fence.Manual || fence.Skip != 0 {
		return false, &store.SetupError{Err: errors.New("an ID server takes no fence by hand: run `idalloc fence` with the database's DSN")}
	}
	var request FenceRequest
	if fence.Rewound.ID != 0 {
		request.Rewound = &Rewound{Worker: fence.Rewound.ID, Until: fence.Rewound.Until}
	}
	reply, err := firstAnswer(ctx, s, func(ctx context.Context, to *server) (FenceReply, error) {
		if err := s.vet(ctx, to); err != nil && !errors.Is(err, store.ErrOtherServer) {
			return FenceReply{}, err
		}
		reply, err := post(ctx, s, to, Fence, request)
		if store.Classify(err) == store.Busy {
			err = store.Mark(err, store.ErrFencing)
		}
		return reply, err
	})
	return reply.Applied, err
}
