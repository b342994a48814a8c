package mysqladmin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// LeafTable is Leaf's table, and after the switch a view of id_alloc.
const LeafTable = "leaf_alloc"

// closed keeps rows out of the empty id_alloc that Leaf's table is about to replace.
const closed = "`wait for idalloc migrate --from-leaf, or run it again`"

// A LeafRow is a row of leaf_alloc.
type LeafRow struct {
	Name  string `db:"biz_tag"`
	MaxID int64  `db:"max_id"`
	Step  int64  `db:"step"`
}

// LeafRows returns Leaf's rows, by name.
func (d Database) LeafRows(ctx context.Context) ([]LeafRow, error) {
	var rows []LeafRow
	if err := d.db.SelectContext(ctx, &rows, "SELECT biz_tag, max_id, step FROM leaf_alloc ORDER BY biz_tag"); err != nil {
		return nil, fmt.Errorf("cannot read leaf_alloc as Leaf's table: %w", err)
	}
	return rows, nil
}

// A LeafSwitch turns leaf_alloc into id_alloc. The counters are never copied:
// there is one table of them throughout, and a single RENAME changes its name.
// So a switch that stops anywhere has repeated no ID, and can be planned again.
type LeafSwitch struct {
	prepare []string // makes Leaf's table fit, unseen by Leaf
	close   []string
	rename  []string
	finish  []string
}

// Statements returns what [Database.SwitchFromLeaf] runs, besides the migrations.
func (s LeafSwitch) Statements() []string {
	return slices.Concat(s.prepare, s.close, s.rename, s.finish)
}

// PlanLeafSwitch changes nothing. Leaf's rows are to get the given fallback.
func (d Database) PlanLeafSwitch(ctx context.Context, fallback sequence.Fallback) (LeafSwitch, error) {
	table, err := readAllocTable()
	if err != nil {
		return LeafSwitch{}, err
	}
	if kind, err := d.Kind(ctx, LeafTable); err != nil {
		return LeafSwitch{}, err
	} else if kind == View {
		return d.planFinish(ctx)
	}
	existing, err := d.leafColumns(ctx, table)
	if err != nil {
		return LeafSwitch{}, err
	}
	if err := d.requireDistinctTags(ctx, table); err != nil {
		return LeafSwitch{}, err
	}

	// The rows that are there get these values, and later rows the real defaults.
	interim := map[string]string{
		"fallback":     "fallback ENUM('snowflake', 'snowflake53', 'none') NOT NULL DEFAULT 'none'",
		"generation":   "generation BIGINT NOT NULL DEFAULT 1",
		"had_fallback": "had_fallback BOOLEAN NOT NULL DEFAULT FALSE",
	}
	var additions, definitions []string
	for _, column := range table.columns {
		if !slices.Contains(existing, column.name) {
			text, special := interim[column.name]
			if !special {
				text = column.sql
			}
			additions = append(additions, "ADD "+text)
		}
		definitions = append(definitions, "MODIFY "+column.sql)
	}
	var plan LeafSwitch
	if len(additions) > 0 {
		plan.prepare = append(plan.prepare, alter(LeafTable, additions))
	}
	plan.prepare = append(plan.prepare,
		alter(LeafTable, append(definitions, table.options)),
		fmt.Sprintf("UPDATE leaf_alloc SET fallback = '%s', had_fallback = %t, high_water = max_id - 1, update_time = update_time",
			fallback, fallback != sequence.FallbackNone))
	plan.close = []string{"ALTER TABLE id_alloc ADD CONSTRAINT " + closed + " CHECK (biz_tag IS NULL)"}

	// Leaf's columns, and those that a fork has added.
	shown := []string{"biz_tag", "max_id", "step", "description", "update_time"}
	for _, name := range existing {
		if !slices.ContainsFunc(table.columns, func(column item) bool { return column.name == name }) {
			shown = append(shown, sqlstore.Quote(name))
			plan.close = append(plan.close, "ALTER TABLE id_alloc ADD "+sqlstore.Quote(name)+" INT")
		}
	}
	plan.rename = []string{
		"CREATE OR REPLACE ALGORITHM = MERGE VIEW id_alloc_for_leaf AS SELECT " + strings.Join(shown, ", ") + " FROM id_alloc",
		"RENAME TABLE id_alloc TO id_alloc_unused, leaf_alloc TO id_alloc, id_alloc_for_leaf TO leaf_alloc",
	}
	plan.finish = finishing(table.checks)
	return plan, nil
}

