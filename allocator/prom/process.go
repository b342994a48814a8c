package prom

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/idalloc/idalloc/allocator"
)

var (
	databaseUp          = describe("database_up", "1 while the database answers, else 0.")
	outages             = describe("outages_total", "Times that the database, or a sequence's row, could not be written.")
	fences              = describe("fences_total", "Times that this process skipped past writes which the database may have lost.")
	reservationDuration = describe("reservation_duration_seconds", "Time taken to reserve a segment, failures included.")
	reservationFailures = describe("reservation_failures_total", "Reservations that failed.")
	leaseReady          = describe("lease_ready", "1 while fallback IDs could be made, else 0.")
	leaseRemaining      = describe("lease_remaining_seconds", "How long the snowflake lease lasts at full rate.")
	openSequences       = describe("open_sequences", "Sequences that this process has open.")

	processDescs = []*prometheus.Desc{
		databaseUp, outages, fences, reservationDuration, reservationFailures, leaseReady, leaseRemaining, openSequences,
	}
)

func collectProcess(out chan<- prometheus.Metric, stats allocator.Stats) {
	database := stats.Database
	buckets := make(map[float64]uint64, len(database.ReservationLatency))
	for _, bucket := range database.ReservationLatency {
		buckets[bucket.UpTo.Seconds()] = uint64(bucket.Count)
	}
	out <- gauge(databaseUp, oneIf(database.Up))
	out <- counter(outages, stats.Outages)
	out <- counter(fences, database.Fences)
	out <- prometheus.MustNewConstHistogram(reservationDuration, uint64(database.Reservations), database.ReservationTime.Seconds(), buckets)
	out <- counter(reservationFailures, database.ReservationFailures)
	out <- gauge(leaseReady, oneIf(stats.Lease.Ready))
	out <- gauge(leaseRemaining, stats.Lease.Remaining.Seconds())
	out <- gauge(openSequences, float64(len(stats.Sequences)))
}
