// Package allocatortest gives tests a real allocator whose database is in memory.
//
//	ids := allocatortest.New(t, "orders")
//	service := NewService(ids.Allocator)
//	ids.Outage()  // the next order gets an 18-digit fallback ID
//	ids.Recover() // and the one after it a number again
//
// It works inside a [testing/synctest] bubble too.
package allocatortest

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

var errOutage = errors.New("the test called Outage")

// earliestClock is where the database's clock starts if the process's is behind
// it. A synctest bubble starts in 2000, before any snowflake epoch.
var earliestClock = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// An Allocator is an [allocator.Allocator] with a hold on its database. Pass the
// embedded one to the code under test.
type Allocator struct {
	*allocator.Allocator

	t        testing.TB
	db       *memstore.Store
	controls settings.Controls
}

// New returns an allocator with a database of its own, in which the named
// sequences exist, count up from 1 and are open. It writes warnings to the
// test's log, and is closed when the test ends.
func New(t testing.TB, names ...string) *Allocator {
	t.Helper()
	a := &Allocator{t: t, db: memstore.New(0)}
	a.db.Edit(func(state *memstore.State) { state.ClockSkew = max(0, time.Until(earliestClock)) })
	var err error
	a.Allocator, err = allocator.OpenConfig(context.Background(), nil, settings.WithStore(a.db), settings.WithControls(&a.controls),
		allocator.WithLogger(slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))),
		// A test that is paused in a debugger is no outage.
		allocator.WithTimeout(time.Hour),
		// Without reserving ahead, the same calls always give the same numbers.
		func(s *settings.Settings) { s.SingleBuffer = true })
	a.must(err)
	t.Cleanup(func() { a.must(a.Close()) })
	for _, name := range names {
		a.Create(name, Definition{})
	}
	return a
}

// A Definition describes a sequence. A field left at zero takes the default.
type Definition struct {
	// Start is the first number: 1 by default.
	Start int64
	// IncrementBy is 1 by default. With any other there is no fallback.
	IncrementBy int64
	// MaxValue is the highest number. With one there is no fallback.
	MaxValue int64
	// Fallback is "snowflake53", the default, "snowflake" or "none".
	Fallback string
}

// Create adds a sequence and opens it. It fails the test if the definition is
// invalid or the name is taken, and during an outage.
func (a *Allocator) Create(name string, definition Definition) *allocator.Sequence {
	a.t.Helper()
	row := sequence.NewRow(name)
	row.MaxID = cmp.Or(definition.Start, row.MaxID)
	row.IncrementBy = cmp.Or(definition.IncrementBy, row.IncrementBy)
	row.Fallback = cmp.Or(sequence.Fallback(definition.Fallback), row.Fallback)
	if definition.MaxValue != 0 {
		row.MaxValue = sequence.Int(definition.MaxValue)
	}
	row.HadFallback = row.FallsBack()
	a.must(row.Validate())

	ctx := context.Background()
	switch _, err := a.db.Get(ctx, name); {
	case err == nil:
		a.t.Fatalf("allocatortest: sequence %q exists already: name it once, in New or in Create", name)
	case !errors.Is(err, store.ErrNotFound):
		a.t.Fatalf("allocatortest: cannot create sequence %q: %v: call Recover first", name, err)
	}
	a.db.Put(row)
	seq, err := a.Sequence(ctx, name)
	a.must(err)
	return seq
}

// Outage takes the database away and empties the buffers. Until [Allocator.Recover],
// every ID is a fallback ID, and a sequence without fallback returns
// [allocator.ErrUnavailable].
func (a *Allocator) Outage() {
	a.db.Edit(func(state *memstore.State) { state.Failure = errOutage })
	a.controls.MarkDown(errOutage)
	a.controls.DropBuffers()
}

// Recover ends the outage. The next ID is a number again, after a gap.
func (a *Allocator) Recover() {
	a.t.Helper()
	a.db.Edit(func(state *memstore.State) { state.Failure = nil })
	a.must(a.controls.Maintain(context.Background()))
}

func (a *Allocator) must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatalf("allocatortest: %v", err)
	}
}
