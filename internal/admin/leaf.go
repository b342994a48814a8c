package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqladmin"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A LeafReport is what [FromLeaf] did or would do. With no statements, the switch had been made before.
type LeafReport struct {
	Sequences  int      `json:"sequences"`
	Statements []string `json:"statements"`
}

// FromLeaf turns Leaf's table into id_alloc, and leaves a view for Leaf.
func FromLeaf(ctx context.Context, db *sqlstore.Store, fallback sequence.Fallback, dryRun bool) (LeafReport, error) {
	mysql, ok := mysqladmin.Of(db)
	if !ok {
		return LeafReport{}, errors.New("leaf_alloc is in MySQL: give Leaf's database with --dsn")
	}
	var report LeafReport
	makePlan := func() (mysqladmin.LeafSwitch, error) {
		count, err := checkLeaf(ctx, db, mysql, fallback)
		if err != nil {
			return mysqladmin.LeafSwitch{}, err
		}
		plan, err := mysql.PlanLeafSwitch(ctx, fallback)
		report = LeafReport{Sequences: count, Statements: append([]string{}, plan.Statements()...)}
		return plan, err
	}
	var err error
	if dryRun {
		_, err = makePlan()
	} else {
		err = mysql.SwitchFromLeaf(ctx, makePlan)
	}
	return report, err
}

// checkLeaf refuses what would stop the switch halfway, and counts Leaf's rows.
func checkLeaf(ctx context.Context, db *sqlstore.Store, mysql mysqladmin.Database, fallback sequence.Fallback) (int, error) {
	kind, err := mysql.Kind(ctx, mysqladmin.LeafTable)
	if err != nil {
		return 0, err
	}
	if kind == mysqladmin.Absent {
		return 0, fmt.Errorf("%s has no table leaf_alloc: point the DSN at Leaf's database", db.Address())
	}
	rows, err := mysql.LeafRows(ctx)
	if err != nil || kind == mysqladmin.View {
		return len(rows), err
	}
	for _, leaf := range rows {
		row := sequence.NewRow(leaf.Name)
		row.MaxID, row.Step, row.Fallback = leaf.MaxID, leaf.Step, fallback
		if err := row.Validate(); err != nil {
			return 0, fmt.Errorf("leaf_alloc: %w", err)
		}
	}
	ours, err := Existing(ctx, db)
	if err == nil && len(ours) > 0 {
		err = fmt.Errorf("leaf_alloc is to become id_alloc, which has sequences already, such as %q: "+
			"stop their users, note where they stand with `idalloc list`, drop them, and create them again afterwards", ours[0].Name)
	}
	return len(rows), err
}

// Existing returns all sequences, of which a MySQL database without the tables has none.
func Existing(ctx context.Context, db *sqlstore.Store) ([]sequence.Record, error) {
	records, err := db.Records(ctx)
	if mysqladmin.IsUnknownTable(err) {
		return nil, nil
	}
	return records, err
}
