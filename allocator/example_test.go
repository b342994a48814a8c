package allocator_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/sqlite"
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
