package gormids_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/sqlite"
	"github.com/idalloc/idalloc/gormids"
)

type Customer struct {
	ID   int64 `gorm:"primaryKey;autoIncrement:false" idalloc:"customers"`
	Name string
}

func ExampleRegister() {
	ctx := context.Background()
	db, ids, done := openScratch()
	defer done()
	_, err := ids.Ensure(ctx, "customers") // for a table that has rows, run `idalloc adopt` instead
	check(err)
	check(gormids.Register(ctx, db, ids, &Customer{}))

	customers := []Customer{{Name: "first"}, {Name: "imported", ID: 9000}, {Name: "second"}}
	check(db.Create(&customers).Error)
	fmt.Println(customers)
	// Output: [{1 first} {9000 imported} {2 second}]
}

// openScratch stands in for gorm.Open and allocator.Open on MySQL, so that the example runs with no server.
func openScratch() (db *gorm.DB, ids *allocator.Allocator, done func()) {
	dir, err := os.MkdirTemp("", "idalloc")
	check(err)
	ids, err = sqlite.Open(context.Background(), filepath.Join(dir, "ids.db"))
	check(err)
	pool, err := sql.Open("sqlite", filepath.Join(dir, "shop.db"))
	check(err)
	db, err = gorm.Open(mysql.New(mysql.Config{Conn: pool, SkipInitializeWithVersion: true}))
	check(err)
	check(db.Exec("CREATE TABLE customers (id BIGINT PRIMARY KEY, name TEXT)").Error)
	return db, ids, func() { check(errors.Join(pool.Close(), ids.Close(), os.RemoveAll(dir))) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
