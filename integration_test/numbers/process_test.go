package numbers_test

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
)

// A process is an allocator with its own connections, and a clock for series
// that the test sets.
type process struct {
	*allocator.Allocator
	controls settings.Controls
	clock    atomic.Int64 // Unix seconds
}

func startProcess(t testing.TB, dsn string, now time.Time) *process {
	t.Helper()
	p := &process{}
	p.setClock(now)
	var err error
	p.Allocator, err = allocator.Open(t.Context(), dsn, allocator.WithLogger(slog.New(slog.DiscardHandler)),
		settings.WithControls(&p.controls), func(s *settings.Settings) {
			s.SeriesClock = func() time.Time { return time.Unix(p.clock.Load(), 0) }
		})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return p
}

func (p *process) setClock(now time.Time) { p.clock.Store(now.Unix()) }

// maintain does at once what the process does each minute, or after an outage.
func (p *process) maintain(t testing.TB) {
	t.Helper()
	// After a cut, the pool may first have to find that its connections are gone.
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, p.controls.Maintain(t.Context())) }, time.Minute, time.Millisecond)
}

func (p *process) so(t testing.TB) *allocator.Series {
	t.Helper()
	so, err := p.Series(t.Context(), "so")
	require.NoError(t, err)
	return so
}

// draw returns n numbers of the series "so".
func (p *process) draw(t testing.TB, n int) []string {
	t.Helper()
	numbers := make([]string, n)
	for i := range numbers {
		var err error
		numbers[i], err = p.so(t).Next(t.Context())
		require.NoError(t, err)
	}
	return numbers
}

func requireDistinct[T comparable](t testing.TB, all []T) {
	t.Helper()
	seen := map[T]bool{}
	for _, one := range all {
		require.False(t, seen[one], "%v was handed out twice", one)
		seen[one] = true
	}
}
