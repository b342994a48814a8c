package adopt

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
)

// A tableCopy is what putting AUTO_INCREMENT back on a column comes to, and in rare cases taking it off.
//
// The copy works out generated columns and their indexes again, in the session's time zone: DATE(at) of a
// TIMESTAMP is another day at +08:00 than in UTC. So it runs in a zone that gives what the table holds now.
type tableCopy struct {
	Rows     int64 `db:"row_count"`
	Bytes    int64 `db:"byte_count"`
	zone     string
	onGalera bool
}

func (c tableCopy) String() string {
	return fmt.Sprintf("about %d rows, %.1f MB", c.Rows, float64(c.Bytes)/1e6)
}

// byHand returns a table's planned statement as a remedy, for a copy that adopt does not make itself.
func (t *Table) byHand() string {
	return fmt.Sprintf("run `%s; %s` in a session with the application's time zone, and then this again", modifySession, t.statement)
}

// planCopy plans the copy that a table's statement makes. It fails if that would change anything.
func (t *Table) planCopy(ctx context.Context, editor editor, d columns.Definition) error {
	planned, changed, err := editor.chooseZone(ctx, t.Path(), d)
	if err == nil && changed != "" {
		err = fmt.Errorf("the server must copy the table (%s), and that would change %s, which was not written all in the server's time zone, or all in UTC: %s", planned, changed, t.byHand())
	}
	t.copy = &planned
	return err
}

// ofCopying says which of an adoption's tables are copied, the largest first.
func (r *risks) ofCopying(a *Adoption) {
	copied := a.where(func(t *Table) bool { return t.copy != nil })
	if len(copied) == 0 {
		return
	}
	slices.SortStableFunc(copied, func(a, b *Table) int { return cmp.Compare(b.copy.Bytes, a.copy.Bytes) })
	sizes, who := make([]string, len(copied)), "its writers"
	for i, t := range copied {
		if sizes[i] = fmt.Sprintf("%s (%s)", t, t.copy); t.copy.onGalera {
			who = "all writers of the Galera cluster"
		}
	}
	r.first.Add(a.Record.Name, fmt.Sprintf("The server copies the table of %s, and %s wait meanwhile.", firstFew(sizes), who))
}

// enterZone gives the session the time zone of a planned copy, if there is one.
func (e editor) enterZone(ctx context.Context, planned *tableCopy) error {
	if planned == nil {
		return nil
	}
	return e.exec(ctx, "SET SESSION time_zone = ?", planned.zone)
}

// chooseZone measures a table and finds the zone to copy it in. If none fits, it names what would change.
func (e editor) chooseZone(ctx context.Context, c admindb.Column, d columns.Definition) (plan tableCopy, changed string, err error) {
	plan.onGalera = e.galera
	err = e.conn.GetContext(ctx, &plan, "SELECT COALESCE(table_rows, 0) AS row_count, COALESCE(data_length + index_length, 0) AS byte_count "+
		"FROM information_schema.tables WHERE table_schema = ? AND table_name = ?", c.Database, c.Table)
	if err == nil {
		err = e.conn.GetContext(ctx, &plan.zone, "SELECT @@GLOBAL.time_zone")
	}
	if err != nil {
		return plan, "", err
	}
	derived := derivedByZone(d.Table)
	// Applications write in the server's zone unless they set another. The second release's --finish copied in UTC.
	for _, plan.zone = range []string{plan.zone, "+00:00"} {
		if changed, err = e.changedInZone(ctx, c.QuotedTable(), derived, plan.zone); err != nil || changed == "" {
			break
		}
	}
	return plan, changed, err
}

// A derived is a stored generated column with its expression, or an index with its parts.
type derived struct {
	name        string // quoted
	isIndex     bool
	expressions []string
}

// The lines of SHOW CREATE TABLE.
const quotedName = "(`(?:[^`]|``)+`)"

var (
	timestampLine = regexp.MustCompile(`(?m)^  ` + quotedName + ` timestamp\b`)
	generatedLine = regexp.MustCompile(`(?m)^  ` + quotedName + ` .*? GENERATED ALWAYS AS \((.*)\) (STORED|VIRTUAL)`)
	indexLine     = regexp.MustCompile(`(?m)^  (?:UNIQUE )?KEY ` + quotedName + ` \((.*)`)
	leadingName   = regexp.MustCompile(`^` + quotedName)
)

