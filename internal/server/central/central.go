// Package central answers the calls of remote allocators from a store. It lets
// through the writes that reserve, and none that would change a definition or
// give out again what someone else holds.
package central

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// ErrRefused marks a call that breaks the rules. It has changed nothing.
var ErrRefused = errors.New("refused")

func refusef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// A Service has one method for each call of the wire format.
type Service struct {
	db     store.Store
	rows   rowLocks
	grants grants
	// releases is read-locked while a lease is given back. [Client.Fence] locks it,
	// or a lease that it has vouched for could be given back, and then look lost.
	releases sync.RWMutex
}

// New returns a service that answers from db.
func New(db store.Store) *Service { return &Service{db: db} }

// Check answers [httpstore.Check].
func (s *Service) Check(ctx context.Context, _ httpstore.Empty) (httpstore.CheckReply, error) {
	status, err := s.db.Check(ctx)
	return httpstore.CheckReply{Installation: status.Installation}, err
}

// Get answers [httpstore.Get].
func (s *Service) Get(ctx context.Context, request httpstore.GetRequest) (httpstore.Row, error) {
	if err := sequence.ValidateName(request.BizTag); err != nil {
		return httpstore.Row{}, err
	}
	unlock, err := s.rows.lock(ctx, request.BizTag)
	if err != nil {
		return httpstore.Row{}, err
	}
	defer unlock()
	row, err := s.db.Get(ctx, request.BizTag)
	return httpstore.ReplyOf(row), err
}

// Peek answers [httpstore.Peek].
func (s *Service) Peek(ctx context.Context, request httpstore.GetRequest) (httpstore.PeekReply, error) {
	if err := sequence.ValidateName(request.BizTag); err != nil {
		return httpstore.PeekReply{}, err
	}
	row, locked, err := s.db.Peek(ctx, request.BizTag)
	return httpstore.PeekReply{Row: httpstore.ReplyOf(row), Locked: locked}, err
}

// GetMany answers [httpstore.GetMany].
func (s *Service) GetMany(ctx context.Context, request httpstore.Names) (httpstore.Rows, error) {
	if len(request.BizTags) > store.MaxBatch {
		return httpstore.Rows{}, refusef("%d names are too many: ask for %d at most", len(request.BizTags), store.MaxBatch)
	}
	rows, err := s.db.GetMany(ctx, request.BizTags)
	reply := httpstore.Rows{Rows: make([]httpstore.Row, len(rows))}
	for i, row := range rows {
		reply.Rows[i] = httpstore.ReplyOf(row)
	}
	return reply, err
}

// Names answers [httpstore.ListNames].
func (s *Service) Names(ctx context.Context, request httpstore.NamesRequest) (httpstore.Names, error) {
	names, err := s.db.Names(ctx, request.Prefix)
	return httpstore.Names{BizTags: append([]string{}, names...)}, err
}

// Advance answers [httpstore.Advance].
func (s *Service) Advance(ctx context.Context, request httpstore.AdvanceRequest) (reply httpstore.AdvanceReply, _ error) {
	advance, err := checkAdvance(sequence.Advance{Row: request.Row.Stored(), Count: request.Count, Lowest: request.Lowest, Highest: request.Highest})
	if err != nil {
		return reply, err
	}
	unlock, err := s.rows.lock(ctx, advance.Row.Name)
	if err != nil {
		return reply, err
	}
	defer unlock()
	reply.MaxID, reply.Matched, err = s.db.Advance(ctx, advance)
	return reply, err
}

// Swap answers [httpstore.Swap].
func (s *Service) Swap(ctx context.Context, request httpstore.SwapRequest) (reply httpstore.SwapReply, _ error) {
	old := request.Row.Stored()
	next := request.Next.Onto(old)
	if err := checkSwap(old, next); err != nil {
		return reply, err
	}
	unlock, err := s.rows.lock(ctx, old.Name)
	if err != nil {
		return reply, err
	}
	defer unlock()
	reply.Matched, err = s.db.Swap(ctx, old, next)
	return reply, err
}

// Worker answers [httpstore.GetWorker].
func (s *Service) Worker(ctx context.Context, request httpstore.WorkerRequest) (httpstore.WorkerReply, error) {
	if err := checkWorkerID(request.Worker); err != nil {
		return httpstore.WorkerReply{}, err
	}
	return s.workerReply(s.db.Worker(ctx, request.Worker))
}

// OldestWorker answers [httpstore.OldestWorker].
func (s *Service) OldestWorker(ctx context.Context, _ httpstore.Empty) (httpstore.WorkerReply, error) {
	return s.workerReply(s.db.OldestWorker(ctx))
}

func (s *Service) workerReply(worker store.Worker, now time.Time, err error) (httpstore.WorkerReply, error) {
	return httpstore.WorkerReply{Row: httpstore.WorkerOf(worker), UnixMs: now.UnixMilli()}, err
}

// SwapWorker answers [httpstore.SwapWorker].
func (s *Service) SwapWorker(ctx context.Context, request httpstore.SwapWorkerRequest) (reply httpstore.SwapWorkerReply, _ error) {
	old := request.Row.Stored()
	next := httpstore.Worker{Worker: old.ID, Lease: request.Next}.Stored()
	if err := errors.Join(checkWorkerID(old.ID), checkHolder(next.Holder)); err != nil {
		return reply, err
	}
	if next.Until < old.Until {
		s.releases.RLock()
		defer s.releases.RUnlock()
		if !s.grants.beginRelease(old, next, request.ReleaseKey) {
			return reply, nil
		}
	}
	if next.Until > old.Until {
		if err := s.checkReach(ctx, old.ID, next.Until); err != nil {
			return reply, err
		}
	}
	var err error
	reply.Matched, err = s.db.SwapWorker(ctx, old, next)
	if err == nil && reply.Matched {
		reply.ReleaseKey = s.grants.record(old, next, request.ReleaseKey)
	}
	return reply, err
}

// Fence answers [httpstore.Fence]. The store applies it only if its cause holds.
func (s *Service) Fence(ctx context.Context, request httpstore.FenceRequest) (reply httpstore.FenceReply, err error) {
	var fence store.Fence
	if rewound := request.Rewound; rewound != nil {
		fence.Rewound = store.Worker{ID: rewound.Worker, Until: rewound.Until}
		if err := checkWorkerID(rewound.Worker); err != nil {
			return reply, err
		}
		if err := s.checkReach(ctx, rewound.Worker, rewound.Until); err != nil {
			return reply, err
		}
	}
	// A client that gives up must not roll the fence back for the next to start again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), store.FenceTimeout)
	defer cancel()
	reply.Applied, err = s.db.Fence(ctx, fence)
	return reply, err
}

// checkReach refuses an until that no lease has, and that would put workers out
// of use for good.
func (s *Service) checkReach(ctx context.Context, worker, until int64) error {
	_, now, err := s.db.Worker(ctx, worker)
	if errors.Is(err, store.ErrOtherServer) {
		now, err = time.Now(), nil // the store tells no time until it is fenced
	}
	if err == nil && until > now.Add(maxReach).Unix() {
		return refusef("until %d is over 31 days ahead of the database's clock, which no lease is: give Unix seconds, and check that clock", until)
	}
	return err
}
