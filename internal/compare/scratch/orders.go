package scratch

import (
	"context"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// KeyType is the type of a primary key.
type KeyType int

// The key types.
const (
	BigInt KeyType = iota
	AutoIncrement
	Binary16
	Char36
)

// KeyColumn is the definition of a primary key named id.
func (db *DB) KeyColumn(key KeyType) string {
	if db.IsMySQL() {
		return "id " + [...]string{"BIGINT", "BIGINT AUTO_INCREMENT", "BINARY(16)", "CHAR(36) CHARACTER SET ascii"}[key] + " PRIMARY KEY"
	}
	return "id " + [...]string{"INTEGER PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT", "BLOB PRIMARY KEY", "TEXT PRIMARY KEY"}[key]
}

func (key KeyType) literal(id ledger.ID) string {
	var wide uuid.UUID
	binary.BigEndian.PutUint64(wide[:8], id.High)
	binary.BigEndian.PutUint64(wide[8:], id.Low)
	switch key {
	case AutoIncrement:
		return "NULL"
	case Binary16:
		return "x'" + hex.EncodeToString(wide[:]) + "'"
	case Char36:
		return "'" + wide.String() + "'"
	default:
		return strconv.FormatInt(int64(id.Low), 10)
	}
}

// Orders is a table like an application's: a key, an indexed customer number and 60 bytes more.
type Orders struct {
	db    *DB
	table string
	key   KeyType
}

var note = strings.Repeat("x", 60)

// NewOrders creates an empty table.
func (db *DB) NewOrders(ctx context.Context, key KeyType) (*Orders, error) {
	columns := "(" + db.KeyColumn(key) + ", customer INT NOT NULL, note CHAR(60)"
	switch {
	case db.IsMySQL():
		columns += " CHARACTER SET ascii NOT NULL, KEY by_customer (customer)) STATS_PERSISTENT=1 STATS_AUTO_RECALC=0"
	case key == Binary16 || key == Char36:
		columns += " NOT NULL) WITHOUT ROWID" // stores rows in key order, as InnoDB does
	default:
		columns += " NOT NULL)"
	}
	table, err := db.Table(ctx, db.NewName(), columns)
	if err == nil && !db.IsMySQL() {
		err = db.Exec(ctx, "CREATE INDEX "+table+"_by_customer ON "+table+" (customer)")
	}
	return &Orders{db, table, key}, err
}

// Insert adds a row for each ID in one statement. The rows' places in order of arrival, counted
// from first, decide their customers, so every table gets the same ones.
func (o *Orders) Insert(ctx context.Context, to sqlx.ExecerContext, first int, ids ...ledger.ID) (sql.Result, error) {
	statement := []byte("INSERT INTO " + o.table + " (id, customer, note) VALUES ")
	for i, id := range ids {
		// New customers keep coming. With a fixed set, all leaves of their index would split at once.
		row := uint64(first + i)
		customer := rand.NewPCG(row, 0).Uint64() % (1 + row/10)
		statement = fmt.Appendf(statement, "(%s, %d, '%s'),", o.key.literal(id), customer, note)
	}
	return to.ExecContext(ctx, string(statement[:len(statement)-1]))
}

// Drop drops the table.
func (o *Orders) Drop(ctx context.Context) error { return o.db.Drop(ctx, o.table) }

// Size is what a table takes.
type Size struct {
	PrimaryLeafPages, SecondaryLeafPages Reading
	// AllocatedBytes covers both indexes and the pages set aside for them. Any user can read it.
	AllocatedBytes Reading
}

// Size measures the table.
func (o *Orders) Size(ctx context.Context) (Size, error) {
	var size Size
	admin := o.db.admin
	if !o.db.IsMySQL() {
		err := admin.QueryRowContext(ctx, `SELECT SUM(name = ?1 AND pagetype = 'leaf'), SUM(name = ?2 AND pagetype = 'leaf'), SUM(pgsize)
			FROM dbstat WHERE name IN (?1, ?2)`, o.table, o.table+"_by_customer").
			Scan(&size.PrimaryLeafPages.Value, &size.SecondaryLeafPages.Value, &size.AllocatedBytes.Value)
		return size, err
	}
	if err := o.db.Exec(ctx, "ANALYZE TABLE "+o.table); err != nil {
		return size, err
	}
	err := admin.GetContext(ctx, &size.AllocatedBytes.Value, `SELECT data_length + index_length
		FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?`, o.table)
	if err != nil {
		return size, err
	}
	for index, pages := range map[string]*Reading{"PRIMARY": &size.PrimaryLeafPages, "by_customer": &size.SecondaryLeafPages} {
		err := admin.GetContext(ctx, &pages.Value, `SELECT stat_value FROM mysql.innodb_index_stats
			WHERE database_name = DATABASE() AND table_name = ? AND index_name = ? AND stat_name = 'n_leaf_pages'`, o.table, index)
		if mysqlerr.IsDenied(err) {
			pages.Missing = "counting leaf pages needs SELECT on mysql.innodb_index_stats"
		} else if err != nil {
			return size, fmt.Errorf("count leaf pages: %w", err)
		}
	}
	return size, nil
}