// planFinish takes up a switch that stopped after the RENAME.
func (d Database) planFinish(ctx context.Context) (LeafSwitch, error) {
	missing, err := d.missingChecks(ctx)
	if err != nil || len(missing) == 0 {
		return LeafSwitch{}, err
	}
	return LeafSwitch{finish: finishing(missing)}, nil
}

// finishing drops the empty table first, since its constraints hold the names.
func finishing(checks []item) []string {
	additions := make([]string, len(checks))
	for i, check := range checks {
		additions[i] = "ADD " + check.sql
	}
	return []string{"DROP TABLE IF EXISTS id_alloc_unused", alter("id_alloc", additions)}
}

func alter(table string, clauses []string) string {
	return "ALTER TABLE " + table + "\n  " + strings.Join(clauses, ",\n  ")
}

// leafColumns returns the names of leaf_alloc's columns, if idalloc can live with them.
func (d Database) leafColumns(ctx context.Context, table allocTable) ([]string, error) {
	var columns []struct {
		Name     string `db:"name"`
		Key      string `db:"key_kind"`
		Required bool   `db:"required"`
	}
	err := d.db.SelectContext(ctx, &columns, `
		SELECT LOWER(column_name) AS name, column_key AS key_kind,
		  is_nullable = 'NO' AND column_default IS NULL AND extra = '' AS required
		FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'leaf_alloc' ORDER BY ordinal_position`)
	if err != nil {
		return nil, d.store.Explain(err)
	}
	var names, primary []string
	uniqueTags := false
	for _, column := range columns {
		names = append(names, column.Name)
		if column.Key == "PRI" {
			primary = append(primary, column.Name)
		}
		uniqueTags = uniqueTags || column.Name == "biz_tag" && column.Key == "UNI"
		if column.Required && !slices.ContainsFunc(table.columns, func(ours item) bool { return ours.name == column.Name }) {
			return nil, fmt.Errorf("leaf_alloc has a column %s with no default, so idalloc could add no row: give it a default", column.Name)
		}
	}
	if !uniqueTags && !slices.Equal(primary, []string{"biz_tag"}) {
		return nil, errors.New("biz_tag is not a key of leaf_alloc: run ALTER TABLE leaf_alloc ADD UNIQUE (biz_tag)")
	}
	return names, nil
}

func (d Database) requireDistinctTags(ctx context.Context, table allocTable) error {
	_, collation, _ := strings.Cut(table.columns[0].sql, "CHARACTER SET utf8mb4")
	collation, _, _ = strings.Cut(collation, "NOT NULL")
	var merging []string
	err := d.db.SelectContext(ctx, &merging, "SELECT GROUP_CONCAT(biz_tag SEPARATOR ' and ') FROM leaf_alloc "+
		"GROUP BY CONVERT(biz_tag USING utf8mb4) "+collation+" HAVING COUNT(*) > 1 LIMIT 1")
	if err == nil && len(merging) > 0 {
		return fmt.Errorf("the tags %s would be one name, since idalloc ignores letter case: rename one first", merging[0])
	}
	return d.store.Explain(err)
}

// SwitchFromLeaf migrates, and then runs the plan that is made while no other process migrates.
func (d Database) SwitchFromLeaf(ctx context.Context, makePlan func() (LeafSwitch, error)) error {
	return mysqlstore.WithMigrationLock(ctx, d.store, func() error {
		plan, err := makePlan()
		if err != nil {
			return err
		}
		if _, err := sqlstore.Migrate(ctx, d.db.DB, goose.DialectMySQL, "mysql"); err != nil {
			return d.store.Explain(err)
		}
		return d.onLiveTables(ctx, func(conn *sqlx.Conn) error {
			if err := execAll(ctx, conn, plan.prepare...); err != nil {
				return err
			}
			for _, statement := range plan.close {
				// A switch that stopped halfway has done this already.
				if err := execAll(ctx, conn, statement); err != nil && !hasNumber(err, errDuplicateColumn, errDuplicateCheck, errDuplicateCheckMariaDB) {
					return fmt.Errorf("cannot set the empty id_alloc aside: %w", err)
				}
			}
			return execAll(ctx, conn, slices.Concat(plan.rename, plan.finish)...)
		})
	})
}
