package mysqladmin

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A Column is a user's column with its type.
type Column struct {
	sqlstore.Column
	Type          string `db:"column_type"` // as in a CREATE TABLE
	Engine        string `db:"engine"`
	AutoIncrement bool   `db:"auto_increment"`
	DataType      string `db:"data_type"`
	Digits        int    `db:"digits"` // of a DECIMAL or a string
}

// Capacity returns the number up to which the column keeps every whole number exactly.
func (c Column) Capacity() int64 {
	signedBits := map[string]int{"tinyint": 7, "smallint": 15, "mediumint": 23, "int": 31, "bigint": 63}
	if bits, ok := signedBits[c.DataType]; ok {
		if strings.Contains(c.Type, "unsigned") {
			bits = min(bits+1, 63)
		}
		return math.MaxInt64 >> (63 - bits)
	}
	switch {
	case c.DataType == "float":
		return 1 << 24
	case c.DataType == "double":
		return 1 << 53
	case c.Digits >= 19:
		return math.MaxInt64
	}
	return int64(math.Pow10(c.Digits)) - 1
}

// Describe looks a column up, and spells it as the database does.
func (d Database) Describe(ctx context.Context, c sqlstore.Column) (Column, error) {
	var found Column
	err := d.db.GetContext(ctx, &found, `
		SELECT IF(c.table_schema = DATABASE(), '', c.table_schema) AS database_name, c.table_name AS table_name,
		  c.column_name AS column_name, c.column_type AS column_type, c.data_type AS data_type,
		  c.extra LIKE '%auto_increment%' AS auto_increment,
		  COALESCE((SELECT engine FROM information_schema.tables
		            WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?), '') AS engine,
		  LEAST(COALESCE(c.numeric_precision - c.numeric_scale, c.character_maximum_length, 0), 100) AS digits
		FROM information_schema.columns AS c
		WHERE c.table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND c.table_name = ? AND c.column_name = ?`,
		c.Database, c.Table, c.Database, c.Table, c.Name)
	if errors.Is(err, sql.ErrNoRows) {
		return found, fmt.Errorf("there is no column %s that this user can see: check its spelling, the table's letter case and the user's rights", c)
	}
	return found, d.store.Explain(err)
}

// ForeignKeys returns the columns that have a foreign key to c.
func (d Database) ForeignKeys(ctx context.Context, c sqlstore.Column) ([]sqlstore.Column, error) {
	var columns []sqlstore.Column
	err := d.db.SelectContext(ctx, &columns, `
		SELECT DISTINCT IF(table_schema = DATABASE(), '', table_schema) AS database_name, table_name AS table_name, column_name AS column_name
		FROM information_schema.key_column_usage
		WHERE referenced_table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND referenced_table_name = ? AND referenced_column_name = ?
		ORDER BY 1, 2, 3`, c.Database, c.Table, c.Name)
	return columns, d.store.Explain(err)
}

// Namesakes returns the columns of c's database that have one of the names.
func (d Database) Namesakes(ctx context.Context, c sqlstore.Column, names []string) ([]sqlstore.Column, error) {
	query, args, err := sqlx.In(`
		SELECT ? AS database_name, c.table_name AS table_name, c.column_name AS column_name
		FROM information_schema.columns AS c
		WHERE c.table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND c.column_name IN (?) AND c.table_name IN (
		  SELECT table_name FROM information_schema.tables WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_type <> 'VIEW')
		ORDER BY 2, 3`, c.Database, c.Database, names, c.Database)
	if err != nil {
		return nil, err
	}
	var columns []sqlstore.Column
	err = d.db.SelectContext(ctx, &columns, query, args...)
	return columns, d.store.Explain(err)
}

// AutoIncrement returns the next ID that the column's table would assign.
func (d Database) AutoIncrement(ctx context.Context, c sqlstore.Column) (int64, error) {
	return autoIncrement(ctx, d.db, c)
}

var autoIncrementOption = regexp.MustCompile(`\n\)[^\n']* AUTO_INCREMENT=(\d+)`)

// autoIncrement reads SHOW CREATE TABLE, since information_schema may be a day behind.
func autoIncrement(ctx context.Context, from sqlx.QueryerContext, c sqlstore.Column) (int64, error) {
	var name, definition string
	if err := from.QueryRowxContext(ctx, "SHOW CREATE TABLE "+c.QuotedTable()).Scan(&name, &definition); err != nil {
		return 0, fmt.Errorf("cannot read the AUTO_INCREMENT of %s: %w", c, err)
	}
	option := autoIncrementOption.FindStringSubmatch(definition)
	if option == nil {
		return 1, nil
	}
	// An unsigned counter beyond int64 comes out as the end of int64.
	counter, err := strconv.ParseUint(option[1], 10, 64)
	return int64(min(counter, math.MaxInt64)), err
}

// RaiseAutoIncrement moves a table's counter to what choose makes of it. Writers
// wait meanwhile, so the table has never assigned an ID from old up to raised.
func (d Database) RaiseAutoIncrement(ctx context.Context, c sqlstore.Column, choose func(old int64) (int64, error)) (old, raised int64, err error) {
	err = d.onLiveTables(ctx, func(conn *sqlx.Conn) error {
		if err := execAll(ctx, conn, "LOCK TABLES "+c.QuotedTable()+" WRITE"); err != nil {
			return err
		}
		if old, err = autoIncrement(ctx, conn, c); err != nil {
			return err
		}
		if raised, err = choose(old); err != nil {
			return err
		}
		if err := execAll(ctx, conn, fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT = %d, ALGORITHM = INPLACE", c.QuotedTable(), raised)); err != nil {
			return err
		}
		now, err := autoIncrement(ctx, conn, c)
		if err == nil && now < raised {
			err = fmt.Errorf("the server left the AUTO_INCREMENT of %s at %d, not %d: this table cannot be adopted while it is written to", c, now, raised)
		}
		return err
	})
	return old, raised, err
}
