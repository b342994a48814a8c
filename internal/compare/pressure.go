package compare

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// ScalingStep is small enough for the processes to meet at the row.
const ScalingStep = 100

// pressure draws from every contender, at every step.
func (b *bench) pressure() stage {
	s := stage{title: "pressure against step", into: &b.result.Pressure, repeats: b.Repeats / b.windows(), weight: 300 * time.Millisecond}
	for _, c := range b.contenders() {
		switch {
		case c.Key == scratch.AutoIncrement: // it has no ID without a row
		case c.Stepped:
			steps := Steps
			if c.Name == contender.Segments.Name {
				steps = b.options.SegmentSteps()
			}
			for _, step := range steps {
				s.addSeveral(c.At(step), b.Processes, b.draw)
			}
		default:
			s.addSeveral(c, b.Processes, b.draw)
		}
	}
	return s
}

// scaling draws with more and more processes.
func (b *bench) scaling() stage {
	s := stage{title: "pressure against processes", into: &b.result.Scaling, repeats: b.Rounds, weight: 300 * time.Millisecond}
	counts := []int{1, 2, 4, 8, MaxSimulated}
	if b.options.Quick {
		counts, s.repeats = []int{1, 4, MaxSimulated}, 1
	}
	entrants := []contender.Contender{contender.Ticket, contender.Leaf, contender.Segments}
	for _, c := range entrants {
		for _, n := range counts {
			s.addSeveral(c.At(ScalingStep), n, b.draw)
		}
	}
	s.rankAgainst(contender.Segments.At(ScalingStep), IDsPerSecond)
	// Each contender is ranked against itself with one process.
	for i := range len(entrants) * len(counts) {
		s.trials[i].baseline = i - i%len(counts)
	}
	return s
}

// windows is how many repeats of draw share one start of the processes. Starting them takes longer
// than a quick run's window.
func (b *bench) windows() int {
	if b.options.Quick {
		return b.Repeats
	}
	return 1
}

// draw takes IDs in whole segments, so that a window pays for exactly the segments that it uses.
func (b *bench) draw(ctx context.Context, c contender.Contender, n int) ([]sample, error) {
	batch := c.Step
	if batch == 0 {
		batch = 100
	}
	return b.throughput(ctx, c, n, b.windows(), IDsPerSecond, func(fleet *contender.Fleet) (*race, error) {
		return &race{work: slices.Repeat(fleet.Sources, max(1, c.Callers)), batch: batch}, nil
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
	cost, others, err := watch(ctx, b.db, l, fleet, beat)
	if err != nil {
		return sample{}, err
	}
	check, othersToo, err := watch(ctx, b.db, l, fleet, func() error { return fleet.Processes[0].Check(ctx) })
	return sample{
		readings: map[Metric]scratch.Reading{
			HeartbeatStatements: cost.Statements,
			HeartbeatCommits:    cost.Commits,
			CheckStatements:     check.Statements,
		},
		otherStatements: others + othersToo,
	}, err
}
