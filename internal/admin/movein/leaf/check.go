package leaf

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/admin/tabledef"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// rows returns the rows of Leaf's table as they would be in id_alloc, by name.
func (d database) rows(ctx context.Context, options Options) ([]sequence.Row, error) {
	var found []struct {
		Name  sql.NullString `db:"biz_tag"`
		MaxID sql.NullInt64  `db:"max_id"`
		Step  sql.NullInt64  `db:"step"`
	}
	if err := d.DB.SelectContext(ctx, &found, "SELECT biz_tag, max_id, step FROM "+admindb.Quote(options.Table)+" ORDER BY biz_tag"); err != nil {
		return nil, fmt.Errorf("cannot read %s as Leaf's table, which has biz_tag and the signed 64-bit integers max_id and step: %w", options.Table, err)
	}
	rows := make([]sequence.Row, len(found))
	for i, leaf := range found {
		if !leaf.Name.Valid || !leaf.MaxID.Valid || !leaf.Step.Valid {
			return nil, fmt.Errorf("%s has a NULL in biz_tag, max_id or step (tag %q): fill it in, or delete the row", options.Table, leaf.Name.String)
		}
		rows[i] = sequence.NewRow(leaf.Name.String)
		rows[i].MaxID, rows[i].Step, rows[i].MaxStep, rows[i].Fallback = leaf.MaxID.Int64, leaf.Step.Int64, leafMaxStep, options.Fallback
		if err := rows[i].Validate(); err != nil {
			return nil, fmt.Errorf("%s: %w", options.Table, err)
		}
	}
	return rows, nil
}

// refuseObstacles looks for what a rehearsal cannot show: what a copy of the
// table lacks, and what would go wrong only once the switch is made.
func (d database) refuseObstacles(ctx context.Context, leaf leafTable) error {
	renamed := []string{"no column has this name"}
	for _, column := range leaf.Columns {
		if !leaf.clashes(column) {
			continue
		}
		if slices.Contains([]string{"increment_by", "min_value", "max_value", "cycle"}, column.Name) {
			return fmt.Errorf("%s has a column %s of its own, and idalloc cannot tell whether Leaf counts by it: "+
				"rename the column, and after the switch set the same rule with `idalloc alter`", leaf.name, column.Name)
		}
		if i := slices.IndexFunc(leaf.Checks, func(check tabledef.Item) bool { return strings.Contains(check.SQL, "`"+column.Name+"`") }); i >= 0 {
			return fmt.Errorf("the column %s of %s has to be renamed, which the constraint %s forbids: drop that constraint", column.Name, leaf.name, leaf.Checks[i].Name)
		}
		renamed = append(renamed, column.Name) // one of idalloc's own names, so safe in SQL
	}
	ourColumns := "('" + strings.Join(tabledef.Names(leaf.ours.Columns), "', '") + "')"
	_, collation, _ := strings.Cut(leaf.ours.Columns[0].SQL, "CHARACTER SET utf8mb4")
	collation, _, _ = strings.Cut(collation, "NOT NULL")
	const here = "= DATABASE() AND table_name = ?"
	// Each query finds the names of things that stand in the way. Each ? is the table's name.
	for _, obstacle := range []struct{ query, message string }{{
		"SELECT 'biz_tag' FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM information_schema.statistics WHERE table_schema " + here +
			" AND non_unique = 0 GROUP BY index_name HAVING COUNT(*) = 1 AND MAX(column_name) = 'biz_tag')",
		"%[2]s is not a key of %[1]s: run ALTER TABLE %[1]s ADD UNIQUE (biz_tag)",
	}, {
		"SELECT GROUP_CONCAT(biz_tag SEPARATOR ' and ') FROM " + admindb.Quote(leaf.name) +
			" GROUP BY CONVERT(biz_tag USING utf8mb4) " + collation + " HAVING COUNT(*) > 1",
		"in %s the tags %s would be one name, since idalloc ignores letter case: rename one first",
	}, {
		"SELECT column_name FROM information_schema.columns WHERE table_schema " + here + " AND is_nullable = 'NO' AND column_default IS NULL " +
			"AND extra = '' AND LOWER(column_name) NOT IN " + ourColumns,
		"%s has a column %s with no default, so idalloc could add no row: give it a default",
	}, {
		"SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND event_object_table = ? " +
			"AND event_manipulation = 'UPDATE'",
		"%s has the trigger %s, which would hide from idalloc the numbers that it reserves: drop it",
	}, {
		"SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND event_object_table = ? " +
			"AND LOWER(action_statement) REGEXP '" + strings.Join(renamed, "|") + "'",
		"%s has the trigger %s, which uses a column that has to be renamed: drop it, and create it again afterwards",
	}, {
		// A unique key lets two new rows in only if they differ in it by themselves, or have a NULL there.
		"SELECT index_name FROM information_schema.statistics WHERE table_schema " + here + " AND non_unique = 0 GROUP BY index_name " +
			"HAVING MAX(column_name IS NULL OR column_name IN (SELECT column_name FROM information_schema.columns WHERE table_schema " + here +
			" AND (column_name = 'biz_tag' OR extra <> '' OR is_nullable = 'YES' AND COALESCE(column_default, 'NULL') = 'NULL'))) = 0",
		"%s has the unique key %s, in which all rows that idalloc adds would be alike: let its column default to NULL",
	}, {
		"SELECT table_name FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name IN ('id_worker', 'id_server') " +
			"GROUP BY table_name HAVING MAX(column_name IN ('until', 'installation')) = 0",
		"beside %s there is a table %s that idalloc did not make, and idalloc needs that name: rename the table",
	}, {
		"SELECT constraint_name FROM information_schema.key_column_usage WHERE referenced_column_name = 'biz_tag' AND referenced_table_schema = DATABASE() " +
			"AND referenced_table_name = ? OR referenced_table_name IS NOT NULL AND column_name = 'biz_tag' AND table_schema " + here,
		"the type of biz_tag in %s has to change, which the foreign key %s forbids: drop that key",
	}, {
		"SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() " +
			"AND (table_name = 'id_alloc_unused' OR table_name = 'id_alloc_for_leaf' AND table_type <> 'VIEW')",
		"the switch of %s needs the name %s for a moment: rename or drop that table",
	}} {
		var found []string
		args := slices.Repeat(sqlstore.Args{leaf.name}, strings.Count(obstacle.query, "= ?"))
		if err := d.DB.SelectContext(ctx, &found, obstacle.query+" LIMIT 1", args...); err != nil {
			return d.Store.Explain(err)
		} else if len(found) > 0 {
			return fmt.Errorf(obstacle.message, leaf.name, found[0])
		}
	}
	return d.refuseOwnChecks(ctx, leaf.ours)
}

