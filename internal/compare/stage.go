package compare

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// stage is the trials that make one table.
type stage struct {
	title  string
	into   *Rows
	trials []trial
	// repeats is how many rounds the trials that are added from now on take part in.
	repeats int
	// ranking is nil if the stage's timings get no verdicts.
	ranking *ranking
	// weight is roughly how long one trial takes, for the progress bar.
	weight time.Duration
}

// trial measures one row, once in each round.
type trial struct {
	contender contender.Contender
	processes int
	repeats   int
	// baseline is the index of the trial that this one is ranked against.
	baseline int
	// measure may take several samples at a time, unless the stage has a control.
	measure func(ctx context.Context, c contender.Contender, processes int) ([]sample, error)
}

// sample is the outcome of one measurement.
type sample struct {
	readings        map[Metric]scratch.Reading
	checked         ledger.Tally
	otherStatements int64
}

func (s *stage) add(c contender.Contender, processes int, measure func(context.Context, contender.Contender, int) (sample, error)) {
	s.addSeveral(c, processes, once(measure))
}

func once(measure func(context.Context, contender.Contender, int) (sample, error)) func(context.Context, contender.Contender, int) ([]sample, error) {
	return func(ctx context.Context, c contender.Contender, n int) ([]sample, error) {
		one, err := measure(ctx, c, n)
		return []sample{one}, err
	}
}

func (s *stage) addSeveral(c contender.Contender, processes int, measure func(context.Context, contender.Contender, int) ([]sample, error)) {
	s.trials = append(s.trials, trial{contender: c, processes: processes, repeats: s.repeats, measure: measure})
}

// schedule lists the trials' indexes in rounds, each round in a new random order, so that a server
// that warms up or slows down favours nobody.
func (s stage) schedule() (order []int) {
	for round := 0; ; round++ {
		before := len(order)
		for _, i := range rand.Perm(len(s.trials)) {
			if round < s.trials[i].repeats {
				order = append(order, i)
			}
		}
		if len(order) == before {
			return order
		}
	}
}

func (b *bench) run(ctx context.Context, stages []stage, progress Progress) error {
	var done, total time.Duration
	for _, s := range stages {
		for _, t := range s.trials {
			total += s.weight * time.Duration(t.repeats)
		}
	}
	for _, s := range stages {
		samples := make([][]sample, len(s.trials))
		for _, i := range s.schedule() {
			progress(float64(done)/float64(total), s.title)
			t := s.trials[i]
			taken, err := t.measure(ctx, t.contender, t.processes)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				return fmt.Errorf("%s, %s: %w", s.title, t.contender.Title, err)
			}
			samples[i] = append(samples[i], taken...)
			done += s.weight
		}
		for i, t := range s.trials {
			*s.into = append(*s.into, b.row(t, samples[i]))
		}
		if s.ranking != nil {
			b.giveVerdicts(s, *s.into, samples)
		}
	}
	return nil
}

func (b *bench) row(t trial, samples []sample) Row {
	c := t.contender
	row := Row{Contender: c.Name, Title: c.Title, Step: c.Step, Stepped: c.Stepped, Rate: c.Rate, Processes: t.processes, Figures: map[Metric]Figure{}}
	readings := map[Metric][]scratch.Reading{}
	var checked ledger.Tally
	for _, s := range samples {
		for metric, reading := range s.readings {
			readings[metric] = append(readings[metric], reading)
		}
		row.OtherStatements += s.otherStatements
		checked.Add(s.checked)
	}
	for metric, repeats := range readings {
		row.Figures[metric] = summarize(repeats)
	}
	// A median could hide a duplicate, so this figure is the sum.
	row.Figures[Duplicates] = exactly(float64(checked.Duplicates))
	b.result.Checked.Add(checked)
	return row
}

func measured(value float64) scratch.Reading { return scratch.Reading{Value: value} }
