package remote_test

import (
	"context"
	"fmt"
	"log"

	"github.com/idalloc/idalloc/allocator/remote"
)

func ExampleOpen() {
	url, stop := startServer() // stands in for `idalloc serve`
	defer stop()

	ctx := context.Background()
	ids, err := remote.Open(ctx, remote.Config{Servers: []string{url}, Token: "sesame"})
	if err != nil {
		log.Fatal(err)
	}
	defer ids.Close()
	orders, err := ids.Sequence(ctx, "orders")
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		fmt.Println(orders.Next(ctx))
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
	// 3 <nil>
}
