// Package settings holds what the allocator's options set, and what only this
// module's own packages may set.
package settings

import (
	"context"
	"database/sql/driver"
	"log/slog"
	"time"

	"github.com/idalloc/idalloc/internal/engine/guard"
	"github.com/idalloc/idalloc/internal/engine/lease"
	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/segment"
	"github.com/idalloc/idalloc/snowflake"
)

// Settings configure an allocator.
type Settings struct {
	Logger          *slog.Logger
	Timeout         time.Duration
	Migrate         bool
	StateDir        string
	DeferredConnect bool
	ForcedFallback  bool
	WrapConnector   func(driver.Connector) (driver.Connector, error)

	// Store, if set, stands in for a connection to MySQL.
	Store store.Store
	// Controls, if set, receives the allocator's.
	Controls *Controls
	// SingleBuffer reserves only once the buffer is empty.
	SingleBuffer bool
	// Exactly, if positive, makes each sequence reserve this many numbers in
	// all, whatever its step, and further ones singly.
	Exactly int64
	// OpenEmpty keeps opening a sequence from reserving, and leaves that to [Controls.Prefetch].
	OpenEmpty bool
	// InCommand keeps Go calls out of the remedies in errors, whose readers cannot make them.
	InCommand bool
	// NoLease does without a lease, and so without fallback IDs.
	NoLease bool
	// LeaseDisk stands in for the state directory's lease file.
	LeaseDisk lease.Disk
	// Relabel, if set, picks the layout in which Snowflake serves the one asked for.
	Relabel func(*snowflake.Layout) *snowflake.Layout
	// SeriesClock, if set, tells series the time.
	SeriesClock func() time.Time
}

// WithStore returns an option with which allocator.OpenConfig needs no config. The
// allocator then owns db.
func WithStore(db store.Store) func(*Settings) { return func(s *Settings) { s.Store = db } }

// OpenEmpty is the option that sets [Settings.OpenEmpty].
func OpenEmpty(s *Settings) { s.OpenEmpty = true }

// InCommand is the option that sets [Settings.InCommand].
func InCommand(s *Settings) { s.InCommand = true }

// WithControls returns an option that sets *into to the allocator's controls as it opens.
func WithControls(into *Controls) func(*Settings) { return func(s *Settings) { s.Controls = into } }

// A Stock is what a sequence has in memory.
type Stock struct {
	Buffered int64
	// Reserving says that more numbers may be on their way from the row.
	Reserving bool
	FallsBack bool
}

// Controls reach into an allocator. Most make happen at once what otherwise takes a fault or a minute.
type Controls interface {
	// Store returns the allocator's way to the database. Its calls share the
	// allocator's connections, timeout and fences, and fail at once in an outage.
	Store() guard.Client
	// ReserveRange is [reserve.State.ReserveRange] for an open sequence.
	ReserveRange(ctx context.Context, name string, size reserve.Size) (segment.Segment, error)
	// DatabaseUp is Stats().Database.Up, in constant time.
	DatabaseUp() bool
	// Refresh checks the database, so that Stats shows an outage which no caller
	// has met, and rereads the rows of those named sequences that are open. It
	// takes about five statements, and one more for each 500 names. During an
	// outage it returns the cause at once.
	Refresh(ctx context.Context, names ...string) error
	// Prefetch makes the reservation that OpenEmpty has left out of an open sequence, and
	// waits for it for at most the timeout. One that fails is repeated in the background.
	Prefetch(ctx context.Context, name string)
	// Stock returns what an open sequence can hand out without the database, in constant time.
	Stock(name string) Stock
	// MarkDown starts an outage, which lasts until a probe succeeds.
	MarkDown(cause error)
	// DropBuffers discards all buffered numbers, cursors' too.
	DropBuffers()
	// Heartbeat renews the lease and rereads the sequences in use.
	Heartbeat(ctx context.Context) error
	// Maintain is a check, which ends an outage, and then a heartbeat.
	Maintain(ctx context.Context) error
}
