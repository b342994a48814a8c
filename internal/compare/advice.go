package compare

import (
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/sequence"
)

// A process fetches its next segment when a tenth of the current one is used, so it holds
// between 0.9 and 1.9 steps.
const (
	leastHeld = 0.9
	mostHeld  = 1.9
)

const (
	// shortestCover gives a refill time to arrive even when no outage is to be ridden out.
	shortestCover     = 10.0 // seconds
	heartbeatsASecond = 1.0 / 55
	checksASecond     = 1.0 / 300
)

// Advice is a step for the workload in Options, and what it costs. It is worked out from that
// workload; only the statements that a reservation, a heartbeat, a check and a ticket take are measured.
type Advice struct {
	Step int64  `json:"step"`
	SQL  string `json:"sql"`
	// CoverSeconds is the shortest outage that can empty a running process's buffers.
	CoverSeconds float64 `json:"cover_seconds"`
	// SegmentSeconds is how long one segment lasts a process.
	SegmentSeconds float64 `json:"segment_seconds"`
	// LongestHeldSeconds is how long after its reservation a number may be used.
	LongestHeldSeconds float64 `json:"longest_held_seconds"`
	MostLostPerRestart int64   `json:"most_ids_lost_per_restart"`
	// StatementsPerSecond is the load of all processes, heartbeats and checks included.
	StatementsPerSecond       Figure `json:"statements_per_second"`
	TicketStatementsPerSecond Figure `json:"ticket_statements_per_second"`
}

func advisedStep(o Options) int64 {
	return roundUp(o.ProcessRate() * max(o.Outage.Seconds(), shortestCover) / leastHeld)
}

func advise(r *Result) Advice { return r.CostOf(advisedStep(r.Options)) }

// CostOf works out what a step of 10 or more costs the workload.
func (r *Result) CostOf(step int64) Advice {
	rate := r.Options.ProcessRate()
	advice := Advice{
		Step:               step,
		SQL:                fmt.Sprintf("UPDATE id_alloc SET step = %d, max_step = %[1]d WHERE biz_tag = 'orders';", step),
		CoverSeconds:       leastHeld * float64(step) / rate,
		SegmentSeconds:     float64(step) / rate,
		LongestHeldSeconds: mostHeld * float64(step) / rate,
		MostLostPerRestart: int64(math.Round(mostHeld * float64(step))),
	}
	// The smallest buffered step has the most reservations behind its figure.
	reference := contender.Segments.At(10)
	perThousand, haveSegments := r.Pressure.Value(reference, Statements)
	perBeat, haveBeat := r.Heartbeat.Value(contender.Adaptive, HeartbeatStatements)
	perCheck, haveCheck := r.Heartbeat.Value(contender.Adaptive, CheckStatements)
	perTicket, haveTicket := r.Pressure.Value(contender.Ticket, Statements)
	if !haveSegments || !haveBeat || !haveCheck || !haveTicket {
		missing := Figure{Missing: "it needs the pressure experiment on MySQL"}
		advice.StatementsPerSecond, advice.TicketStatementsPerSecond = missing, missing
		return advice
	}
	perReservation := perThousand / 1000 * float64(reference.Step)
	advice.StatementsPerSecond = exactly(float64(r.Options.Rate)/float64(step)*perReservation +
		float64(r.Options.Processes)*(heartbeatsASecond*perBeat+checksASecond*perCheck))
	advice.TicketStatementsPerSecond = exactly(float64(r.Options.Rate) * perTicket / 1000)
	return advice
}

// roundUp returns the first of 10, 20, 50, 100 and so on that reaches need, or else sequence.StepLimit.
func roundUp(need float64) int64 {
	for decade := int64(10); decade < sequence.StepLimit; decade *= 10 {
		for _, digit := range []int64{1, 2, 5} {
			if float64(digit*decade) >= need {
				return digit * decade
			}
		}
	}
	return sequence.StepLimit
}
