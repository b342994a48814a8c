package admindb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A Column is one of the user's own, which holds IDs. As a pattern it stands for
// many: a * in its database or table matches any text.
type Column struct {
	Database string `db:"database_name"` // empty for the DSN's
	Table    string `db:"table_name"`
	Name     string `db:"column_name"`
}

const identifier = "(`(?:[^`]|``)+`|\"[^\"]+\"|[^.`\"]+)"

var columnPath = regexp.MustCompile(`^(?:` + identifier + `\.)?` + identifier + `\.` + identifier + `$`)

// ParseColumn reads table.column or database.table.column. Any part may be quoted.
func ParseColumn(text string) (Column, error) {
	parts := columnPath.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Column{}, fmt.Errorf("%q names no column: write table.column or database.table.column, as in orders.id", text)
	}
	if strings.Contains(parts[3], "*") {
		return Column{}, fmt.Errorf("%q has * in place of a column: name that, as in orders_*.id", text)
	}
	return Column{Database: unquote(parts[1]), Table: unquote(parts[2]), Name: unquote(parts[3])}, nil
}

func unquote(part string) string {
	if strings.HasPrefix(part, "`") {
		return strings.ReplaceAll(part[1:len(part)-1], "``", "`")
	}
	return strings.Trim(part, `"`)
}

// Quote makes a name safe to write into a statement.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// String returns what [ParseColumn] reads.
func (c Column) String() string {
	var parts []string
	for _, part := range []string{c.Database, c.Table, c.Name} {
		if strings.ContainsAny(part, ".`\"") {
			part = Quote(part)
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ".")
}

// IsPattern reports whether the column can stand for more than one.
func (c Column) IsPattern() bool { return strings.Contains(c.Database+c.Table, "*") }

// Like returns the operand of LIKE ... ESCAPE '!' for a name in which * matches any text.
func Like(name string) string { return strings.ReplaceAll(sqlstore.EscapeLike(name), "*", "%") }

// QuotedTable returns the column's table as a statement names it.
func (c Column) QuotedTable() string {
	if c.Database == "" {
		return Quote(c.Table)
	}
	return Quote(c.Database) + "." + Quote(c.Table)
}

// Extremes returns the lowest and highest values of a column from low to high,
// both NULL if there are none. With an index on the column it reads two rows.
func (s *DB) Extremes(ctx context.Context, c Column, low, high int64) (lowest, highest sql.NullInt64, err error) {
	if err := s.requireNumbers(ctx, c); err != nil {
		return lowest, highest, err
	}
	name := Quote(c.Name)
	// SQLite uses the index only for a lone MIN or MAX.
	within := fmt.Sprintf("FROM %s WHERE %s BETWEEN %d AND %d", c.QuotedTable(), name, low, high)
	err = s.DB().QueryRowContext(ctx, fmt.Sprintf("SELECT (SELECT MIN(%s) %s), (SELECT MAX(%[1]s) %[2]s)", name, within)).Scan(&lowest, &highest)
	if err != nil {
		err = fmt.Errorf("cannot read %s: %w", c, err)
	}
	return lowest, highest, err
}

// CountFrom returns how many values of a column are low or more, but stops counting at most.
func (s *DB) CountFrom(ctx context.Context, c Column, low, most int64) (count int64, err error) {
	err = s.DB().GetContext(ctx, &count, fmt.Sprintf("SELECT COUNT(*) FROM (SELECT 1 FROM %s WHERE %s >= %d LIMIT %d) AS counted", c.QuotedTable(), Quote(c.Name), low, most))
	if err != nil {
		err = fmt.Errorf("cannot read %s: %w", c, err)
	}
	return count, err
}

// ErrNotNumbers marks a column whose order is not that of numbers: as text, 9 comes after 10.
var ErrNotNumbers = errors.New("not a column of whole numbers")

var wholeNumberType = regexp.MustCompile(`(?i)\b((TINY|SMALL|MEDIUM|BIG)?INT(EGER|8)?|DECIMAL|NUMERIC)\b`)

func (s *DB) requireNumbers(ctx context.Context, c Column) error {
	rows, err := s.DB().QueryContext(ctx, "SELECT "+Quote(c.Name)+" FROM "+c.QuotedTable()+" LIMIT 0")
	if err != nil {
		// Explain would blame idalloc's own tables.
		return fmt.Errorf("cannot read %s: %w: check its spelling, and that this user may SELECT it", c, err)
	}
	defer func() { _ = rows.Close() }()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	if _, scale, _ := types[0].DecimalSize(); scale > 0 || !wholeNumberType.MatchString(types[0].DatabaseTypeName()) {
		return fmt.Errorf("%s is %s, %w", c, types[0].DatabaseTypeName(), ErrNotNumbers)
	}
	return rows.Err()
}
