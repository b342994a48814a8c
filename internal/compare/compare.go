// Package compare measures what each way of making IDs costs a database, and advises on a step.
package compare

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// Steps are the fixed steps that are always measured.
var Steps = []int64{1, 10, 100, 1_000, 10_000, 100_000}

// largestMeasuredStep bounds a run's time, since each process must use up several segments.
const largestMeasuredStep = 1_000_000

// SegmentSteps are the steps at which whole segments are drawn, in rising order. They include
// the advised step unless that is too large to measure.
func (o Options) SegmentSteps() []int64 {
	steps := append(slices.Clone(Steps), min(o.AdvisedSegments().Step, largestMeasuredStep))
	if maxStep := maxStepFor(o, advisedCover(o)); maxStep > slices.Max(Steps) {
		steps = append(steps, min(maxStep, largestMeasuredStep))
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// segmentsAt returns segments at the given steps and at the advised one, in rising order.
func (o Options) segmentsAt(steps ...int64) (all []contender.Contender) {
	for _, step := range slices.Compact(slices.Sorted(slices.Values(append(steps, o.AdvisedSegments().Step)))) {
		all = append(all, contender.Segments.At(step))
	}
	return all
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
	if err := b.run(ctx, b.stages(), progress); err != nil {
		return nil, err
	}
	b.result.Advise()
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
		"price":    {b.price, b.order},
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
