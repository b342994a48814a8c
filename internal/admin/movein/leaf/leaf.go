// Package leaf turns the table of Meituan's Leaf into id_alloc, while Leaf keeps running behind a view.
package leaf

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A database is the one that has Leaf's table.
type database struct{ mysqldb.Database }

// A Mode says how far [MoveIn] goes.
type Mode int

const (
	// Switch makes the switch.
	Switch Mode = iota
	// DryRun checks all that the switch needs.
	DryRun
	// Print is a dry run for SQL that someone else will run, so this user's rights do not matter.
	Print
)

// A Report is what [MoveIn] did or would do. With no statements, the switch had been made before.
type Report struct {
	Sequences int `json:"sequences"`
	// Switched says that Leaf was behind its view already, so the statements only finish or mend.
	Switched   bool     `json:"switched"`
	Statements []string `json:"statements"`
	Notes      []string `json:"notes"`
	Tags       []Tag    `json:"tags"`
}

// A Tag is what one fence would do to a tag. Leaf has no fence, so its users do not expect the jump.
type Tag struct {
	Name  string `json:"biz_tag"`
	MaxID int64  `json:"max_id,string"`
	// After the fence, max_id lies between these two.
	Lowest  int64 `json:"after_fence_min,string"`
	Highest int64 `json:"after_fence_max,string"`
	// Outgrows is the widest type that holds the tag's IDs now and might not then, if there is one.
	Outgrows string `json:"outgrows,omitempty"`
}

func tagOf(row sequence.Row) Tag {
	var fence store.Fence
	tag := Tag{Name: row.Name, MaxID: row.MaxID, Lowest: fence.MoveRow(row, 0).MaxID, Highest: fence.MoveRow(row, 1).MaxID}
	switch {
	case row.MaxID <= math.MaxUint32 && tag.Highest > math.MaxUint32:
		tag.Outgrows = "INT UNSIGNED"
	case row.MaxID <= math.MaxInt32 && tag.Highest > math.MaxInt32:
		tag.Outgrows = "INT"
	}
	return tag
}

// MoveIn turns Leaf's table into id_alloc, and leaves a view for Leaf.
func MoveIn(ctx context.Context, db *admindb.DB, options Options, mode Mode) (Report, error) {
	mysql, ok := mysqldb.Of(db)
	if !ok {
		return Report{}, errors.New("leaf_alloc is in MySQL: give Leaf's database with --dsn")
	}
	d := database{mysql}
	var report Report
	err := d.runSwitch(ctx, mode != Switch, func() (plan switchPlan, err error) {
		rows, switched, err := d.rowsAfter(ctx, options)
		if err != nil {
			return plan, err
		}
		if plan, err = d.planSwitch(ctx, options); err != nil {
			return plan, err
		}
		report = Report{len(rows), switched, append([]string{}, plan.Statements()...), append([]string{}, plan.Notes...), make([]Tag, len(rows))}
		for i, row := range rows {
			report.Tags[i] = tagOf(row)
		}
		if mode == Print || len(report.Statements) == 0 {
			return plan, nil
		}
		return plan, d.checkRights(ctx)
	})
	return report, err
}

// rowsAfter returns the sequences that id_alloc has after the switch, and whether that has been made.
func (d database) rowsAfter(ctx context.Context, options Options) (rows []sequence.Row, switched bool, err error) {
	kind, err := d.Kind(ctx, options.Table)
	switch {
	case err != nil:
		return nil, false, err
	case kind == mysqldb.Absent:
		return nil, false, fmt.Errorf("%s has no table %s: point the DSN at Leaf's database, or name its table with --leaf-table", d.Store.Address(), options.Table)
	case options.Table == "id_alloc":
		return nil, false, errors.New("idalloc needs the name id_alloc for itself: run RENAME TABLE id_alloc TO leaf_alloc, point Leaf at that, and leave out --leaf-table")
	}
	ours, err := d.RowsBeforeMigrating(ctx)
	switch {
	case err != nil:
		return nil, false, err
	case kind == mysqldb.View:
		return ours, true, nil
	case len(ours) > 0:
		return nil, false, fmt.Errorf("%s is to become id_alloc, which has sequences already, such as %q: "+
			"stop their users, note where they stand with `idalloc list`, run `idalloc drop --forget` on each, and create them again afterwards", options.Table, strings.TrimPrefix(ours[0].Name, sequence.DroppedPrefix))
	}
	rows, err = d.rows(ctx, options)
	return rows, false, err
}
