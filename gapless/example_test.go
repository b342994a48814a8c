package gapless_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/gapless"
)

// This needs a MySQL or MariaDB database on which `idalloc migrate` has run. On a new one, it prints:
//
//	INV-2026-00001 rolled back
//	INV-2026-00001 committed
//	INV-2026-00002 is next
func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx, issuedAt := context.Background(), time.Date(2026, time.May, 4, 12, 0, 0, 0, time.UTC)
	db, err := sql.Open("mysql", os.Getenv("IDALLOC_DSN"))
	check(err)
	defer db.Close()
	invoices, err := gapless.New("invoices", "INV-{yyyy}-{n:5}", time.UTC)
	check(err)

	// A transaction that fails gives its number back.
	tx, err := db.BeginTx(ctx, nil)
	check(err)
	number, err := invoices.Next(ctx, tx, "berlin", issuedAt)
	check(err)
	check(tx.Rollback())
	fmt.Println(number, "rolled back")

	tx, err = db.BeginTx(ctx, nil)
	check(err)
	number, err = invoices.Next(ctx, tx, "berlin", issuedAt)
	check(err)
	// Insert the invoice here, with tx.
	check(tx.Commit())
	fmt.Println(number, "committed")

	number, err = invoices.Peek(ctx, db, "berlin", issuedAt)
	check(err)
	fmt.Println(number, "is next")
}

func ExampleWithYearStart() {
	_, err := gapless.New("invoices", "INV/{fy}-{fy+1}/{n:5}", time.UTC, gapless.WithYearStart(time.April, 1))
	fmt.Println("fiscal year's fields accepted:", err == nil)

	// January and December are in different fiscal years, so both could print INV/2026/00700.
	_, err = gapless.New("invoices", "INV/{yyyy}/{n:5}", time.UTC, gapless.WithYearStart(time.April, 1))
	fmt.Println("calendar year's field accepted:", err == nil)
	// Output:
	// fiscal year's fields accepted: true
	// calendar year's field accepted: false
}
