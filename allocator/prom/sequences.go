package prom

import (
	"math"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/idalloc/idalloc/allocator"
)

// A summary stands for any number of sequences: counts add up, and levels are
// those of the sequence that is worst off.
type summary struct {
	numbers, fallbackIDs, buffered                           int64
	bufferedSeconds, rangeSeconds, used, failing, belowCover float64
}

var noSequences = summary{bufferedSeconds: math.Inf(1), rangeSeconds: math.Inf(1)}

func summarize(sequence allocator.SequenceStats, databaseUp bool) summary {
	s := summary{
		numbers: sequence.Numbers, fallbackIDs: sequence.FallbackIDs, buffered: sequence.Buffered,
		bufferedSeconds: math.Inf(1), rangeSeconds: math.Inf(1), used: sequence.Used, failing: oneIf(sequence.Cause != ""),
		belowCover: oneIf(sequence.BelowCover != ""),
	}
	// An empty buffer is no news while it can be refilled, and a sequence that
	// keeps none would hide all others.
	if canReserve := databaseUp && sequence.Cause == ""; sequence.Rate > 0 && (sequence.Buffered > 0 || !canReserve) {
		s.bufferedSeconds = sequence.BufferedFor.Seconds()
	}
	// Left is 0 for a sequence that has no end, and one that has reached it shows in used.
	if sequence.Rate > 0 && sequence.Left > 0 {
		s.rangeSeconds = float64(sequence.Left) / sequence.Rate
	}
	return s
}

func (s *summary) add(other summary) {
	s.numbers += other.numbers
	s.fallbackIDs += other.fallbackIDs
	s.buffered += other.buffered
	s.failing += other.failing
	s.belowCover += other.belowCover
	s.bufferedSeconds = min(s.bufferedSeconds, other.bufferedSeconds)
	s.rangeSeconds = min(s.rangeSeconds, other.rangeSeconds)
	s.used = max(s.used, other.used)
}

// summaryMetrics are the metrics of a summary. Those for one sequence have names
// of their own, so that asking for them changes no sum and no alert.
type summaryMetrics struct {
	ids, buffered, bufferedSeconds, rangeSeconds, used, failing, belowCover *prometheus.Desc
}

var (
	overall = summaryMetrics{
		ids:             describe("ids_total", "IDs handed out, by source: number or fallback.", "source"),
		buffered:        describe("buffered_numbers", "Numbers in memory."),
		bufferedSeconds: describe("buffered_seconds", "How long the shortest buffer in use lasts at its recent rate."),
		rangeSeconds:    describe("range_seconds", "How long the sequence that ends first would last at this process's recent rate alone."),
		used:            describe("used_ratio", "The part of its range, or of its narrowest column, that the fullest sequence has used."),
		failing:         describe("failing_sequences", "Sequences that cannot reserve though the database is up."),
		belowCover:      describe("sequences_below_cover", "Sequences whose max_step or failover gap keeps their buffer below its cover."),
	}
	perSequence = summaryMetrics{
		ids:             describe("sequence_ids_total", "IDs handed out, by source: number or fallback.", "biz_tag", "source"),
		buffered:        describe("sequence_buffered_numbers", "Numbers in memory.", "biz_tag"),
		bufferedSeconds: describe("sequence_buffered_seconds", "How long the buffer lasts at its recent rate.", "biz_tag"),
		rangeSeconds:    describe("sequence_range_seconds", "How long the sequence would last at this process's recent rate alone.", "biz_tag"),
		used:            describe("sequence_used_ratio", "The part of its range, or of its narrowest column, that the sequence has used.", "biz_tag"),
		failing:         describe("sequence_failing", "1 while the sequence cannot reserve though the database is up, else 0.", "biz_tag"),
		belowCover:      describe("sequence_below_cover", "1 while max_step or the failover gap keeps the buffer below its cover, else 0.", "biz_tag"),
	}
)

func (m summaryMetrics) descs() []*prometheus.Desc {
	return []*prometheus.Desc{m.ids, m.buffered, m.bufferedSeconds, m.rangeSeconds, m.used, m.failing, m.belowCover}
}

func (m summaryMetrics) collect(out chan<- prometheus.Metric, s summary, labels ...string) {
	out <- counter(m.ids, s.numbers, append(labels, "number")...)
	out <- counter(m.ids, s.fallbackIDs, append(labels, "fallback")...)
	out <- gauge(m.buffered, float64(s.buffered), labels...)
	out <- gauge(m.bufferedSeconds, s.bufferedSeconds, labels...)
	out <- gauge(m.rangeSeconds, s.rangeSeconds, labels...)
	out <- gauge(m.used, s.used, labels...)
	out <- gauge(m.failing, s.failing, labels...)
	out <- gauge(m.belowCover, s.belowCover, labels...)
}
