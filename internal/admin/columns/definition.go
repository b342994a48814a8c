package columns

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/admin/admindb"
)

// A Definition is a column as SHOW CREATE TABLE has it. That is where counters
// are read, since information_schema may be a day behind.
type Definition struct {
	// Counter is the next ID that the table would assign, or 0 if it assigns none.
	Counter int64
	// AtEnd says that the column has AUTO_INCREMENT, with a counter that has no ID left.
	AtEnd bool
	// Table is the whole CREATE TABLE.
	Table string

	column admindb.Column
	// attributes is all that follows the column's name, less AUTO_INCREMENT and the CHECK against 0. A
	// MODIFY drops whatever it does not repeat, such as a COMMENT.
	attributes string
}

const autoIncrement = " AUTO_INCREMENT"

var counterOption = regexp.MustCompile(`\n\)[^\n']* AUTO_INCREMENT=(\d+)`)

// ReadDefinition reads a column's definition and its table's counter.
func ReadDefinition(ctx context.Context, from sqlx.QueryerContext, c admindb.Column) (Definition, error) {
	var name, table string
	if err := from.QueryRowxContext(ctx, "SHOW CREATE TABLE "+c.QuotedTable()).Scan(&name, &table); err != nil {
		return Definition{}, fmt.Errorf("cannot read the definition of %s: %w", c, err)
	}
	return parseDefinition(table, c)
}

func parseDefinition(table string, c admindb.Column) (Definition, error) {
	_, rest, found := strings.Cut(table, "\n  "+admindb.Quote(c.Name)+" ")
	if !found {
		// With sql_quote_show_create off, the server quotes only the names that need it.
		if _, rest, found = strings.Cut(table, "\n  "+c.Name+" "); !found {
			return Definition{}, fmt.Errorf("the table of %s no longer has that column", c)
		}
	}
	line, _, _ := strings.Cut(rest, "\n")
	definition := Definition{Table: table, column: c, attributes: strings.TrimSuffix(line, ",")}
	for _, name := range []string{admindb.Quote(c.Name), c.Name} {
		definition.attributes = strings.TrimSuffix(definition.attributes, checkAgainstZero(name))
	}
	if unquoted, _, _ := strings.Cut(line, "'"); !strings.Contains(unquoted, autoIncrement) {
		return definition, nil
	}
	definition.attributes, definition.Counter = strings.Replace(definition.attributes, autoIncrement, "", 1), 1
	if option := counterOption.FindStringSubmatch(table); option != nil {
		counter, err := strconv.ParseUint(option[1], 10, 64)
		if err != nil {
			return definition, err
		}
		// An unsigned counter beyond int64 comes out as the end of int64.
		if definition.Counter = int64(min(counter, math.MaxInt64)); counter == math.MaxUint64 {
			definition.Counter, definition.AtEnd = 0, true
		}
	}
	return definition, nil
}

// Setting returns the statement that moves the table's counter, in place.
func (d Definition) Setting(counter uint64) string {
	return fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT = %d, ALGORITHM = INPLACE", d.column.QuotedTable(), counter)
}

// Removal returns the statement that takes AUTO_INCREMENT off the column on MariaDB. With
// refuseZero it adds a CHECK. MariaDB adds one instantly as part of a column, but copies the table for ADD CHECK.
func (d Definition) Removal(refuseZero bool) string {
	attributes := d.attributes
	if refuseZero {
		attributes += checkAgainstZero(admindb.Quote(d.column.Name))
	}
	if d.RemovalCopies() {
		return d.modify(attributes)
	}
	return d.modify(attributes) + ", ALGORITHM = INSTANT"
}

var hashedUniqueKey = regexp.MustCompile(`(?m)^  UNIQUE KEY .*\) USING HASH`)

// RemovalCopies reports whether MariaDB copies the table for [Definition.Removal]. It does if a unique key
// goes by a hash, as one on a TEXT column does.
func (d Definition) RemovalCopies() bool { return hashedUniqueKey.MatchString(d.Table) }

func checkAgainstZero(name string) string { return " CHECK (" + name + " <> 0)" }

// Restoration returns the statement that makes the table count again. It sets the counter in the
// same step, so that no writer meets a lower one. Unless the counter is AtEnd, it copies the table.
func (d Definition) Restoration(counter int64) string {
	if d.AtEnd {
		return d.Setting(uint64(counter))
	}
	attributes := strings.Replace(d.attributes, " NOT NULL", " NOT NULL"+autoIncrement, 1)
	return fmt.Sprintf("%s, AUTO_INCREMENT = %d", d.modify(attributes), counter)
}

func (d Definition) modify(attributes string) string {
	return fmt.Sprintf("ALTER TABLE %s MODIFY %s %s", d.column.QuotedTable(), admindb.Quote(d.column.Name), attributes)
}
