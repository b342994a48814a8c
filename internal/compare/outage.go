package compare

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/outage"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/internal/sequence"
)

// outage rehearses with the fallback and without. The rehearsals mostly wait, so all of them run
// at once, each on its own link and sequence.
func (b *bench) outage() stage {
	plan := outage.Plan{Processes: 4, ProcessRate: 500, Step: 500, Before: 1500 * time.Millisecond, Down: 4 * time.Second, After: time.Second, Tick: 250 * time.Millisecond}
	if b.options.Quick {
		// A cut must outlast the buffer and the allocator's timeout, or callers only wait for it to end.
		plan.Step, plan.Before, plan.Down, plan.After = 200, 500*time.Millisecond, 3500*time.Millisecond, 500*time.Millisecond
	}
	s := stage{title: "an outage", into: &b.result.Outage, repeats: 1, weight: (plan.Before + plan.Down + 2*plan.After) / 2}
	fallbacks := []sequence.Fallback{sequence.FallbackSnowflake, sequence.FallbackNone}
	var results [][]outage.Result
	for i, fallback := range fallbacks {
		c := contender.WithFallback(fallback).At(plan.Step)
		s.addSeveral(c, plan.Processes, func(ctx context.Context, _ contender.Contender, _ int) (samples []sample, err error) {
			if results == nil {
				if results, err = b.rehearse(ctx, plan, fallbacks); err != nil {
					return nil, err
				}
			}
			for _, result := range results[i] {
				samples = append(samples, outageSample(result))
			}
			return samples, nil
		})
	}
	return s
}

// rehearse returns the repeats for each fallback.
func (b *bench) rehearse(ctx context.Context, plan outage.Plan, fallbacks []sequence.Fallback) ([][]outage.Result, error) {
	group, ctx := errgroup.WithContext(ctx)
	results := make([][]outage.Result, len(fallbacks))
	for i, fallback := range fallbacks {
		plan := plan
		plan.Fallback = fallback
		results[i] = make([]outage.Result, b.Repeats)
		for repeat := range results[i] {
			group.Go(func() (err error) {
				results[i][repeat], err = outage.Run(ctx, b.db, plan, func(outage.Tick) {})
				return err
			})
		}
	}
	err := group.Wait()
	for _, repeats := range results {
		b.result.Rehearsals = append(b.result.Rehearsals, repeats[0])
	}
	return results, err
}

func outageSample(r outage.Result) sample {
	recovery := scratch.Reading{Missing: "numbers did not come back before the run gave up"}
	if r.RecoverySeconds != nil {
		recovery = measured(*r.RecoverySeconds)
	}
	return sample{
		readings: map[Metric]scratch.Reading{
			Numbers:         measured(float64(r.Numbers)),
			Snowflakes:      measured(float64(r.Snowflakes)),
			FailedCalls:     measured(float64(r.FailedCalls)),
			LongestStallMS:  measured(r.LongestStallMS),
			RecoverySeconds: recovery,
		},
		checked: ledger.Tally{IDs: r.Numbers + r.Snowflakes, Duplicates: r.Duplicates},
	}
}
