// Gorm takes the keys of GORM's models from sequences. It makes an order of each
// line of its input, with an item for each word, and prints it. See ../../docs/gorm.md.
package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"strings"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/gormids"
)

// Keys are strings in JSON, where a number would lose the last digits of a
// fallback ID. autoIncrement:false keeps MySQL from handing out keys as well.
type order struct {
	ID    int64  `gorm:"primaryKey;autoIncrement:false" idalloc:"orders" json:"id,string"`
	Items []item `json:"items"`
}

type item struct {
	ID      int64  `gorm:"primaryKey;autoIncrement:false" idalloc:"items" json:"id,string"`
	OrderID int64  `json:"order_id,string"`
	Name    string `json:"name"`
}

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
	db, err := gorm.Open(mysql.Open(dsn), &gorm.Config{CreateBatchSize: 500, Logger: logger.Discard})
	if err != nil {
		return err
	}
	if err := db.AutoMigrate(&order{}, &item{}); err != nil {
		return err
	}

	ids, err := allocator.Open(ctx, cmp.Or(os.Getenv("IDALLOC_DSN"), dsn))
	if err != nil {
		return err
	}
	defer ids.Close()
	if err := gormids.Register(ctx, db, ids, &order{}, &item{}); err != nil {
		return err
	}

	lines, out := bufio.NewScanner(os.Stdin), json.NewEncoder(os.Stdout)
	for lines.Scan() {
		var placed order
		for _, name := range strings.Fields(lines.Text()) {
			placed.Items = append(placed.Items, item{Name: name})
		}
		// One INSERT for the order, and one for each batch of its items.
		if err := db.WithContext(ctx).Create(&placed).Error; err != nil {
			return err
		}
		if err := out.Encode(placed); err != nil {
			return err
		}
	}
	return lines.Err()
}
