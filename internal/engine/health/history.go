package health

import (
	"log/slog"
	"strconv"
	"time"
)

const outagesKept = 20

// An Outage is a time in which the database, or some row, could not be written.
// One goes on for as long as anything fails. Read it through [Monitor.Outages].
type Outage struct {
	// End is zero while it lasts.
	Start, End time.Time
	Cause      string
	// FallbackIDs is how many were handed out. All lie from FirstID to LastID.
	FallbackIDs     int64
	FirstID, LastID int64
}

type history struct {
	current *Outage // nil between outages
	recent  []*Outage
	total   int64
}

func (h *history) begin(now time.Time, cause error) {
	if h.current == nil {
		h.current = &Outage{Start: now, Cause: cause.Error()}
		h.recent = append(h.recent[max(0, len(h.recent)-outagesKept+1):], h.current)
		h.total++
	}
}

func (h *history) end(now time.Time, message string) []Event {
	ended := h.current
	if ended == nil {
		return nil
	}
	h.current, ended.End = nil, now
	return []Event{{Level: slog.LevelWarn, Message: message, Ended: ended}}
}

// FallbackServed counts an ID in the present outage, and returns that. If there
// is none it returns nil, and the ID must not be handed out: nothing would tell of it.
func (m *Monitor) FallbackServed(id int64) (*Outage, []Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	outage := m.history.current
	if outage == nil {
		return nil, nil
	}
	if outage.add(1, id, id); outage.FallbackIDs > 1 {
		return outage, nil
	}
	return outage, event(slog.LevelWarn, "serving fallback IDs", idAttr("first_id", id), slog.String("cause", outage.Cause))
}

// MoreServed counts n IDs from first to last in an outage, which may have ended.
func (m *Monitor) MoreServed(outage *Outage, n, first, last int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	outage.add(n, first, last)
}

func (o *Outage) add(n, first, last int64) {
	if o.FallbackIDs == 0 {
		o.FirstID = first
	}
	// Callers may get here in another order than their IDs were made.
	o.FallbackIDs, o.FirstID, o.LastID = o.FallbackIDs+n, min(o.FirstID, first), max(o.LastID, last)
}

// Summary describes an outage that has ended, for the log.
func (m *Monitor) Summary(outage *Outage) []slog.Attr {
	m.mu.Lock()
	defer m.mu.Unlock()
	attrs := []slog.Attr{
		slog.Duration("duration", outage.End.Sub(outage.Start).Round(time.Millisecond)), slog.Int64("fallback_ids", outage.FallbackIDs),
	}
	if outage.FallbackIDs > 0 {
		attrs = append(attrs, idAttr("first_id", outage.FirstID), idAttr("last_id", outage.LastID))
	}
	return append(attrs, slog.String("cause", outage.Cause))
}

// Outages returns copies of the last 20, oldest first, and how many there have been.
func (m *Monitor) Outages() (recent []Outage, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, outage := range m.history.recent {
		recent = append(recent, *outage)
	}
	return recent, m.history.total
}

// idAttr keeps an ID exact in logs that are read as JSON.
func idAttr(key string, id int64) slog.Attr { return slog.String(key, strconv.FormatInt(id, 10)) }
