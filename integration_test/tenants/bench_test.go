package tenants_test

import (
	"os/exec"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/integration_test/rig"
)

// BenchmarkTenants takes a fleet through its life once and reports each step.
func BenchmarkTenants(b *testing.B) {
	for _, tenants := range []int{5000, 50000} {
		b.Run(strconv.Itoa(tenants), func(b *testing.B) {
			server := rig.Start(b, rig.Options{Stock: true})
			for b.Loop() {
				measureFleet(b, newFleet(b, server, tenants))
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func measureFleet(b *testing.B, f *fleet) {
	timed := func(step string, work func()) {
		began := time.Now()
		work()
		b.ReportMetric(time.Since(began).Seconds()*1000, step+"-ms")
	}
	counted := func(step string, work func()) {
		b.ReportMetric(float64(f.statements(b, func() { timed(step, work) })), step+"-statements")
	}
	f.open(b, f.db.DSN)
	before := measureFootprint()

	counted("preload", func() { f.preload(b) })
	b.ReportMetric(f.bytesEach(before), "preloaded-B/seq")
	timed("first-draws", func() { f.draw(b, f.names, 1) })
	b.ReportMetric(f.bytesEach(before), "drawn-B/seq")
	f.fillSecondBuffers(b)
	b.ReportMetric(f.bytesEach(before), "two-segments-B/seq")
	b.ReportMetric(float64(runtime.NumGoroutine()-before.goroutines), "more-goroutines")

	registry := prometheus.NewRegistry()
	registry.MustRegister(prom.NewCollector(f.ids))
	timed("scrape", func() {
		_, err := registry.Gather()
		require.NoError(b, err)
	})

	f.renew(b)
	f.draw(b, f.names, 1)
	// First draws can outlast an upkeep, which would leave the early ones idle.
	f.draw(b, f.names, 1)
	counted("busy-upkeep", func() { f.heartbeat(b) })
	counted("idle-upkeep", func() { f.heartbeat(b) })

	fence := exec.CommandContext(b.Context(), rig.Binary(b), "fence", "--yes", "--dsn", f.db.DSN)
	timed("fence", func() {
		output, err := fence.CombinedOutput()
		require.NoError(b, err, "%.500s", output)
	})
}
