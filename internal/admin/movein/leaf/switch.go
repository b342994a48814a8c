package leaf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/admin/tabledef"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// UsualTable is the usual name of Leaf's table, and after the switch of a view of id_alloc.
const UsualTable = "leaf_alloc"

// closed names the constraint that keeps rows out of the empty id_alloc which Leaf's table is about to replace.
const closed = "wait for idalloc migrate --from-leaf, or run it again"

// Options are the choices in a switch from Leaf.
type Options struct {
	Table string
	// Fallback is for the rows that the table has.
	Fallback sequence.Fallback
	// Security is for the view. If empty, it is [Invoker] wherever that locks no account out.
	Security Security
}

// A switchPlan turns Leaf's table into id_alloc. The counters are never copied:
// there is one table of them throughout, and a single RENAME changes its name.
// So a switch that stops anywhere has repeated no ID, and can be planned again.
type switchPlan struct {
	// Notes tell the admin what was decided along the way.
	Notes []string

	close []string // readies the empty id_alloc to be replaced
	rest  []string
}

// Statements returns what runSwitch runs, besides the migrations.
func (s switchPlan) Statements() []string { return slices.Concat(s.close, s.rest) }

// planSwitch changes nothing. It fails if the table cannot be converted.
func (d database) planSwitch(ctx context.Context, options Options) (switchPlan, error) {
	ours, err := tabledef.Migrated(ctx, d.Database)
	if err != nil {
		return switchPlan{}, err
	}
	if kind, err := d.Kind(ctx, options.Table); err != nil {
		return switchPlan{}, err
	} else if kind == mysqldb.View {
		return d.planFinish(ctx, ours, options)
	}
	leaf, err := d.readLeafTable(ctx, ours, options.Table)
	if err != nil {
		return switchPlan{}, err
	}
	if err := d.refuseObstacles(ctx, leaf); err != nil {
		return switchPlan{}, err
	}
	unrehearsed, err := d.rehearse(ctx, leaf, options.Fallback)
	if err != nil {
		return switchPlan{}, err
	}
	security, advice, err := d.chooseSecurity(ctx, options, Definer)
	if err != nil {
		return switchPlan{}, err
	}

	plan := switchPlan{Notes: slices.Concat(leaf.notes(), unrehearsed, advice)}
	plan.close = []string{"ALTER TABLE id_alloc ADD CONSTRAINT `" + closed + "` CHECK (biz_tag IS NULL)"}
	// The view is made beforehand, so the empty table needs each column that it shows.
	for _, name := range leaf.ownColumns() {
		plan.close = append(plan.close, "ALTER TABLE id_alloc ADD "+admindb.Quote(name)+" INT")
	}
	table := admindb.Quote(options.Table)
	plan.rest = slices.Concat(
		[]string{leaf.view("id_alloc_for_leaf", security)},
		leaf.conversion(table, options.Fallback),
		[]string{fmt.Sprintf("RENAME TABLE id_alloc TO id_alloc_unused, %s TO id_alloc, id_alloc_for_leaf TO %[1]s", table)},
		finishing(ours.Checks))
	return plan, nil
}

// planFinish takes up a switch that stopped after the RENAME, and mends the view.
func (d database) planFinish(ctx context.Context, ours tabledef.AllocTable, options Options) (switchPlan, error) {
	view, err := d.readLeafView(ctx, options.Table)
	if err != nil {
		return switchPlan{}, err
	}
	var plan switchPlan
	if missing, err := tabledef.MissingChecks(ctx, d.Database); err != nil {
		return plan, err
	} else if len(missing) > 0 {
		plan.rest = finishing(missing)
	}
	var security Security
	if security, plan.Notes, err = d.chooseSecurity(ctx, options, view.Security); err != nil || security == view.Security && view.works {
		return plan, err
	}
	converted, err := d.readLeafTable(ctx, ours, "id_alloc")
	plan.rest = append(plan.rest, converted.view(admindb.Quote(options.Table), security))
	return plan, err
}

// finishing drops the empty table first, since its constraints hold the names.
func finishing(checks []tabledef.Item) []string {
	additions := make([]string, len(checks))
	for i, check := range checks {
		additions[i] = "ADD " + check.SQL
	}
	return []string{"DROP TABLE IF EXISTS id_alloc_unused", alter("id_alloc", additions)}
}

func alter(table string, clauses []string) string {
	return "ALTER TABLE " + table + "\n  " + strings.Join(clauses, ",\n  ")
}

// runSwitch makes a plan while no other process migrates. Unless this is a
// dry run, it then migrates and runs the plan.
func (d database) runSwitch(ctx context.Context, dryRun bool, makePlan func() (switchPlan, error)) error {
	return mysqlstore.WithMigrationLock(ctx, d.Store.Store, func() error {
		plan, err := makePlan()
		if err != nil || dryRun {
			return err
		}
		if _, err := sqlstore.Migrate(ctx, d.DB.DB, goose.DialectMySQL, "mysql"); err != nil {
			return d.Store.Explain(err)
		}
		return d.OnLiveTables(ctx, func(conn *sqlx.Conn) error {
			for _, statement := range plan.close {
				// A switch that stopped halfway has done this already.
				if err := mysqldb.ExecAll(ctx, conn, statement); err != nil && !mysqlerr.Is(err, mysqlerr.DuplicateColumn, mysqlerr.DuplicateCheck, mysqlerr.DuplicateCheckMariaDB) {
					return fmt.Errorf("cannot set the empty id_alloc aside: %w", err)
				}
			}
			return mysqldb.ExecAll(ctx, conn, plan.rest...)
		})
	})
}
