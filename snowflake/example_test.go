package snowflake_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/idalloc/idalloc/snowflake"
)

func ExampleNewGenerator() {
	ids, err := snowflake.NewGenerator(snowflake.Snowflake, 7)
	if err != nil {
		log.Fatal(err)
	}
	id, err := ids.Next(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	parts, err := snowflake.Snowflake.Decode(id)
	fmt.Println(parts.Worker, err)
	// Output: 7 <nil>
}

func ExampleLayout_Decode() {
	parts, err := snowflake.Discord.Decode(175928847299117063)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(parts.Time, parts.Worker, parts.Sequence)
	// Output: 2016-04-30 11:18:25.796 +0000 UTC 32 7
}

func ExampleLayout_Make() {
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	fmt.Println(snowflake.Snowflake53.Make(snowflake.Parts{Time: noon, Sequence: 1}))
	fmt.Println(snowflake.Baidu.Make(snowflake.Parts{Time: noon}))
	// Output:
	// 5288271424782337 <nil>
	// 0 2026-03-01T12:00:00Z is past the end of layout baidu, at 2024-11-20T13:24:16Z
}

func ExampleLayout_With() {
	minGranularity, err := snowflake.Vesta.With(snowflake.Type, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(snowflake.Vesta.Tick(), minGranularity.Tick())
	// Output: 1s 1ms
}

func ExampleNewLayout() {
	tickets, err := snowflake.NewLayout("tickets", time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), 10*time.Millisecond,
		snowflake.Field{Kind: snowflake.Time, Bits: 38},
		snowflake.Field{Kind: snowflake.Worker, Bits: 10},
		snowflake.Field{Kind: snowflake.Sequence, Bits: 5},
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tickets)
	fmt.Println("lasts until", tickets.End().Year())
	// Output:
	// epoch=1767225600000,tick=10ms,time:38,worker:10,sequence:5
	// lasts until 2113
}
