// Package prom exports an allocator's [allocator.Stats] to Prometheus.
//
//	prometheus.MustRegister(prom.NewCollector(ids))
//
// alerts.yml, in this package's directory, has alert rules for these metrics.
package prom

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
)

// An Option adjusts a collector.
type Option func(*collector)

// WithSequenceMetrics adds the idalloc_sequence_* metrics, labelled with biz_tag,
// for the sequences whose names start with prefix in any letter case. "" selects
// all. It may be given several times.
func WithSequenceMetrics(prefix string) Option {
	return func(c *collector) { c.prefixes = append(c.prefixes, sequence.FoldName(prefix)) }
}

// NewCollector returns a collector that calls Stats once a scrape. Without
// options, the number of its series does not depend on the number of sequences.
//
// To register several, tell them apart with [prometheus.WrapRegistererWith].
func NewCollector(ids *allocator.Allocator, options ...Option) prometheus.Collector {
	return newCollector(ids.Stats, options)
}

type collector struct {
	stats    func() allocator.Stats
	prefixes []string
}

func newCollector(stats func() allocator.Stats, options []Option) *collector {
	c := &collector{stats: stats}
	for _, option := range options {
		option(c)
	}
	return c
}

// Describe implements [prometheus.Collector].
func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range slices.Concat(processDescs, overall.descs(), perSequence.descs()) {
		out <- desc
	}
}

// Collect implements [prometheus.Collector].
func (c *collector) Collect(out chan<- prometheus.Metric) {
	stats := c.stats()
	collectProcess(out, stats)
	all := noSequences
	for _, sequence := range stats.Sequences {
		one := summarize(sequence, stats.Database.Up)
		all.add(one)
		if c.selects(sequence.Name) {
			perSequence.collect(out, one, sequence.Name)
		}
	}
	overall.collect(out, all)
}

func (c *collector) selects(name string) bool {
	return slices.ContainsFunc(c.prefixes, func(prefix string) bool { return strings.HasPrefix(sequence.FoldName(name), prefix) })
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("idalloc_"+name, help, labels, nil)
}

func counter(desc *prometheus.Desc, value int64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
}

func gauge(desc *prometheus.Desc, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
