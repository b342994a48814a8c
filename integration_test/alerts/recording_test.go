package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

const (
	scrapeInterval = 30 * time.Second
	idsPerSecond   = 100
	idsPerDay      = 86400 * idsPerSecond
)

var errFault = errors.New("injected fault")

// A database is a store in memory, with faults that leave the rest of it working.
type database struct {
	*memstore.Store
	rowLocked, workersLocked, slow atomic.Bool
}

func (d *database) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	if d.rowLocked.Load() {
		return 0, false, errFault
	}
	if d.slow.Load() {
		time.Sleep(time.Second)
	}
	return d.Store.Advance(ctx, advance)
}

func (d *database) SwapWorker(ctx context.Context, old, next store.Worker) (bool, error) {
	if d.workersLocked.Load() {
		return false, errFault
	}
	return d.Store.SwapWorker(ctx, old, next)
}

func (d *database) fail(err error) { d.Edit(func(state *memstore.State) { state.Failure = err }) }

func (d *database) failOver() {
	d.Edit(func(state *memstore.State) { state.Server.Answering = "replica" })
}

func (d *database) alter(change func(*sequence.Row)) {
	d.Edit(func(state *memstore.State) {
		row := state.Rows["orders"]
		change(&row)
		state.Rows["orders"] = row
	})
}

// A service draws IDs at a steady rate, in fake time, and is scraped.
type service struct {
	t        *testing.T
	db       *database
	orders   *allocator.Sequence
	registry *prometheus.Registry

	elapsed time.Duration
	series  map[string][]string
	// fellBack and failed say what callers have seen so far.
	fellBack, failed bool
}

func newService(t *testing.T) *service {
	s := &service{t: t, db: &database{Store: memstore.New(1)}, registry: prometheus.NewRegistry(), series: map[string][]string{}}
	s.db.Edit(func(state *memstore.State) { state.ClockSkew = 30 * 365 * 24 * time.Hour })
	s.db.Put(sequence.NewRow("orders"))
	return s
}

func (s *service) start() {
	ids, err := allocator.OpenConfig(s.t.Context(), nil, settings.WithStore(s.db), allocator.WithLogger(slog.New(slog.DiscardHandler)))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { require.NoError(s.t, ids.Close()) })
	s.orders, err = ids.Sequence(s.t.Context(), "orders")
	require.NoError(s.t, err)
	s.registry.MustRegister(prom.NewCollector(ids))
}

func (s *service) run(d time.Duration) {
	if s.orders == nil {
		s.start()
	}
	batch := make([]int64, idsPerSecond)
	for end := s.elapsed + d; s.elapsed < end; s.elapsed += time.Second {
		if s.elapsed%scrapeInterval == 0 {
			s.scrape()
		}
		err := s.orders.Fill(s.t.Context(), batch)
		s.failed = s.failed || err != nil
		s.fellBack = s.fellBack || err == nil && slices.Max(batch) >= sequence.FallbackFloor
		time.Sleep(time.Second)
	}
}

func (s *service) runUntil(seen *bool) {
	for !*seen {
		require.Less(s.t, s.elapsed, 3*time.Hour, "callers never noticed")
		s.run(time.Second)
	}
}

func (s *service) scrape() {
	families, err := s.registry.Gather()
	require.NoError(s.t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			labels := `instance="shop-0"`
			for _, label := range metric.GetLabel() {
				labels += fmt.Sprintf(",%s=%q", label.GetName(), label.GetValue())
			}
			record := func(suffix string, value float64) {
				name := family.GetName() + suffix + "{" + labels + "}"
				s.series[name] = append(s.series[name], strconv.FormatFloat(value, 'f', -1, 64))
			}
			if histogram := metric.GetHistogram(); histogram != nil {
				record("_sum", histogram.GetSampleSum())
				record("_count", float64(histogram.GetSampleCount()))
			} else {
				record("", metric.GetCounter().GetValue()+metric.GetGauge().GetValue())
			}
		}
	}
}

type inputSeries struct{ Series, Values string }

func (s *service) recording() (input []inputSeries) {
	for _, name := range slices.Sorted(maps.Keys(s.series)) {
		input = append(input, inputSeries{name, strings.Join(s.series[name], " ")})
	}
	return input
}
