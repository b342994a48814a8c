package compare

import (
	"context"
	"errors"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// ScalingStep is small enough for the processes to meet at the row.
const ScalingStep = 100

// pressure draws from every contender, at every step.
func (b *bench) pressure() stage {
	s := stage{title: "pressure against step", into: &b.result.Pressure, repeats: b.Repeats, weight: b.Window * 3 / 2}
	for _, c := range contender.All() {
		switch {
		case c.Key == scratch.AutoIncrement: // it has no ID without a row
		case c.Stepped:
			for _, step := range Steps {
				s.add(c.At(step), b.Processes, b.draw)
			}
		default:
			s.add(c, b.Processes, b.draw)
		}
	}
	return s
}

// scaling draws with more and more processes.
func (b *bench) scaling() stage {
	s := stage{title: "pressure against processes", into: &b.result.Scaling, repeats: b.Repeats, weight: b.Window * 3 / 2}
	counts := []int{1, 2, 4, 8, maxSimulated}
	if b.options.Quick {
		counts = []int{1, 4, maxSimulated}
	}
	for _, c := range []contender.Contender{contender.Ticket, contender.Leaf, contender.Segments} {
		for _, n := range counts {
			s.add(c.At(ScalingStep), n, b.draw)
		}
	}
	return s
}

// draw takes IDs in whole segments, so that a window pays for exactly the segments that it uses.
func (b *bench) draw(ctx context.Context, c contender.Contender, n int) (sample, error) {
	batch := c.Step
	if batch == 0 {
		batch = 100
	}
	return b.throughput(ctx, c, n, IDsPerSecond, func(fleet *contender.Fleet) (*race, error) {
		return &race{work: fleet.Sources, batch: batch}, nil
	})
}

// heartbeat measures what an idle allocator costs. The other windows count any heartbeat that
// falls into them, but are too short to hold one.
func (b *bench) heartbeat() stage {
	s := stage{title: "heartbeats", into: &b.result.Heartbeat, repeats: 1, weight: time.Second}
	if b.db.IsMySQL() {
		s.add(contender.Adaptive, 1, b.idle)
	}
	return s
}

func (b *bench) idle(ctx context.Context, c contender.Contender, n int) (_ sample, err error) {
	l := new(netfault.Link)
	fleet, err := c.Start(ctx, b.db, l, n)
	if err != nil {
		return sample{}, err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	beat := func() error {
		// Only a sequence in use is reread.
		_, err := fleet.Sources[0](ctx)
		return errors.Join(err, fleet.Processes[0].Heartbeat(ctx))
	}
	if err := beat(); err != nil {
		return sample{}, err
	}
	// A lease counts whole seconds, so renewing it any sooner would write nothing.
	time.Sleep(time.Second)
	cost, others, err := b.watch(ctx, l, fleet, beat)
	return sample{
		readings: map[Metric]scratch.Reading{
			HeartbeatStatements: cost.Statements,
			HeartbeatCommits:    cost.Commits,
		},
		otherStatements: others,
	}, err
}
