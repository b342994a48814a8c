package compare

import (
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/snowflake"
)

// Outcome is whether a scheme reaches the workload's rate.
type Outcome string

// The outcomes. NotShown is a scheme that fell short within Leeway, or that more machines or connections could help.
const (
	Reached  Outcome = "reaches the rate"
	NotShown Outcome = "not shown to reach it"
	RuledOut Outcome = "ruled out"
)

// Leeway is how many times its fastest run a scheme must fall short to be ruled out.
// Those runs have no control, and a busy machine can halve a speed for a while.
const Leeway = 2

// Reach is the most IDs a second that a scheme made, set against the workload.
type Reach struct {
	Contender string `json:"contender"`
	Title     string `json:"title"`
	// Step is set where it was chosen, and Condition where something else bounded the speed.
	Step         int64  `json:"step,omitzero"`
	Condition    string `json:"condition,omitempty"`
	IDsPerSecond Figure `json:"ids_per_second"`
	// InProcess is whether the IDs are made in the process, so that only its share of the rate can rule the scheme out.
	InProcess bool `json:"in_process"`
	// ProcessLimit is the most IDs a second that a layout holds for one process.
	ProcessLimit float64 `json:"process_limit,omitzero"`
	Outcome      Outcome `json:"outcome"`
}

// reaches sets each scheme's speed against the workload's rate.
func (r *Result) reaches() (all []Reach) {
	// headroom is how many times faster than measured the scheme could be on the same server.
	add := func(c contender.Contender, speed Figure, headroom float64, reach Reach) {
		reach.Contender, reach.Title, reach.IDsPerSecond = c.Name, c.Title, speed
		need := float64(r.Options.Rate)
		if reach.InProcess {
			need = r.Options.ProcessRate()
		}
		switch {
		case speed.Max*headroom*Leeway < need, reach.ProcessLimit > 0 && reach.ProcessLimit < need:
			reach.Outcome = RuledOut
		case speed.Min >= float64(r.Options.Rate):
			reach.Outcome = Reached
		default:
			reach.Outcome = NotShown
		}
		all = append(all, reach)
	}
	callers := func(each int) Reach {
		if n := each * r.Method.Processes; n > 1 {
			return Reach{Condition: fmt.Sprint(n, " callers")}
		}
		return Reach{Condition: "1 caller"}
	}

	// The index experiment loads over one connection, and several might each load as fast.
	if speed, ok := r.Indexes.Figure(contender.AutoIncrement, RowsPerSecond); ok {
		add(contender.AutoIncrement, speed, MaxSimulated, Reach{Condition: fmt.Sprint(RowsPerStatement, " rows a statement")})
	}
	// These wait for a commit for each ID, so their inserts show their limit too. Other schemes' inserts show the table's.
	for _, c := range []contender.Contender{contender.Ticket, contender.Order, contender.Gapless} {
		drawn := c
		if c.Name == contender.Order.Name {
			drawn = contender.OrderShared
		}
		alone, _ := r.Pressure.Figure(drawn, IDsPerSecond)
		withRows, _ := r.Inserts.Figure(c, RowsPerSecond)
		if alone.Max > withRows.Max {
			add(c, alone, 1, callers(max(1, drawn.Callers)))
		} else if withRows.Max > 0 {
			add(c, withRows, float64(max(1, drawn.Callers)), callers(1)) // more callers could share ORDER's commits
		}
	}
	if speed, ok := r.Pressure.Figure(contender.Series, IDsPerSecond); ok {
		add(contender.Series, speed, 1, Reach{Condition: "default steps"})
	}
	step := min(r.Options.AdvisedSegments().Step, slices.Max(r.Options.SegmentSteps()))
	if speed, ok := r.Pressure.Figure(contender.Segments.At(step), IDsPerSecond); ok {
		add(contender.Segments, speed, 1, Reach{Step: step, InProcess: true})
	}
	if speed, ok := r.Pressure.Figure(contender.Snowflake, IDsPerSecond); ok {
		sequence, _ := snowflake.Snowflake.Field(snowflake.Sequence)
		add(contender.Snowflake, speed, 1, Reach{InProcess: true, ProcessLimit: float64(sequence.Max()+1) / snowflake.Snowflake.Tick().Seconds()})
	}
	for _, c := range []contender.Contender{contender.UUID4Binary, contender.UUID7} {
		if speed, ok := r.Pressure.Figure(c, IDsPerSecond); ok {
			add(c, speed, 1, Reach{InProcess: true})
		}
	}
	return all
}