// refuseOwnChecks fails if the empty id_alloc has a constraint that would go
// with it. One such keeps a site to its range of numbers.
func (d database) refuseOwnChecks(ctx context.Context, ours tabledef.AllocTable) error {
	empty, err := tabledef.Read(ctx, d.Database, "id_alloc")
	if mysqlerr.Is(err, mysqlerr.UnknownTable) {
		return nil
	}
	for _, check := range empty.Checks {
		if check.Name != closed && !tabledef.Has(ours.Checks, check.Name) {
			return fmt.Errorf("id_alloc has the constraint %q, which would be lost when Leaf's table takes its place: switch in a database without it", check.Name)
		}
	}
	return err
}

// rehearse converts a temporary copy of the table, which only this connection
// sees. Where no such copy can be made, it returns a note that says so.
func (d database) rehearse(ctx context.Context, leaf leafTable, fallback sequence.Fallback) (notes []string, err error) {
	table := admindb.Quote(leaf.name)
	var stored []string
	for _, column := range leaf.Columns {
		if !strings.Contains(column.SQL, " GENERATED ALWAYS ") {
			stored = append(stored, admindb.Quote(column.Name))
		}
	}
	err = d.OnLiveTables(ctx, func(conn *sqlx.Conn) error {
		err := mysqldb.ExecAll(ctx, conn,
			"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", // so that copying locks none of Leaf's rows
			"CREATE TEMPORARY TABLE id_alloc_rehearsal LIKE "+table,
			fmt.Sprintf("INSERT INTO id_alloc_rehearsal (%s) SELECT %[1]s FROM %s", strings.Join(stored, ", "), table))
		if err != nil {
			notes = []string{fmt.Sprintf("The conversion could not be tried on a temporary copy first (%v).", err)}
			return ctx.Err()
		}
		if err := mysqldb.ExecAll(ctx, conn, leaf.conversion("id_alloc_rehearsal", fallback)...); err != nil {
			return fmt.Errorf("%s cannot be converted as it is, and was not changed. On a copy the server said: %w", leaf.name, err)
		}
		return nil
	})
	return notes, err
}

// checkRights fails unless this user may make the switch on this server. A
// server checks rights, and that it takes writes, before it looks for a table.
// So statements on a table that does not exist tell, and change nothing.
func (d database) checkRights(ctx context.Context) error {
	for _, probe := range []string{
		"RENAME TABLE id_alloc_absent TO id_alloc_absent_too", // takes ALTER, DROP, CREATE and INSERT
		"CREATE VIEW id_alloc_absent_too AS SELECT * FROM id_alloc_absent",
		"UPDATE id_alloc_absent SET n = 1",
	} {
		switch _, err := d.DB.ExecContext(ctx, probe); {
		case mysqlerr.IsDenied(err):
			return fmt.Errorf("this user may not make the switch (%w): it takes SELECT, INSERT, UPDATE, CREATE, ALTER, DROP and CREATE VIEW on the database", err)
		case !mysqlerr.Is(err, mysqlerr.UnknownTable, mysqlerr.FileNotFound):
			return d.Store.Explain(err)
		}
	}
	return nil
}
