package compare

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

func TestVerdicts(t *testing.T) {
	runs := func(low, median, high float64) Figure {
		return Figure{Min: low, Median: median, Max: high, Runs: LeastRounds}
	}
	quiet, loud := runs(0, 3, 8), runs(5, 41, 90)
	opposite := map[Verdict]Verdict{Faster: Slower, Slower: Faster, Level: Level, TooNoisy: TooNoisy}
	for name, c := range map[string]struct {
		a, b, noise Figure
		want        Verdict
	}{
		"13% on a quiet machine":       {runs(111, 113, 115), runs(98, 100, 102), quiet, Faster},
		"13% beside noise of 41%":      {runs(111, 113, 115), runs(98, 100, 102), loud, TooNoisy},
		"57 against 222":               {runs(40, 57, 70), runs(139, 222, 330), loud, Slower},
		"57 against 222 with a stall":  {runs(40, 57, 70), runs(60, 222, 330), quiet, TooNoisy},
		"equal":                        {runs(95, 101, 106), runs(96, 100, 104), quiet, Level},
		"equal, by a loud control":     {runs(95, 101, 106), runs(96, 100, 104), loud, TooNoisy},
		"equal medians of wide ranges": {runs(139, 307, 330), runs(300, 305, 310), quiet, TooNoisy},
		"too few runs":                 {Figure{Min: 9, Median: 9, Max: 9, Runs: LeastRounds - 1}, runs(98, 100, 102), quiet, TooNoisy},
		"no control":                   {runs(9, 9, 9), runs(98, 100, 102), Figure{Missing: "why"}, TooNoisy},
	} {
		m := Defaults(false).method()
		assert.Equal(t, c.want, m.verdict(c.a, c.b, c.noise), name)
		assert.Equal(t, opposite[c.want], m.verdict(c.b, c.a, c.noise), name)
	}
}

// ranked returns the verdict on a contender whose true value is gap times the baseline's. Each
// trial has its own stream of noise, so the outcome does not depend on the order of a round.
func ranked(t *testing.T, m Method, metric Metric, gap float64, seed uint64, noise func(*rand.Rand) float64) Verdict {
	b := &bench{Method: m, result: new(Result)}
	streams := map[string]*rand.Rand{}
	for i, c := range []contender.Contender{contender.AutoIncrement, contender.AutoIncrement.AsControl(), contender.Ticket} {
		streams[c.Name] = rand.New(rand.NewPCG(seed, rand.NewPCG(seed, uint64(i)).Uint64()))
	}
	measure := func(_ context.Context, c contender.Contender, _ int) (sample, error) {
		value := noise(streams[c.Name])
		if c.Name == contender.Ticket.Name {
			value *= gap
		}
		return sample{readings: map[Metric]scratch.Reading{metric: measured(value)}}, nil
	}
	s := stage{into: &b.result.Inserts, repeats: m.Rounds, weight: 1}
	s.add(contender.AutoIncrement, 1, measure)
	s.add(contender.Ticket, 1, measure)
	s.rankAgainst(contender.AutoIncrement, metric)
	require.NoError(t, b.run(t.Context(), []stage{s}, func(float64, string) {}))
	return b.result.Inserts.Row(contender.Ticket).Verdict
}

func logNormal(sigma float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return math.Exp(sigma * r.NormFloat64()) }
}

func TestSeededNoiseIsNotRanked(t *testing.T) {
	noises := map[string]func(*rand.Rand) float64{
		"log-normal":     logNormal(0.5),
		"Pareto stalls":  func(r *rand.Rand) float64 { return 1 - r.Float64() },
		"a core or half": func(r *rand.Rand) float64 { return logNormal(0.05)(r) / float64(1+r.IntN(2)) },
	}
	// No rule that ranks anything is never wrong. Five rounds may be wrong once in these draws, and seven may not.
	for quick, allowed := range map[bool]int{false: 0, true: 1} {
		counts := map[Verdict]int{}
		for _, noise := range noises {
			for seed := range uint64(1_500) {
				counts[ranked(t, Defaults(quick).method(), RowsPerSecond, 1, seed, noise)]++
			}
		}
		assert.LessOrEqual(t, counts[Faster]+counts[Slower], allowed, counts)
	}
}

func TestWhatStandsOutOfTheNoiseGetsItsVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		metric     Metric
		gap, sigma float64
		want       Verdict
	}{
		"a quarter of the speed on a busy machine": {RowsPerSecond, 0.25, 0.2, Slower},
		"half as fast again on a quiet one":        {RowsPerSecond, 1.5, 0.04, Faster},
		"a hundred times the latency":              {P99, 100, 0.5, Slower},
		"no gap on a quiet machine":                {RowsPerSecond, 1, 0.04, Level},
	} {
		for _, quick := range []bool{false, true} {
			counts := map[Verdict]int{}
			for seed := range uint64(200) {
				counts[ranked(t, Defaults(quick).method(), c.metric, c.gap, seed, logNormal(c.sigma))]++
			}
			assert.Greater(t, counts[c.want], 180, name)
			assert.Equal(t, 200, counts[c.want]+counts[TooNoisy], name)
		}
	}
}

func TestIdenticalContendersUnderCPULoadAreNeverRanked(t *testing.T) {
	b := onSQLite(t, Defaults(true))
	b.Processes, b.Rounds = 2, Defaults(false).method().Rounds
	s := stage{into: &b.result.Inserts, repeats: b.Rounds, weight: 1}
	for _, name := range []string{contender.AutoIncrement.Name, "second", "third"} {
		c := contender.AutoIncrement
		c.Name = name
		s.addSeveral(c, b.Processes, b.insertRows)
	}
	s.rankAgainst(contender.AutoIncrement, RowsPerSecond)

	// The load comes in bursts about as long as a run, which is what makes equal runs differ.
	busy, stop := context.WithTimeout(t.Context(), 20*time.Second)
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	for range min(runtime.GOMAXPROCS(0), 4) {
		load.Go(func() {
			for busy.Err() == nil {
				for until := time.Now().Add(rand.N(3 * b.Window)); time.Now().Before(until); {
				}
				time.Sleep(rand.N(2 * b.Window))
			}
		})
	}
	require.NoError(t, b.run(t.Context(), []stage{s}, func(float64, string) {}))

	noise, _ := b.result.Inserts.Noise()
	assert.Equal(t, b.Rounds, noise.Runs)
	assert.Positive(t, noise.Median)
	for _, row := range b.result.Inserts[1:3] {
		assert.Contains(t, []Verdict{Level, TooNoisy}, row.Verdict, "%+v", b.result.Inserts)
	}
}
