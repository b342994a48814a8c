package compare

import (
	"slices"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// Verdict is how a timing compares with that of its table's baseline.
type Verdict string

// The verdicts.
const (
	Faster   Verdict = "faster"
	Slower   Verdict = "slower"
	Level    Verdict = "level"
	TooNoisy Verdict = "too noisy to tell"
)

const (
	// LeastRounds is the fewest rounds that give a verdict. By chance, a contender lies clear of an equal
	// baseline and its control once in 42 tries with three rounds, and once in 1,500 with five.
	// The margin makes it rarer still.
	LeastRounds = 5
	// LevelWithin is how far apart two level medians may be, and the most noise with which that can be told.
	LevelWithin = 0.1
	// LevelRange is how far a level timing's highest run may be above its lowest.
	LevelRange = 0.5
)

// ranking is the timing by which a stage's rows get verdicts.
type ranking struct {
	metric Metric
	// control is the index of the trial that repeats the trial at original. It is 0 if there is no control.
	original, control int
}

// rankAgainst makes the first trial of baseline the one that the others are compared with,
// and enters it a second time as the control. Call it after the last add.
func (s *stage) rankAgainst(baseline contender.Contender, metric Metric) {
	original := slices.IndexFunc(s.trials, func(t trial) bool {
		return t.contender.Name == baseline.Name && t.contender.Step == baseline.Step
	})
	for i := range s.trials {
		s.trials[i].baseline = original
	}
	s.ranking = &ranking{metric: metric, original: original}
	if control := s.trials[original]; control.repeats >= LeastRounds {
		control.contender = baseline.AsControl()
		s.ranking.control = len(s.trials)
		s.trials = append(s.trials, control)
	}
}

// giveVerdicts writes the noise into the control's row, and a verdict into each row that has a baseline.
func (m Method) giveVerdicts(s stage, rows Rows, samples [][]sample) {
	r := s.ranking
	noise := Figure{Missing: "there were too few rounds for a control"}
	if r.control != 0 {
		noise = disagreement(samples[r.original], samples[r.control], r.metric)
		rows[r.control].Figures[Noise] = noise
	}
	for i, t := range s.trials {
		timing := rows[i].Figures[r.metric]
		if i == t.baseline || r.control != 0 && i == r.control || timing.Missing != "" {
			continue
		}
		against := func(other int) Verdict {
			if r.metric == P99 { // a time, where the other metrics are speeds
				return m.verdict(rows[other].Figures[r.metric], timing, noise)
			}
			return m.verdict(timing, rows[other].Figures[r.metric], noise)
		}
		rows[i].Verdict = against(t.baseline)
		if t.baseline == r.original && against(r.control) != rows[i].Verdict {
			rows[i].Verdict = TooNoisy
		}
	}
}

// disagreement is the percentage by which the higher of two trials exceeded the lower, round by round.
func disagreement(a, b []sample, metric Metric) Figure {
	rounds := make([]scratch.Reading, len(a))
	for i := range rounds {
		x, y := a[i].readings[metric].Value, b[i].readings[metric].Value
		if min(x, y) <= 0 {
			return Figure{Missing: "a run of the control has no timing"}
		}
		rounds[i] = measured(100 * (max(x, y)/min(x, y) - 1))
	}
	return summarize(rounds)
}

// Margin is how far apart the ranges of two timings must be, as a share, for the noise in percent.
func (m Method) Margin(noise Figure) float64 { return max(m.TieMargin, noise.Median/100) }

// verdict compares speed a with speed b. Level is a finding too, so noise gives TooNoisy and never Level.
func (m Method) verdict(a, b, noise Figure) Verdict {
	exceeds := func(x, y, share float64) bool { return x > y*(1+share) }
	switch {
	case min(a.Runs, b.Runs, noise.Runs) < LeastRounds:
		return TooNoisy
	case exceeds(a.Min, b.Max, m.Margin(noise)):
		return Faster
	case exceeds(b.Min, a.Max, m.Margin(noise)):
		return Slower
	case noise.Median > 100*LevelWithin,
		exceeds(a.Median, b.Median, LevelWithin), exceeds(b.Median, a.Median, LevelWithin),
		exceeds(a.Max, a.Min, LevelRange), exceeds(b.Max, b.Min, LevelRange):
		return TooNoisy
	}
	return Level
}

// Noise returns the disagreement between the control and its original, and whether there was a control.
func (rows Rows) Noise() (Figure, bool) {
	for _, row := range rows {
		if noise, ok := row.Figures[Noise]; ok {
			return noise, true
		}
	}
	return Figure{}, false
}
