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
	// Counter is the next ID that the table would assign, or 0 if the column has no AUTO_INCREMENT.
	Counter int64

	column admindb.Column
	// attributes is all that follows the column's name, less AUTO_INCREMENT. A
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
	definition := Definition{column: c, attributes: strings.TrimSuffix(line, ",")}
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
		definition.Counter = int64(min(counter, math.MaxInt64))
	}
	return definition, nil
}

// Removal returns the statement that takes AUTO_INCREMENT off the column.
func (d Definition) Removal() string { return d.modify(d.attributes) }

// Restoration returns the statement that puts AUTO_INCREMENT back. It sets the
// counter in the same step, so that no writer meets a lower one.
func (d Definition) Restoration(counter int64) string {
	attributes := strings.Replace(d.attributes, " NOT NULL", " NOT NULL"+autoIncrement, 1)
	return fmt.Sprintf("%s, AUTO_INCREMENT = %d", d.modify(attributes), counter)
}

func (d Definition) modify(attributes string) string {
	return fmt.Sprintf("ALTER TABLE %s MODIFY %s %s", d.column.QuotedTable(), admindb.Quote(d.column.Name), attributes)
}
