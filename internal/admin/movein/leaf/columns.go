package leaf

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/tabledef"
	"github.com/idalloc/idalloc/internal/sequence"
)

// renamedPrefix goes before the name of a fork's column that idalloc needs for
// one of its own. The view shows it under its old name. Migration 00003 does the same.
const renamedPrefix = "leaf_alloc_"

// leafMaxStep is Leaf's own largest segment. Its tags keep that, since a
// fence's jump grows with max_step, and their columns may be narrow.
const leafMaxStep = 1_000_000

// leafsColumns are those of the original Leaf, which id_alloc has too.
var leafsColumns = []string{"biz_tag", "max_id", "step", "description", "update_time"}

// A leafTable is Leaf's table or a fork's, at any stage of its conversion.
type leafTable struct {
	name string
	tabledef.Definition
	ours tabledef.AllocTable
}

func (d database) readLeafTable(ctx context.Context, ours tabledef.AllocTable, name string) (leafTable, error) {
	found, err := tabledef.Read(ctx, d.Database, admindb.Quote(name))
	return leafTable{name, found, ours}, err
}

var textLength = regexp.MustCompile(`^(?:var)?char\((\d+)\)`)

// clashes reports whether a column has the name of one of idalloc's, and cannot
// become that without losing values or refusing what the fork writes.
func (t leafTable) clashes(column tabledef.Item) bool {
	switch column.Name {
	case "biz_tag", "max_id", "step":
		return false
	case "update_time":
		return !strings.HasPrefix(column.SQL, "timestamp NOT NULL")
	case "description":
		length := textLength.FindStringSubmatch(column.SQL)
		if length == nil {
			return true
		}
		characters, _ := strconv.Atoi(length[1])
		return characters > 256
	}
	// Migrations run in order, so a column is idalloc's only if all before it are there too.
	ours := true
	for _, added := range t.ours.Additions {
		if ours = ours && (len(added.Columns) == 0 || added.AppliedTo(t.Columns)); tabledef.Has(added.Columns, column.Name) {
			return !ours
		}
	}
	return false
}

// finalName is what a column is called after the conversion.
func (t leafTable) finalName(column tabledef.Item) string {
	if t.clashes(column) {
		return renamedPrefix + column.Name
	}
	return column.Name
}

// ownColumns returns the final names of the columns that idalloc does not use.
func (t leafTable) ownColumns() []string {
	var names []string
	for _, column := range t.Columns {
		if name := t.finalName(column); !tabledef.Has(t.ours.Columns, name) {
			names = append(names, name)
		}
	}
	return names
}

func (t leafTable) notes() []string {
	var notes []string
	for _, column := range t.Columns {
		if t.clashes(column) {
			notes = append(notes, fmt.Sprintf("The column %s is kept as %s, beside idalloc's own. The view shows it under its old name.", column.Name, t.finalName(column)))
		}
	}
	return notes
}

// conversion returns the statements that give a table like t the columns of
// id_alloc. All that can fail on the table's data is in the first, which then changes nothing.
func (t leafTable) conversion(quotedTable string, fallback sequence.Fallback) []string {
	var changes, definitions []string
	var kept []tabledef.Item
	for _, column := range t.Columns {
		if !t.clashes(column) {
			kept = append(kept, column)
			continue
		}
		// The rows that idalloc adds will have no value for it.
		nullable := strings.Replace(column.SQL, " NOT NULL", " NULL", 1)
		changes = append(changes, fmt.Sprintf("CHANGE %s %s %s", admindb.Quote(column.Name), t.finalName(column), nullable))
	}
	// The rows that are there get these values, and later rows the real defaults.
	interim := map[string]string{
		"max_step":     fmt.Sprintf("max_step BIGINT NOT NULL DEFAULT %d", leafMaxStep),
		"fallback":     "fallback ENUM('snowflake', 'snowflake53', 'none') NOT NULL DEFAULT 'none'",
		"generation":   "generation BIGINT NOT NULL DEFAULT 1",
		"had_fallback": "had_fallback BOOLEAN NOT NULL DEFAULT FALSE",
	}
	for _, column := range t.ours.Columns {
		text, special := interim[column.Name]
		if special {
			definitions = append(definitions, "MODIFY "+column.SQL)
		} else {
			text = column.SQL
		}
		if tabledef.Has(kept, column.Name) {
			changes = append(changes, "MODIFY "+text)
		} else {
			changes = append(changes, "ADD "+text)
		}
	}
	// Naming update_time keeps it as it is. A zero date, which idalloc cannot read, becomes the present.
	values := fmt.Sprintf("fallback = '%s', had_fallback = %t, high_water = max_id - 1, update_time = IF(update_time > 0, update_time, NOW())",
		fallback, fallback != sequence.FallbackNone)
	if slices.Contains(t.ownColumns(), renamedPrefix+"description") {
		values += ", description = LEFT(" + renamedPrefix + "description, 256)"
	}
	return []string{alter(quotedTable, append(changes, t.ours.Options)), alter(quotedTable, definitions), "UPDATE " + quotedTable + " SET " + values}
}

// view returns the statement for a view that shows id_alloc as Leaf knew its table.
func (t leafTable) view(quotedName string, security Security) string {
	own := t.ownColumns()
	var shown []string
	for _, column := range t.Columns {
		name := t.finalName(column)
		switch old := strings.TrimPrefix(name, renamedPrefix); {
		case old != name && tabledef.Has(t.ours.Columns, old):
			shown = append(shown, name+" AS "+admindb.Quote(old))
		case slices.Contains(own, name):
			shown = append(shown, admindb.Quote(name))
		case slices.Contains(leafsColumns, name) && !slices.Contains(own, renamedPrefix+name):
			shown = append(shown, name)
		}
	}
	return fmt.Sprintf("CREATE OR REPLACE ALGORITHM = MERGE SQL SECURITY %s VIEW %s AS SELECT %s FROM id_alloc", security, quotedName, strings.Join(shown, ", "))
}
