package prom

import (
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/allocatortest"
)

// scrape returns the samples by series, spelled as in the text format.
func scrape(t *testing.T, collector prometheus.Collector) map[string]float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(collector))
	families, err := registry.Gather()
	require.NoError(t, err)
	problems, err := promlint.NewWithMetricFamilies(families).Lint()
	require.NoError(t, err)
	require.Empty(t, problems)

	samples := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			name := family.GetName()
			if histogram := metric.GetHistogram(); histogram != nil {
				samples[name+"_count"], samples[name+"_sum"] = float64(histogram.GetSampleCount()), histogram.GetSampleSum()
				for _, bucket := range histogram.GetBucket() {
					samples[fmt.Sprintf(`%s_bucket{le="%g"}`, name, bucket.GetUpperBound())] = float64(bucket.GetCumulativeCount())
				}
				continue
			}
			var labels []string
			for _, label := range metric.GetLabel() {
				labels = append(labels, fmt.Sprintf("%s=%q", label.GetName(), label.GetValue()))
			}
			if labels != nil {
				name += "{" + strings.Join(labels, ",") + "}"
			}
			samples[name] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
		}
	}
	return samples
}

func scrapeStats(t *testing.T, stats allocator.Stats, options ...Option) map[string]float64 {
	t.Helper()
	return scrape(t, newCollector(func() allocator.Stats { return stats }, options))
}

var sampleStats = allocator.Stats{
	Database: allocator.DatabaseStats{
		Up: true, Fences: 3, Reservations: 9, ReservationFailures: 4, ReservationTime: 1500 * time.Millisecond,
		ReservationLatency: []allocator.LatencyBucket{{UpTo: time.Millisecond, Count: 5}, {UpTo: time.Second, Count: 8}},
	},
	Lease:   allocator.LeaseStats{Ready: true, Remaining: time.Hour},
	Outages: 6,
	Sequences: []allocator.SequenceStats{
		{Name: "Orders", Numbers: 100, FallbackIDs: 7, Buffered: 900, Rate: 10, BufferedFor: 90 * time.Second, Used: 0.25, Left: 3000, BelowCover: "max_step"},
		{Name: "tenant/1", Numbers: 20, FallbackIDs: 10, Buffered: 500, Rate: 1, BufferedFor: 500 * time.Second, Used: 0.5, Left: 700, Cause: "locked"},
	},
}

func TestSequencesAreSummedByDefault(t *testing.T) {
	assert.Equal(t, map[string]float64{
		`idalloc_database_up`:   1,
		`idalloc_outages_total`: 6,
		`idalloc_fences_total`:  3,
		`idalloc_reservation_duration_seconds_bucket{le="0.001"}`: 5,
		`idalloc_reservation_duration_seconds_bucket{le="1"}`:     8,
		`idalloc_reservation_duration_seconds_count`:              9,
		`idalloc_reservation_duration_seconds_sum`:                1.5,
		`idalloc_reservation_failures_total`:                      4,
		`idalloc_lease_ready`:                                     1,
		`idalloc_lease_remaining_seconds`:                         3600,
		`idalloc_open_sequences`:                                  2,
		`idalloc_ids_total{source="number"}`:                      120,
		`idalloc_ids_total{source="fallback"}`:                    17,
		`idalloc_buffered_numbers`:                                1400,
		`idalloc_buffered_seconds`:                                90,
		`idalloc_range_seconds`:                                   300,
		`idalloc_used_ratio`:                                      0.5,
		`idalloc_sequences_below_cover`:                           1,
		`idalloc_failing_sequences`:                               1,
	}, scrapeStats(t, sampleStats))
}

