// Package asynclog keeps a program's log handler out of the way of its IDs. A
// handler may block, as on a full pipe, or call back into the allocator.
package asynclog

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// maxQueued is how many records wait for a handler that is stuck. Later ones are dropped.
const maxQueued = 4096

// A Queue passes records on, in order, from a goroutine that runs only while there are any.
type Queue struct {
	handler slog.Handler

	mu      sync.Mutex
	records []queued
	dropped int
	drained chan struct{} // nil while the goroutine does not run
}

type queued struct {
	handler slog.Handler
	record  slog.Record
}

// New returns a queue in front of logger's handler.
func New(logger *slog.Logger) *Queue { return &Queue{handler: logger.Handler()} }

// Logger returns a logger whose calls return at once.
func (q *Queue) Logger() *slog.Logger { return slog.New(handler{q.handler, q}) }

// Flush waits until all records have been handled, or for at most timeout.
func (q *Queue) Flush(timeout time.Duration) {
	q.mu.Lock()
	drained := q.drained
	q.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-time.After(timeout):
		}
	}
}

func (q *Queue) add(next queued) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.records) == maxQueued {
		q.dropped++
		return
	}
	q.records = append(q.records, next)
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.drain()
	}
}

func (q *Queue) drain() {
	for records := q.take(); len(records) > 0; records = q.take() {
		for _, next := range records {
			// As in slog.Logger, there is nobody to tell of a handler's error.
			_ = next.handler.Handle(context.Background(), next.record)
		}
	}
}

// take empties the queue. If it was empty, the goroutine must end.
func (q *Queue) take() []queued {
	q.mu.Lock()
	defer q.mu.Unlock()
	records := q.records
	if q.dropped > 0 {
		record := slog.NewRecord(time.Now(), slog.LevelWarn, "log records dropped, as the handler was too slow", 0)
		record.AddAttrs(slog.Int("count", q.dropped))
		records = append(records, queued{q.handler, record})
	}
	if q.records, q.dropped = nil, 0; len(records) == 0 {
		close(q.drained)
		q.drained = nil
	}
	return records
}

type handler struct {
	slog.Handler
	queue *Queue
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	h.queue.add(queued{h.Handler, record.Clone()})
	return nil
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.queue}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.queue}
}
