package columns

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// An Info is a user's column with its type.
type Info struct {
	admindb.Column
	Type          string `db:"column_type"` // as in a CREATE TABLE
	AutoIncrement bool   `db:"auto_increment"`
	Engine        string
	DataType      string `db:"data_type"`
	Digits        int    `db:"digits"`   // of a DECIMAL or a string
	Position      int    `db:"position"` // in its table, from 1
	Invisible     bool   `db:"invisible"`
	// LastInPartitions is the highest value that a partition takes, if that is less than the type holds.
	LastInPartitions sql.NullInt64

	partitioned bool
}

// IsServersOwn reports whether the column is the key that MySQL adds under sql_generate_invisible_primary_key.
func (c Info) IsServersOwn() bool { return c.Invisible && c.Name == "my_row_id" }

// Limit says what sets the column's capacity, as in "int".
func (c Info) Limit() string {
	if c.LastInPartitions.Valid {
		return fmt.Sprintf("%s in partitions that end at %d", c.Type, c.LastInPartitions.Int64)
	}
	return c.Type
}

// Capacity returns the number up to which the column keeps every whole number exactly.
func (c Info) Capacity() int64 {
	if c.LastInPartitions.Valid {
		return c.LastInPartitions.Int64
	}
	return c.typeCapacity()
}

func (c Info) typeCapacity() int64 {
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

// Lowest is [Info.Capacity] for negative numbers.
func (c Info) Lowest() int64 {
	switch capacity := c.typeCapacity(); {
	case strings.Contains(c.Type, "unsigned"):
		return 0
	case strings.HasSuffix(c.DataType, "int"), capacity == math.MaxInt64:
		return -capacity - 1
	case strings.HasSuffix(c.DataType, "char"):
		return -capacity / 10 // the sign takes a character
	default:
		return -capacity
	}
}

// selectColumns asks information_schema.columns alone. MariaDB opens every table
// of the server for a join with another of its views.
const selectColumns = `
	SELECT table_schema AS database_name, table_name AS table_name, column_name AS column_name,
	  column_type AS column_type, data_type AS data_type, extra LIKE '%auto_increment%' AS auto_increment,
	  ordinal_position AS position, extra LIKE '%invisible%' AS invisible,
	  LEAST(COALESCE(numeric_precision - numeric_scale, character_maximum_length, 0), 100) AS digits
	FROM information_schema.columns WHERE `

// matching returns the condition for a pattern's database and table. Without a *
// it tests for equality, which the servers answer without a search.
func matching(pattern admindb.Column) (condition string, args sqlstore.Args) {
	var tests []string
	for _, part := range [][2]string{{"table_schema", pattern.Database}, {"table_name", pattern.Table}} {
		if strings.Contains(part[1], "*") {
			tests, args = append(tests, part[0]+" LIKE ? ESCAPE '!'"), append(args, admindb.Like(part[1]))
		} else {
			tests, args = append(tests, part[0]+" = ?"), append(args, part[1])
		}
	}
	if strings.Contains(pattern.Database, "*") {
		tests = append(tests, "table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')")
	}
	return strings.Join(tests, " AND "), args
}

// matchMySQL returns the columns that fit a pattern, as the server spells them. The
// pattern names its database, and without a column's name it takes all. A * matches no view.
func (s *Server) matchMySQL(ctx context.Context, pattern admindb.Column) ([]Info, error) {
	condition, args := matching(pattern)
	if pattern.Name != "" {
		condition, args = condition+" AND column_name = ?", append(args, pattern.Name)
	}
	found, err := selectAll[Info](ctx, s, selectColumns+condition+" ORDER BY 1, 2, 3", args...)
	if err != nil {
		return nil, s.DB.Explain(err)
	}
	type table struct {
		admindb.Column
		Engine      string `db:"engine"`
		Partitioned bool   `db:"partitioned"`
	}
	condition, args = matching(pattern)
	tables, err := selectAll[table](ctx, s, "SELECT table_schema AS database_name, table_name AS table_name, COALESCE(engine, '') AS engine, "+
		"COALESCE(create_options, '') LIKE '%partitioned%' AS partitioned FROM information_schema.tables WHERE table_type <> 'VIEW' AND "+condition+" ORDER BY 1, 2", args...)
	byName := make(map[admindb.Column]table, len(tables))
	for _, table := range tables {
		byName[table.Column] = table
	}
	kept := found[:0]
	for _, column := range found {
		table, isTable := byName[admindb.Column{Database: column.Database, Table: column.Table}]
		if column.Engine, column.partitioned = table.Engine, table.Partitioned; isTable || !pattern.IsPattern() {
			column.Database = s.learnDatabase(pattern.Database, column.Database)
			kept = append(kept, column)
		}
	}
	return kept, s.DB.Explain(err)
}

// readForeignKeys returns, for each column of the server that foreign keys refer to, the columns that have them.
func (s *Server) readForeignKeys(ctx context.Context) (map[admindb.Column][]admindb.Column, error) {
	type foreignKey struct {
		admindb.Column
		To admindb.Column `db:"to"`
	}
	keys, err := selectAll[foreignKey](ctx, s, `
		SELECT DISTINCT table_schema AS database_name, table_name AS table_name, column_name AS column_name,
		  referenced_table_schema AS 'to.database_name', referenced_table_name AS 'to.table_name', referenced_column_name AS 'to.column_name'
		FROM information_schema.key_column_usage WHERE referenced_column_name IS NOT NULL ORDER BY 1, 2, 3, 4, 5, 6`)
	referrers := map[admindb.Column][]admindb.Column{}
	for _, key := range keys {
		key.Database, key.To.Database = s.usableDatabase(key.Database), s.usableDatabase(key.To.Database)
		referrers[key.To] = append(referrers[key.To], key.Column)
	}
	return referrers, s.DB.Explain(err)
}
