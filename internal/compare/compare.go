// Package compare measures what each way of making IDs costs a database, and advises on a step.
package compare

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// Steps are the fixed steps that are always measured.
var Steps = []int64{1, 10, 100, 1_000, 10_000, 100_000}

// largestMeasuredStep bounds a run's time, since each process must use up several segments.
const largestMeasuredStep = 1_000_000

// segmentSteps are the steps at which segments are measured. They reach the advised step where they can.
func (b *bench) segmentSteps() []int64 {
	if advised := advisedStep(b.options); advised > slices.Max(Steps) {
		return append(slices.Clone(Steps), min(advised, largestMeasuredStep))
	}
	return Steps
}

// Progress is told the share of the run that is done, from 0 to 1, and what comes next.
type Progress func(done float64, next string)

// Run measures in scratch tables of the database that config names, or with a nil config in a
// temporary SQLite file. It removes them however it ends.
func Run(ctx context.Context, config *mysql.Config, options Options, progress Progress) (_ *Result, err error) {
	if err := options.Validate(config != nil); err != nil {
		return nil, err
	}
	started := time.Now()
	db, err := scratch.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if options.AllowSetGlobal {
		if err := db.EnableMetrics(ctx); err != nil {
			return nil, err
		}
	}
	b := &bench{db: db, Method: options.method(), options: options}
	var smallPoolServer *scratch.Server
	if options.SmallPool != nil {
		if err := b.openSmallPool(ctx); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, b.small.Close()) }()
		smallPoolServer = &b.small.Server
	}
	b.result = &Result{
		Started: started.UTC().Truncate(time.Second), Options: options, Method: b.Method, Server: db.Server, SmallPoolServer: smallPoolServer,
		Client: fmt.Sprintf("%s/%s, %d CPUs, %s", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version()),
	}
	if err := b.run(ctx, progress); err != nil {
		return nil, err
	}
	b.result.Advice = advise(b.result)
	b.result.Seconds = time.Since(started).Seconds()
	return b.result, nil
}

// bench is what the experiments of one run share.
type bench struct {
	Method
	db      *scratch.DB
	small   *scratch.DB // nil without Options.SmallPool
	options Options
	result  *Result
}

// stage is the trials that make one table.
type stage struct {
	title   string
	into    *Rows
	trials  []trial
	repeats int
	// weight is roughly how long one trial takes, for the progress bar.
	weight time.Duration
}

// trial measures one row once. A trial that takes several samples at a time returns them all.
type trial struct {
	contender contender.Contender
	processes int
	run       func(ctx context.Context) ([]sample, error)
}

// sample is the outcome of one measurement.
type sample struct {
	readings        map[Metric]scratch.Reading
	checked         ledger.Tally
	otherStatements int64
}

func (s *stage) add(c contender.Contender, processes int, measure func(context.Context, contender.Contender, int) (sample, error)) {
	s.addSeveral(c, processes, func(ctx context.Context, c contender.Contender, n int) ([]sample, error) {
		one, err := measure(ctx, c, n)
		return []sample{one}, err
	})
}

func (s *stage) addSeveral(c contender.Contender, processes int, measure func(context.Context, contender.Contender, int) ([]sample, error)) {
	s.trials = append(s.trials, trial{c, processes, func(ctx context.Context) ([]sample, error) { return measure(ctx, c, processes) }})
}

// contenders lists those that can run on this database.
func (b *bench) contenders() []contender.Contender {
	return slices.DeleteFunc(contender.All(), func(c contender.Contender) bool { return c.NeedsMySQL && !b.db.IsMySQL() })
}

func (b *bench) stages() []stage {
	plans := map[string][]func() stage{
		"pressure": {b.pressure, b.scaling, b.heartbeat},
		"latency":  {b.latency},
		"inserts":  {b.inserts, b.indexes, b.smallPool},
		"shards":   {b.shards},
		"price":    {b.price},
		"outage":   {b.outage},
	}
	var stages []stage
	for _, experiment := range Experiments {
		if b.options.wants(experiment) {
			for _, plan := range plans[experiment] {
				stages = append(stages, plan())
			}
		}
	}
	return stages
}

// run runs each stage's trials in rounds, each in a new random order, so that a server that
// warms up or slows down favours nobody.
func (b *bench) run(ctx context.Context, progress Progress) error {
	stages := b.stages()
	var done, total time.Duration
	for _, s := range stages {
		total += s.weight * time.Duration(s.repeats*len(s.trials))
	}
	for _, s := range stages {
		samples := make([][]sample, len(s.trials))
		for range s.repeats {
			for _, i := range rand.Perm(len(s.trials)) {
				progress(float64(done)/float64(total), s.title)
				taken, err := s.trials[i].run(ctx)
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if err != nil {
					return fmt.Errorf("%s, %s: %w", s.title, s.trials[i].contender.Title, err)
				}
				samples[i] = append(samples[i], taken...)
				done += s.weight
			}
		}
		for i, t := range s.trials {
			*s.into = append(*s.into, b.row(t, samples[i]))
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
