// Package contender holds the ways of making IDs that are compared, one to a file.
// To add one, write its file and list it in All: the experiments that suit it take it from there.
package contender

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/snowflake"
)

// All lists the contenders in the order in which reports show them.
func All() []Contender {
	return []Contender{
		AutoIncrement, Ticket, NoCache, Cache10, Leaf, OneBuffer, Segments, Adaptive, Order, OrderShared, Series, Gapless,
		Snowflake, VestaPeak, VestaGranular, UUID4Text, UUID4Binary, UUID7,
	}
}

// Source hands out one process's IDs. It is safe for concurrent use.
type Source func(ctx context.Context) (ledger.ID, error)

// join gives a process its Source.
type join func(ctx context.Context, process *scratch.Process) (Source, error)

// Contender is one way of making IDs.
type Contender struct {
	// Name identifies it in JSON and CSV; Title is for people.
	Name, Title string
	// Key is the column type that holds its IDs.
	Key scratch.KeyType
	// Counter is whether its numbers come from a table of their own in the database.
	Counter bool
	// Stepped is whether At may choose its Step.
	Stepped bool
	// Step is how many IDs one visit to that table yields, where that is fixed.
	Step int64
	// Rate is how many rows a second arrive for its Keys, where Per has chosen that.
	Rate int64
	// Callers is how many goroutines of each process draw at once, where that is more than one.
	Callers int
	// NeedsMySQL is whether it has no counterpart on SQLite.
	NeedsMySQL bool

	// prepare sets up what the processes of one run share.
	prepare func(ctx context.Context, db *scratch.DB, step int64) (join, error)
	// prepareInTx stands in for prepare where an ID is taken inside its row's transaction.
	prepareInTx func(ctx context.Context, db *scratch.DB) (InTx, error)
	// layout is set if its keys are snowflake IDs. With fromZero, each tick's sequence starts at 0.
	layout   *snowflake.Layout
	fromZero bool
	// restamp gives a key of another kind the time of a simulated clock.
	restamp  func(ledger.ID, time.Time) ledger.ID
	oneClock bool
}

// Per returns the contender at a rate of arrival.
func (c Contender) Per(rate int64) Contender {
	c.Rate = rate
	return c
}

// At returns the contender at a step, if it takes one.
func (c Contender) At(step int64) Contender {
	if c.Stepped {
		c.Step = step
	}
	return c
}

// AsControl returns the same contender under another name, for running it twice.
func (c Contender) AsControl() Contender {
	c.Name, c.Title = c.Name+"_control", "Control: "+c.Title
	return c
}

// Fleet is a number of simulated processes that draw from one fresh counter.
type Fleet struct {
	Processes []*scratch.Process
	// Sources has one entry for each process. AutoIncrement's yield placeholders.
	Sources []Source
	// InTx is nil, unless a row's ID must be taken in the row's own transaction.
	InTx InTx

	db   *scratch.DB
	link *netfault.Link
	join join
}

// Start starts n processes that reach the database through l.
func (c Contender) Start(ctx context.Context, db *scratch.DB, l *netfault.Link, n int) (_ *Fleet, err error) {
	fleet := &Fleet{db: db, link: l}
	if c.prepareInTx != nil {
		fleet.InTx, err = c.prepareInTx(ctx, db)
		fleet.join = fleet.InTx.alone
	} else {
		fleet.join, err = c.prepare(ctx, db, c.Step)
	}
	if err != nil {
		return nil, err
	}
	if err := fleet.Grow(ctx, n); err != nil {
		return nil, errors.Join(err, fleet.Close())
	}
	return fleet, nil
}

// Grow starts n more processes. They start together, so that their commits share flushes.
func (f *Fleet) Grow(ctx context.Context, n int) error {
	var starting errgroup.Group
	sources := make([]Source, n)
	for i := range sources {
		process := f.db.NewProcess(f.link)
		f.Processes = append(f.Processes, process)
		starting.Go(func() (err error) {
			sources[i], err = f.join(ctx, process)
			return err
		})
	}
	err := starting.Wait()
	f.Sources = append(f.Sources, sources...)
	return err
}

// Settle waits for the processes' background reservations to end.
func (f *Fleet) Settle(ctx context.Context) error { return scratch.Settle(ctx, f.Processes...) }

// Close stops the processes. The counter stays, for Grow.
func (f *Fleet) Close() error {
	var stopping errgroup.Group
	for _, process := range f.Processes {
		stopping.Go(process.Close)
	}
	f.Processes, f.Sources = nil, nil
	return stopping.Wait()
}

// unshared is the prepare of a contender whose processes share nothing.
func unshared(j join) func(context.Context, *scratch.DB, int64) (join, error) {
	return func(context.Context, *scratch.DB, int64) (join, error) { return j, nil }
}

// local is the prepare of a contender that needs nothing but its own code.
func local(source Source) func(context.Context, *scratch.DB, int64) (join, error) {
	return unshared(func(context.Context, *scratch.Process) (Source, error) { return source, nil })
}
