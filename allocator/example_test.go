package allocator_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/sqlite"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/snowflake"
)

// openScratch stands in for allocator.Open, so that the examples run with no server.
func openScratch(options ...allocator.Option) (ids *allocator.Allocator, done func()) {
	dir, err := os.MkdirTemp("", "idalloc")
	check(err)
	options = append(options, allocator.WithLogger(slog.New(slog.DiscardHandler)))
	ids, err = sqlite.Open(context.Background(), filepath.Join(dir, "ids.db"), options...)
	check(err)
	return ids, func() { check(errors.Join(ids.Close(), os.RemoveAll(dir))) }
}

// openWithSeries stands in for `idalloc series create` and allocator.Open.
func openWithSeries(name, format, zone string) (ids *allocator.Allocator, done func()) {
	definition, err := series.Definition{Name: name, Format: format, Zone: zone}.CompleteNew()
	check(err)
	db := memstore.New(1)
	db.PutSeries(definition)
	ids, err = allocator.OpenConfig(context.Background(), nil, settings.WithStore(db), allocator.WithLogger(slog.New(slog.DiscardHandler)))
	check(err)
	return ids, func() { check(ids.Close()) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleOpen() {
	ctx := context.Background()
	ids, err := allocator.Open(ctx, os.Getenv("IDALLOC_DSN"), allocator.WithStateDir("/var/lib/shop/ids"))
	check(err)
	defer ids.Close()
	orders, err := ids.Sequence(ctx, "orders")
	check(err)
	fmt.Println(orders.Next(ctx))
}

func ExampleSequence() {
	ctx := context.Background()
	ids, done := openScratch()
	defer done()
	orders, err := ids.Ensure(ctx, "orders")
	check(err)

	id, err := orders.Next(ctx)
	check(err)
	batch := make([]int64, 3)
	check(orders.Fill(ctx, batch))
	fmt.Println(id, batch)
	// Output: 1 [2 3 4]
}

func ExampleCursor() {
	ctx := context.Background()
	ids, done := openScratch()
	defer done()
	orders, err := ids.Ensure(ctx, "orders")
	check(err)

	cursor := orders.Cursor()
	for range 3 {
		_, err := cursor.Next(ctx)
		check(err)
	}
	fmt.Println(cursor.Current())
	// Output: 3 true
}

func ExampleSeries() {
	ctx := context.Background()
	// idalloc series create so --format 'SO-{yyyy}{mm}{dd}-{n:6}' --tz +08:00
	ids, done := openWithSeries("so", "SO-{yyyy}{mm}{dd}-{n:6}", "+08:00")
	defer done()
	salesOrders, err := ids.Series(ctx, "so")
	check(err)

	// Next is NextAt for the present moment.
	evening := time.Date(2026, time.March, 1, 23, 0, 0, 0, salesOrders.Zone())
	for _, at := range []time.Time{evening, evening, evening.Add(2 * time.Hour)} {
		number, err := salesOrders.NextAt(ctx, at)
		check(err)
		fmt.Println(number)
	}
	// Output:
	// SO-20260301-000001
	// SO-20260301-000002
	// SO-20260302-000001
}

func ExampleAllocator_Snowflake() {
	ids, done := openScratch()
	defer done()
	id, err := ids.Snowflake(context.Background(), snowflake.Twitter)
	check(err)
	parts, err := snowflake.Twitter.Decode(id)
	check(err)
	fmt.Println(parts.Worker == ids.Stats().Lease.Worker)
	// Output: true
}

func ExampleAllocator_Stats() {
	ctx := context.Background()
	ids, done := openScratch()
	defer done()
	orders, err := ids.Ensure(ctx, "orders")
	check(err)
	check(orders.Fill(ctx, make([]int64, 10)))

	stats := ids.Stats()
	fmt.Println("database up:", stats.Database.Up, "fallback ready:", stats.Lease.Ready)
	for _, s := range stats.Sequences {
		fmt.Println(s.Name, "handed out", s.Numbers, "and holds", s.Buffered)
	}
	// Output:
	// database up: true fallback ready: true
	// orders handed out 10 and holds 990
}

func ExampleWithForcedFallback() {
	ctx := context.Background()
	ids, done := openScratch(allocator.WithForcedFallback())
	defer done()
	orders, err := ids.Ensure(ctx, "orders")
	check(err)
	id, err := orders.Next(ctx)
	check(err)
	fmt.Println("a fallback ID:", allocator.IsFallback(id))
	// Output: a fallback ID: true
}
