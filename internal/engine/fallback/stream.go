// Package fallback serves a sequence's snowflake IDs in an outage, and counts them.
package fallback

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/snowflake"
)

const (
	// blockLife is how long a block is served, and so how far its stamps fall behind the clock.
	blockLife = time.Millisecond
	maxBlock  = 1024
	cacheLine = 64
)

// ErrOutageOver means that the caller should ask for a number again.
var ErrOutageOver = errors.New("the outage is over")

// LayoutOf returns the layout of a fallback's IDs, or nil for none.
func LayoutOf(fallback sequence.Fallback) *snowflake.Layout {
	switch fallback {
	case sequence.FallbackSnowflake:
		return snowflake.Snowflake
	case sequence.FallbackSnowflake53:
		return snowflake.Snowflake53
	}
	return nil
}

// CheckRange refuses a snowflake from the 25 days after its epoch. That is below
// 2^53, where a sequence's other IDs lie.
func CheckRange(id int64, layout *snowflake.Layout) error {
	if layout == snowflake.Snowflake && id < 2*sequence.FallbackFloor {
		return errors.New("the database's clock is too far back for snowflake IDs to stay clear of numbers")
	}
	return nil
}

// A Supply is what the streams of one process share.
type Supply struct {
	// NextRange returns from 1 to limit consecutive IDs.
	NextRange func(ctx context.Context, layout *snowflake.Layout, limit int64) (first, count int64, err error)
	// Health counts the IDs in their outage. It is nil where the fallback is forced.
	Health *health.Monitor
	Report func([]health.Event)
}

// A Stream is one sequence's fallback IDs. It is safe for concurrent use.
//
// Making an ID and counting it for both the sequence and the outage would take
// a read of the clock and three contended writes. So under load IDs are made in
// blocks, which callers draw from with one atomic add. They are counted when the
// block is closed: by the next one, or by a timer. A caller who asks less than
// once a millisecond gets blocks of one.
type Stream struct {
	supply *Supply
	block  atomic.Pointer[block]
	// refilling lets one caller make the next block while the others wait for it.
	refilling chan struct{}

	mu     sync.Mutex // held while a block is opened or closed
	served int64
	size   int64       // of the last block
	opened time.Time   // when the last block was
	expiry *time.Timer // closes the block
}

type block struct {
	taken atomic.Int64 // overshoots count once the block is used up or closed
	_     [cacheLine - 8]byte

	first, count int64
	layout       *snowflake.Layout
	outage       *health.Outage
}

// NewStream returns a stream that has served nothing.
func NewStream(supply *Supply) *Stream {
	s := &Stream{supply: supply, refilling: make(chan struct{}, 1)}
	s.expiry = time.AfterFunc(blockLife, func() { s.Count() })
	s.expiry.Stop()
	return s
}

// Next returns an ID in the given layout, or [ErrOutageOver].
func (s *Stream) Next(ctx context.Context, layout *snowflake.Layout) (int64, error) {
	if id, ok := s.fromBlock(layout); ok {
		return id, nil
	}
	// A caller whose context has ended goes ahead out of turn, and fails only if the
	// layout's rate would make it wait.
	if s.awaitTurn(ctx) {
		defer func() { <-s.refilling }()
	}
	if id, ok := s.fromBlock(layout); ok {
		return id, nil
	}
	id, events, err := s.openBlock(ctx, layout)
	s.supply.Report(events)
	return id, err
}

// awaitTurn consults ctx only if it has to wait, since Done may lock and allocate.
func (s *Stream) awaitTurn(ctx context.Context) bool {
	select {
	case s.refilling <- struct{}{}:
		return true
	default:
	}
	select {
	case s.refilling <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Stream) fromBlock(layout *snowflake.Layout) (int64, bool) {
	if b := s.block.Load(); b != nil && b.layout == layout {
		if i := b.taken.Add(1) - 1; i < b.count {
			return b.first + i, true
		}
	}
	return 0, false
}

// openBlock replaces the block, and returns the first ID of the new one.
func (s *Stream) openBlock(ctx context.Context, layout *snowflake.Layout) (int64, []health.Event, error) {
	size := s.nextSize(layout)
	first, count, err := s.supply.NextRange(ctx, layout, size)
	if err == nil {
		err = CheckRange(first, layout)
	}
	if err != nil {
		return 0, nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	var outage *health.Outage
	var events []health.Event
	if s.supply.Health != nil {
		if outage, events = s.supply.Health.FallbackServed(first); outage == nil {
			return 0, nil, ErrOutageOver
		}
	}
	s.served, s.size, s.opened = s.served+1, size, time.Now()
	if s.closeBlock(); count > 1 {
		s.block.Store(&block{first: first + 1, count: count - 1, layout: layout, outage: outage})
		s.expiry.Reset(blockLife)
	}
	return first, events, nil
}

// nextSize closes the block, and doubles the size if that was used up in time.
func (s *Stream) nextSize(layout *snowflake.Layout) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeBlock()
	// What a block leaves unused is lost, and snowflake53 has only 4,096 IDs a second.
	if layout != snowflake.Snowflake || time.Since(s.opened) >= blockLife {
		return 1
	}
	return min(2*s.size, maxBlock)
}

func (s *Stream) closeBlock() {
	b := s.block.Swap(nil)
	if b == nil {
		return
	}
	used := min(b.taken.Add(b.count)-b.count, b.count)
	if s.served += used; used > 0 && b.outage != nil {
		s.supply.Health.MoreServed(b.outage, used, b.first, b.first+used-1)
	}
}

// Count returns how many IDs the stream has served, and brings the count of
// their outage up to date. It accepts nil.
func (s *Stream) Count() int64 {
	if s == nil {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeBlock()
	return s.served
}
