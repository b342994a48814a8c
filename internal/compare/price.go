package compare

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// price measures what a step costs in gaps and order, and what it buys in an outage.
func (b *bench) price() stage {
	s := stage{title: "the price of a step", into: &b.result.Price, repeats: 1, weight: 500 * time.Millisecond}
	for _, step := range b.options.SegmentSteps() {
		s.addSeveral(contender.Segments.At(step), b.Processes, b.priceOf)
	}
	return s
}

// priceOf stops and cuts off a process at points spread over a segment, since what it holds depends on the point.
func (b *bench) priceOf(ctx context.Context, c contender.Contender, _ int) ([]sample, error) {
	measures := []func() (sample, error){func() (sample, error) { return b.disorder(ctx, c) }}
	for _, percent := range []int64{5, 15, 60} {
		drawn := c.Step + max(1, c.Step*percent/100)
		measures = append(measures,
			func() (sample, error) { return b.restart(ctx, c, drawn) },
			func() (sample, error) { return b.rideOut(ctx, c, drawn) })
	}
	// Nothing here is timed, so they can run at once.
	var group errgroup.Group
	samples := make([]sample, len(measures))
	for i, measure := range measures {
		group.Go(func() (err error) {
			samples[i], err = measure()
			return err
		})
	}
	return samples, group.Wait()
}

// rest lets a refill finish that the last ID set off. A busy machine may be slow even to start it,
// and to miss it here would halve a figure.
func rest(ctx context.Context, fleet *contender.Fleet) error {
	time.Sleep(200 * time.Millisecond)
	return fleet.Settle(ctx)
}

// take draws n IDs into seen and returns the last.
func take(ctx context.Context, source contender.Source, n int64, seen *ledger.Ledger) (last ledger.ID, err error) {
	for range n {
		if last, err = source(ctx); err != nil {
			break
		}
		seen.Add(last)
	}
	return last, err
}

// restart measures the gap between the last ID of a process and the first of its successor.
func (b *bench) restart(ctx context.Context, c contender.Contender, drawn int64) (_ sample, err error) {
	fleet, err := c.Start(ctx, b.db, new(netfault.Link), 1)
	if err != nil {
		return sample{}, err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	var seen ledger.Ledger
	last, err := take(ctx, fleet.Sources[0], drawn, &seen)
	if err != nil {
		return sample{}, err
	}
	if err := errors.Join(rest(ctx, fleet), fleet.Close()); err != nil {
		return sample{}, err
	}
	if err := fleet.Grow(ctx, 1); err != nil {
		return sample{}, err
	}
	first, err := take(ctx, fleet.Sources[0], 1, &seen)
	return sample{
		readings: map[Metric]scratch.Reading{LostPerRestart: measured(float64(first.Low) - float64(last.Low) - 1)},
		checked:  ledger.Check(&seen),
	}, err
}

// rideOut counts the numbers that a process still hands out once its link is cut.
func (b *bench) rideOut(ctx context.Context, c contender.Contender, drawn int64) (_ sample, err error) {
	l := new(netfault.Link)
	fleet, err := c.Start(ctx, b.db, l, 1)
	if err != nil {
		return sample{}, err
	}
	defer func() {
		l.Restore()
		err = errors.Join(err, fleet.Close())
	}()
	var seen ledger.Ledger
	if _, err := take(ctx, fleet.Sources[0], drawn, &seen); err != nil {
		return sample{}, err
	}
	if err := rest(ctx, fleet); err != nil {
		return sample{}, err
	}
	l.Cut()
	// A cancelled call still gets a buffered number, but does not wait out the allocator's timeout for a new one.
	impatient, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := take(impatient, fleet.Sources[0], 2*c.Step+1, &seen); !errors.Is(err, context.Canceled) && !errors.Is(err, allocator.ErrUnavailable) {
		return sample{}, errors.Join(errors.New("the buffers did not run dry behind a cut link"), err)
	}
	buffered := float64(seen.Count() - drawn)
	return sample{
		readings: map[Metric]scratch.Reading{Buffered: measured(buffered), RiddenOut: measured(buffered / b.options.ProcessRate())},
		checked:  ledger.Check(&seen),
	}, nil
}

// disorder gives each row to a process at random, and counts the rows whose ID is below an
// earlier row's. Those are the rows that polling with "WHERE id > :last" can miss.
func (b *bench) disorder(ctx context.Context, c contender.Contender) (_ sample, err error) {
	fleet, err := c.Start(ctx, b.db, new(netfault.Link), b.Processes)
	if err != nil {
		return sample{}, err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	ledgers := make([]*ledger.Ledger, b.Processes)
	for i := range ledgers {
		ledgers[i] = new(ledger.Ledger)
	}
	rows := max(100, 4*c.Step*int64(b.Processes))
	var highest, behind, late uint64
	for range rows {
		i := rand.IntN(b.Processes)
		id, err := take(ctx, fleet.Sources[i], 1, ledgers[i])
		if err != nil {
			return sample{}, err
		}
		if id.Low < highest {
			late++
			behind = max(behind, highest-id.Low)
		}
		highest = max(highest, id.Low)
	}
	return sample{
		readings: map[Metric]scratch.Reading{
			OutOfOrder:     measured(100 * float64(late) / float64(rows)),
			FurthestBehind: measured(float64(behind)),
		},
		checked: ledger.Check(ledgers...),
	}, nil
}
