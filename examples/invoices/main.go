// Invoices numbers invoices without a gap. It stores one for each line of its
// input, which names a shop, and prints its number. See ../../docs/series.md.
package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/gapless"
)

const schema = `CREATE TABLE IF NOT EXISTS invoices (
  shop      VARBINARY(255) NOT NULL,
  number    VARCHAR(32) NOT NULL,
  issued_at DATETIME NOT NULL,
  PRIMARY KEY (shop, number))`

const maxAttempts = 10

func main() {
	if err := run(context.Background()); err != nil {
		slog.Error("stopped", "cause", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	dsn := os.Getenv("ORDERS_DSN")
	if dsn == "" {
		return errors.New("set ORDERS_DSN, as in app:secret@tcp(db:3306)/shop")
	}
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, schema); err != nil {
		return err
	}
	invoices, err := gapless.New("invoices", "INV-{yyyy}-{n:5}", time.UTC)
	if err != nil {
		return err
	}

	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		shop := strings.TrimSpace(lines.Text())
		if shop == "" {
			continue
		}
		number, err := issueWithRetry(ctx, db, invoices, shop)
		if err != nil {
			return err
		}
		fmt.Println(shop, number)
	}
	return lines.Err()
}

// issueWithRetry repeats the whole transaction if it has lost to another.
func issueWithRetry(ctx context.Context, db *sql.DB, invoices *gapless.Counter, shop string) (string, error) {
	for attempt := 1; ; attempt++ {
		number, err := issue(ctx, db, invoices, shop)
		if !gapless.Retryable(err) || attempt == maxAttempts {
			return number, err
		}
		time.Sleep(rand.N(time.Duration(attempt) * 10 * time.Millisecond))
	}
}

// issue stores one invoice. Its number may be shown only once Commit has succeeded.
func issue(ctx context.Context, db *sql.DB, invoices *gapless.Counter, shop string) (string, error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after Commit

	// Slow work goes above this line: from Next on, the shop's other invoices wait.
	now := time.Now()
	number, err := invoices.Next(ctx, tx, shop, now)
	if err != nil {
		return "", err
	}
	if _, err := tx.ExecContext(ctx, "INSERT INTO invoices VALUES (?, ?, ?)", shop, number, now); err != nil {
		return "", err
	}
	return number, tx.Commit()
}
