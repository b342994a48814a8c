package compare

import (
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/sequence"
)

// leastHeld is the part of its cover, or of a fixed step, at which a process reserves again.
const leastHeld = 0.9

const (
	// shortestCover gives a refill time to arrive even when no outage is to be ridden out.
	shortestCover     = 10.0 // seconds
	heartbeatsASecond = 1.0 / 55
	checksASecond     = 1.0 / 300
)

// Advice is a cover and a max_step for the workload in Options, and what it costs. It is worked out from that
// workload; only the statements that a reservation, a heartbeat, a check and a ticket take are measured.
type Advice struct {
	// Cover is in seconds. Step is the max_step that holds it, and as a fixed step would ride out as much.
	Cover int64  `json:"cover"`
	Step  int64  `json:"step"`
	SQL   string `json:"sql"`
	// SegmentSize is about how many numbers a process then reserves at a time. The report calls it the advised step.
	SegmentSize int64 `json:"segment_size"`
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

func advisedCover(o Options) int64 {
	return int64(math.Ceil(max(o.Outage.Seconds(), shortestCover) / leastHeld))
}

// maxStepFor is never below the default step, since a lower max_step would change nothing.
func maxStepFor(o Options, cover int64) int64 {
	return max(DefaultStep, roundUp(o.ProcessRate()*float64(cover)))
}

// buffering returns the fewest numbers that a process holds, and how many it then reserves:
// what its cover lacks, but at least one step.
func buffering(o Options, cover int64) (least, size float64) {
	level := max(DefaultStep, min(o.ProcessRate()*float64(cover), float64(maxStepFor(o, cover))))
	return leastHeld * level, max(DefaultStep, (1-leastHeld)*level)
}

// AdvisedSegments is segments with a fixed step of the size that the advised cover has a process reserve.
func (o Options) AdvisedSegments() contender.Contender {
	_, size := buffering(o, advisedCover(o))
	return contender.Segments.At(twoDigits(size))
}

// Advise fills in Advice and Reach from the workload and the measurements.
func (r *Result) Advise() { r.Advice, r.Reach = r.CostOf(advisedCover(r.Options)), r.reaches() }

// CostOf works out what a cover, in seconds, costs the workload on a row with the default step.
func (r *Result) CostOf(cover int64) Advice {
	rate, maxStep := r.Options.ProcessRate(), maxStepFor(r.Options, cover)
	least, size := buffering(r.Options, cover)
	advice := Advice{
		Cover: cover, Step: maxStep, SegmentSize: twoDigits(size),
		SQL:                fmt.Sprintf("UPDATE id_alloc SET cover = %d, max_step = %d WHERE biz_tag = 'orders';", cover, maxStep),
		CoverSeconds:       least / rate,
		SegmentSeconds:     size / rate,
		LongestHeldSeconds: (least + size) / rate,
		MostLostPerRestart: int64(math.Round(least + size)),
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
	advice.StatementsPerSecond = exactly(float64(r.Options.Rate)/size*perReservation +
		float64(r.Options.Processes)*(heartbeatsASecond*perBeat+checksASecond*perCheck))
	advice.TicketStatementsPerSecond = exactly(float64(r.Options.Rate) * perTicket / 1000)
	return advice
}

// twoDigits rounds a number of 10 or more to two significant digits.
func twoDigits(n float64) int64 {
	unit := math.Pow10(int(math.Log10(n)) - 1)
	return int64(math.Round(n/unit) * unit)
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
