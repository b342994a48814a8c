package movein

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqladmin"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A LeafMode says how far [FromLeaf] goes.
type LeafMode int

const (
	// LeafSwitch makes the switch.
	LeafSwitch LeafMode = iota
	// LeafDryRun checks all that the switch needs.
	LeafDryRun
	// LeafPrint is a dry run for SQL that someone else will run, so this user's rights do not matter.
	LeafPrint
)

// A LeafReport is what [FromLeaf] did or would do. With no statements, the switch had been made before.
type LeafReport struct {
	Sequences int `json:"sequences"`
	// Switched says that Leaf was behind its view already, so the statements only finish or mend.
	Switched   bool      `json:"switched"`
	Statements []string  `json:"statements"`
	Notes      []string  `json:"notes"`
	Tags       []LeafTag `json:"tags"`
}

// A LeafTag is what one fence would do to a tag. Leaf has no fence, so its users do not expect the jump.
type LeafTag struct {
	Name  string `json:"biz_tag"`
	MaxID int64  `json:"max_id,string"`
	// After the fence, max_id lies between these two.
	Lowest  int64 `json:"after_fence_min,string"`
	Highest int64 `json:"after_fence_max,string"`
	// Outgrows is the widest type that holds the tag's IDs now and might not then, if there is one.
	Outgrows string `json:"outgrows,omitempty"`
}

func leafTag(row sequence.Row) LeafTag {
	var fence store.Fence
	tag := LeafTag{Name: row.Name, MaxID: row.MaxID, Lowest: fence.MoveRow(row, 0).MaxID, Highest: fence.MoveRow(row, 1).MaxID}
	switch {
	case row.MaxID <= math.MaxUint32 && tag.Highest > math.MaxUint32:
		tag.Outgrows = "INT UNSIGNED"
	case row.MaxID <= math.MaxInt32 && tag.Highest > math.MaxInt32:
		tag.Outgrows = "INT"
	}
	return tag
}

// FromLeaf turns Leaf's table into id_alloc, and leaves a view for Leaf.
func FromLeaf(ctx context.Context, db *sqlstore.Store, options mysqladmin.LeafOptions, mode LeafMode) (LeafReport, error) {
	mysql, ok := mysqladmin.Of(db)
	if !ok {
		return LeafReport{}, errors.New("leaf_alloc is in MySQL: give Leaf's database with --dsn")
	}
	var report LeafReport
	err := mysql.SwitchFromLeaf(ctx, mode != LeafSwitch, func() (plan mysqladmin.LeafSwitch, err error) {
		rows, switched, err := leafRows(ctx, db, mysql, options)
		if err != nil {
			return plan, err
		}
		if plan, err = mysql.PlanLeafSwitch(ctx, options); err != nil {
			return plan, err
		}
		report = LeafReport{len(rows), switched, append([]string{}, plan.Statements()...), append([]string{}, plan.Notes...), make([]LeafTag, len(rows))}
		for i, row := range rows {
			report.Tags[i] = leafTag(row)
		}
		if mode == LeafPrint || len(report.Statements) == 0 {
			return plan, nil
		}
		return plan, mysql.CheckLeafRights(ctx)
	})
	return report, err
}

// leafRows returns the sequences that id_alloc has after the switch, and whether that has been made.
func leafRows(ctx context.Context, db *sqlstore.Store, mysql mysqladmin.Database, options mysqladmin.LeafOptions) (rows []sequence.Row, switched bool, err error) {
	kind, err := mysql.Kind(ctx, options.Table)
	switch {
	case err != nil:
		return nil, false, err
	case kind == mysqladmin.Absent:
		return nil, false, fmt.Errorf("%s has no table %s: point the DSN at Leaf's database, or name its table with --leaf-table", db.Address(), options.Table)
	case options.Table == "id_alloc":
		return nil, false, errors.New("idalloc needs the name id_alloc for itself: run RENAME TABLE id_alloc TO leaf_alloc, point Leaf at that, and leave out --leaf-table")
	}
	ours, err := Existing(ctx, db)
	switch {
	case err != nil:
		return nil, false, err
	case kind == mysqladmin.View:
		for _, record := range ours {
			rows = append(rows, record.Row)
		}
		return rows, true, nil
	case len(ours) > 0:
		return nil, false, fmt.Errorf("%s is to become id_alloc, which has sequences already, such as %q: "+
			"stop their users, note where they stand with `idalloc list`, drop them, and create them again afterwards", options.Table, ours[0].Name)
	}
	rows, err = mysql.LeafRows(ctx, options)
	return rows, false, err
}

// Existing returns all sequences, of which a MySQL database without the tables has none.
func Existing(ctx context.Context, db *sqlstore.Store) ([]sequence.Record, error) {
	records, err := db.Records(ctx)
	if mysqladmin.IsUnknownTable(err) {
		return nil, nil
	}
	return records, err
}
