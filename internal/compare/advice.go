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
)

// Advice is a step for the workload in Options, and what it costs. It is worked out from that
// workload; only the statements that a reservation, a heartbeat and a ticket take are measured.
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
	// StatementsPerSecond is the load of all processes, heartbeats included.
	StatementsPerSecond       Figure `json:"statements_per_second"`
	TicketStatementsPerSecond Figure `json:"ticket_statements_per_second"`
}

func advise(r *Result) Advice {
	rate := r.Options.ProcessRate()
	step := roundUp(rate * max(r.Options.Outage.Seconds(), shortestCover) / leastHeld)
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
	perTicket, haveTicket := r.Pressure.Value(contender.Ticket, Statements)
	if !haveSegments || !haveBeat || !haveTicket {
		missing := Figure{Missing: "it needs the pressure experiment on MySQL"}
		advice.StatementsPerSecond, advice.TicketStatementsPerSecond = missing, missing
		return advice
	}
	perReservation := perThousand / 1000 * float64(reference.Step)
	advice.StatementsPerSecond = exactly(float64(r.Options.Rate)/float64(step)*perReservation +
		float64(r.Options.Processes)*heartbeatsASecond*perBeat)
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
