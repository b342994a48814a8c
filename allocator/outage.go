package allocator

import (
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"time"
)

const outagesKept = 20

// An Outage is a time in which the database, or some sequence's row, could not
// be written.
type Outage struct {
	// End is zero while it lasts.
	Start, End time.Time
	Cause      string
	// FallbackIDs is how many were handed out. All lie from FirstID to LastID.
	FallbackIDs     int64
	FirstID, LastID int64
}

// outages records the latest outages. One lasts while it has any cause.
type outages struct {
	log *slog.Logger

	mu     sync.Mutex
	causes int
	total  int64
	recent []Outage
}

func (o *outages) begin(cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.causes++; o.causes == 1 {
		o.total++
		o.recent = append(o.recent[max(0, len(o.recent)-outagesKept+1):], Outage{Start: time.Now(), Cause: cause.Error()})
	}
}

// note adds a fallback ID to the present outage, if there is one.
func (o *outages) note(id int64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.causes == 0 {
		return false
	}
	outage := &o.recent[len(o.recent)-1]
	if outage.FallbackIDs++; outage.FallbackIDs == 1 {
		outage.FirstID = id
		o.log.Warn("serving fallback IDs", "first_id", idText(id), "cause", outage.Cause)
	}
	// Callers may get here in another order than their IDs were made.
	outage.FirstID, outage.LastID = min(outage.FirstID, id), max(outage.LastID, id)
	return true
}

func (o *outages) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.causes--; o.causes == 0 {
		o.finish("outage over")
	}
}

func (o *outages) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.causes > 0 {
		o.finish("closed during an outage")
	}
}

func (o *outages) finish(message string) {
	outage := &o.recent[len(o.recent)-1]
	outage.End = time.Now()
	log := o.log.With("duration", outage.End.Sub(outage.Start).Round(time.Millisecond), "fallback_ids", outage.FallbackIDs)
	if outage.FallbackIDs > 0 {
		log = log.With("first_id", idText(outage.FirstID), "last_id", idText(outage.LastID))
	}
	log.Warn(message, "cause", outage.Cause)
}

func (o *outages) snapshot() (recent []Outage, total int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.recent), o.total
}

// idText keeps an ID exact in logs that are read as JSON.
func idText(id int64) string { return strconv.FormatInt(id, 10) }