func TestSequenceMetricsAddToTheSums(t *testing.T) {
	want := scrapeStats(t, sampleStats)
	maps.Copy(want, map[string]float64{
		`idalloc_sequence_ids_total{biz_tag="Orders",source="number"}`:   100,
		`idalloc_sequence_ids_total{biz_tag="Orders",source="fallback"}`: 7,
		`idalloc_sequence_buffered_numbers{biz_tag="Orders"}`:            900,
		`idalloc_sequence_buffered_seconds{biz_tag="Orders"}`:            90,
		`idalloc_sequence_range_seconds{biz_tag="Orders"}`:               300,
		`idalloc_sequence_used_ratio{biz_tag="Orders"}`:                  0.25,
		`idalloc_sequence_below_cover{biz_tag="Orders"}`:                 1,
		`idalloc_sequence_failing{biz_tag="Orders"}`:                     0,
	})
	assert.Equal(t, want, scrapeStats(t, sampleStats, WithSequenceMetrics("oRD"), WithSequenceMetrics("orders")))
	assert.Equal(t, 1.0, scrapeStats(t, sampleStats, WithSequenceMetrics(""))[`idalloc_sequence_failing{biz_tag="tenant/1"}`])
}

func TestBufferedSecondsCountsOnlyBuffersThatMatter(t *testing.T) {
	for name, c := range map[string]struct {
		up       bool
		sequence allocator.SequenceStats
		want     float64
	}{
		"never used":              {false, allocator.SequenceStats{}, math.Inf(1)},
		"empty but can reserve":   {true, allocator.SequenceStats{Rate: 5}, math.Inf(1)},
		"empty and database down": {false, allocator.SequenceStats{Rate: 5}, 0},
		"empty and row locked":    {true, allocator.SequenceStats{Rate: 5, Cause: "locked"}, 0},
	} {
		stats := allocator.Stats{Database: allocator.DatabaseStats{Up: c.up}, Sequences: []allocator.SequenceStats{c.sequence}}
		assert.Equal(t, c.want, scrapeStats(t, stats)["idalloc_buffered_seconds"], name)
	}
}

func TestEachScrapeAsksTheAllocator(t *testing.T) {
	ids := allocatortest.New(t)
	const name = `訂單 "a\b"`
	orders := ids.Create(name, allocatortest.Definition{})
	collector := NewCollector(ids.Allocator, WithSequenceMetrics(""))
	assert.Equal(t, 1.0, scrape(t, collector)["idalloc_database_up"])

	ids.Outage()
	require.NoError(t, orders.Fill(t.Context(), make([]int64, 3)))
	samples := scrape(t, collector)
	assert.Equal(t, 0.0, samples["idalloc_database_up"])
	assert.Equal(t, 3.0, samples[fmt.Sprintf(`idalloc_sequence_ids_total{biz_tag=%q,source="fallback"}`, name)])

	require.NoError(t, ids.Close())
	assert.Equal(t, 0.0, scrape(t, collector)["idalloc_lease_ready"])
}

func TestTwoAllocatorsShareARegistry(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	for _, database := range []string{"shop", "billing"} {
		labelled := prometheus.WrapRegistererWith(prometheus.Labels{"database": database}, registry)
		require.NoError(t, labelled.Register(NewCollector(allocatortest.New(t).Allocator)))
	}
	families, err := registry.Gather()
	require.NoError(t, err)
	assert.Len(t, families[0].GetMetric(), 2)
}

func matchesIn(t *testing.T, path, pattern string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	matches := regexp.MustCompile(pattern).FindAllString(string(text), -1)
	require.NotEmpty(t, matches)
	slices.Sort(matches)
	return slices.Compact(matches)
}

func TestAlertsUseDefaultSeries(t *testing.T) {
	assert.Subset(t, slices.Collect(maps.Keys(scrapeStats(t, sampleStats))), matchesIn(t, "alerts.yml", `idalloc_\w+(\{.*?\})?`))
}

func TestManualListsEveryMetricAndAlert(t *testing.T) {
	const manual = "../../docs/production.md"
	suffix := regexp.MustCompile(`(_bucket|_count|_sum)?(\{.*)?$`)
	names := map[string]bool{}
	for series := range scrapeStats(t, sampleStats, WithSequenceMetrics("")) {
		names[suffix.ReplaceAllString(series, "")] = true
	}
	assert.Equal(t, slices.Sorted(maps.Keys(names)), matchesIn(t, manual, `idalloc_\w+[a-z]\b`))
	assert.Equal(t, matchesIn(t, "alerts.yml", `Idalloc\w+`), matchesIn(t, manual, `Idalloc\w+`))
}