func unquoted(name string) string { return strings.ReplaceAll(name[1:len(name)-1], "``", "`") }

// derivedByZone returns what a table stores that hangs on the time zone.
func derivedByZone(createTable string) (all []derived) {
	zoned := []string{"from_unixtime", "unix_timestamp"}
	for _, line := range timestampLine.FindAllStringSubmatch(createTable, -1) {
		zoned = append(zoned, unquoted(line[1]))
	}
	var virtual []string
	for _, line := range generatedLine.FindAllStringSubmatch(createTable, -1) {
		name, expression := line[1], line[2]
		if !columns.Mentions(name+" "+expression, zoned...) {
			continue
		}
		if zoned = append(zoned, unquoted(name)); line[3] == "STORED" {
			all = append(all, derived{name: name, expressions: []string{expression}})
		} else {
			virtual = append(virtual, name)
		}
	}
	for _, line := range indexLine.FindAllStringSubmatch(createTable, -1) {
		index, hangs := derived{name: line[1], isIndex: true}, false
		for _, part := range columns.SplitList(line[2]) {
			if column := leadingName.FindString(part); column != "" {
				part, hangs = column, hangs || slices.Contains(virtual, column)
			} else {
				part, hangs = strings.TrimSuffix(part, " DESC"), hangs || columns.Mentions(part, zoned...)
			}
			index.expressions = append(index.expressions, part)
		}
		if hangs {
			all = append(all, index)
		}
	}
	return all
}

// changedInZone names the first column or index that a copy in the zone would change, if any.
func (e editor) changedInZone(ctx context.Context, table string, all []derived, zone string) (string, error) {
	if len(all) == 0 {
		return "", nil
	}
	if err := e.exec(ctx, "SET SESSION time_zone = ?", zone); err != nil {
		return "", err
	}
	// Writers go on meanwhile, so counts can be compared only within one snapshot.
	tx, err := e.conn.BeginTxx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return "", err
	}
	defer func() { _ = tx.Rollback() }()
	for _, d := range all {
		kind, changes := "the column ", false
		if d.isIndex {
			kind = "the index "
			changes, err = indexDiffers(ctx, tx, table, d)
		} else {
			err = tx.GetContext(ctx, &changes, fmt.Sprintf("SELECT EXISTS (SELECT 1 FROM %s WHERE NOT (%s <=> (%s)))", table, d.name, d.expressions[0]))
		}
		if err != nil || changes {
			return kind + unquoted(d.name), err
		}
	}
	return "", nil
}

// sampledKeys is how many keys of an index are looked up. Zones differ by 15 minutes or more, which changes one date in a hundred.
const sampledKeys = 2000

// indexDiffers counts the rows for each key without the index, and then by way of it. SQL cannot read an index on an expression in any other way.
func indexDiffers(ctx context.Context, tx *sqlx.Tx, table string, index derived) (bool, error) {
	positions := make([]string, len(index.expressions))
	for i := range positions {
		positions[i] = fmt.Sprint(i + 1)
	}
	rows, err := tx.QueryxContext(ctx, fmt.Sprintf("SELECT %s, COUNT(*) FROM %s USE INDEX () WHERE %s IS NOT NULL GROUP BY %s LIMIT %d",
		strings.Join(index.expressions, ", "), table, strings.Join(index.expressions, " IS NOT NULL AND "), strings.Join(positions, ", "), sampledKeys))
	if err != nil {
		return false, err
	}
	defer func() { _ = rows.Close() }()
	// Each key keeps its types, since the server uses an index on an expression only for a value of the same type.
	var keysWithCounts [][]any
	for rows.Next() {
		values, err := rows.SliceScan()
		if err != nil {
			return false, err
		}
		for i, value := range values {
			if text, isText := value.([]byte); isText {
				values[i] = string(text)
			}
		}
		keysWithCounts = append(keysWithCounts, values)
	}
	if err := rows.Err(); err != nil {
		return false, err
	}
	lookUp := fmt.Sprintf("SELECT (SELECT COUNT(*) FROM %s FORCE INDEX (%s) WHERE %s = ?) <> ?", table, index.name, strings.Join(index.expressions, " = ? AND "))
	for _, values := range keysWithCounts {
		var differs bool
		if err := tx.GetContext(ctx, &differs, lookUp, values...); err != nil || differs {
			return differs, err
		}
	}
	return false, nil
}
