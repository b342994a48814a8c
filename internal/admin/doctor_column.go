package admin

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqladmin"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
	"github.com/idalloc/idalloc/snowflake"
)

// ExamineColumns holds each column against the named sequence or, without a
// name, against the sequence that is named after it. It changes nothing.
func ExamineColumns(ctx context.Context, db *sqlstore.Store, name string, columns []sqlstore.Column) ([]Finding, error) {
	records, err := db.Records(ctx)
	if _, broken := errors.AsType[*store.SetupError](err); broken {
		return nil, nil // Examine has reported it
	}
	if err == nil && name != "" {
		records = make([]sequence.Record, 1)
		records[0], err = db.Record(ctx, name)
	}
	d := &doctor{db: db}
	for _, column := range columns {
		if err == nil {
			err = d.checkColumn(ctx, column, records, name != "")
		}
	}
	return d.findings, err
}

// checkColumn holds a column against its sequence. If that is not known, it
// warns of what a sequence with the default fallback would run into.
func (d *doctor) checkColumn(ctx context.Context, column sqlstore.Column, records []sequence.Record, named bool) error {
	seq, known := sequenceOf(column, records)
	if named {
		seq, known = records[0].Row, true
	}
	if !known {
		d.add(Warning, "rows", fmt.Sprintf("no one sequence is named after %s, so it is held against a new one with the default fallback", column),
			fmt.Sprintf("name its sequence: `idalloc doctor NAME --table %s`", Shell(column.String())))
	}
	if mysql, ok := mysqladmin.Of(d.db); ok {
		described, err := mysql.Describe(ctx, column)
		if err != nil {
			return err
		}
		if err := d.checkTypes(ctx, mysql, described, seq); err != nil {
			return err
		}
		if err := d.checkAutoIncrement(ctx, mysql, described, seq, known); err != nil {
			return err
		}
	}
	return d.checkRows(ctx, column, seq, known)
}

// sequenceOf finds the one sequence that was adopted from a column or is named after it.
func sequenceOf(c sqlstore.Column, records []sequence.Record) (sequence.Row, bool) {
	names := []string{c.Table, c.Table + "." + c.Name, c.Table + "_" + c.Name, c.Table + "_seq", c.Table + "_" + c.Name + "_seq"}
	var matches []sequence.Row
	for _, r := range records {
		if strings.EqualFold(r.Description, adoptionMark+c.String()) || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, r.Name) }) {
			matches = append(matches, r.Row)
		}
	}
	if len(matches) != 1 {
		return sequence.NewRow("NAME"), false
	}
	return matches[0], true
}

// checkTypes follows foreign keys from column to column, and then looks at
// columns that only their names tie to it, such as order_id for orders.id.
func (d *doctor) checkTypes(ctx context.Context, mysql mysqladmin.Database, root mysqladmin.Column, r sequence.Row) error {
	queue := []sqlstore.Column{root.Column}
	for i := 0; i < len(queue); i++ {
		referrers, err := mysql.ForeignKeys(ctx, queue[i])
		if err != nil {
			return err
		}
		queue = appendNew(queue, referrers)
	}
	certain := len(queue)
	namesakes, err := mysql.Namesakes(ctx, root.Column, referringNames(root.Column))
	if err != nil {
		return err
	}
	for i, column := range appendNew(queue, namesakes) {
		described, err := mysql.Describe(ctx, column)
		if err != nil {
			return err
		}
		subject := fmt.Sprintf("%s is %s", described, described.Type)
		if i >= certain {
			subject += ", seems by its name to refer to " + root.String() + ","
		} else if i > 0 {
			subject += ", refers to " + root.String() + ","
		}
		d.checkType(described, subject, r, i < certain)
	}
	return nil
}

func appendNew(columns, more []sqlstore.Column) []sqlstore.Column {
	for _, column := range more {
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

func referringNames(c sqlstore.Column) []string {
	var names []string
	table := strings.ToLower(c.Table)
	stems := []string{table, strings.TrimSuffix(table, "s"), strings.TrimSuffix(table, "es")}
	if stem, found := strings.CutSuffix(table, "ies"); found {
		stems = append(stems, stem+"y")
	}
	for _, stem := range stems {
		names = append(names, stem+"_"+c.Name, stem+c.Name)
	}
	if !strings.EqualFold(c.Name, "id") {
		names = append(names, c.Name)
	}
	return names
}

func (d *doctor) checkType(column mysqladmin.Column, subject string, r sequence.Row, certain bool) {
	const check = "column type"
	fallback, _ := r.EffectiveFallback()
	capacity := column.Capacity()
	// After a failover the sequence goes on up to two gaps further.
	fenced := store.Fence{}.MoveRow(r, 1)
	switch {
	case capacity < largestID(fallback):
		d.add(dangerIf(certain), check, fmt.Sprintf("%s and cannot hold %s IDs", subject, fallback),
			fmt.Sprintf("make it BIGINT, or run `idalloc alter %s --fallback none --max-value %d`", Shell(r.Name), capacity))
	case r.IncrementBy < 0 && r.Rules().Min < 0 && strings.Contains(column.Type, "unsigned"):
		d.add(dangerIf(certain), check, fmt.Sprintf("%s and cannot hold the negative numbers of %q", subject, r.Name), "make it a signed BIGINT")
	case r.IncrementBy > 0 && r.Rules().Max > capacity && float64(fenced.MaxID) >= usedWarning*float64(capacity):
		d.add(dangerIf(certain && fenced.MaxID > capacity), check,
			fmt.Sprintf("%s and ends at %d; %q is at %d, and a failover can take it to %d", subject, capacity, r.Name, r.MaxID, fenced.MaxID),
			fmt.Sprintf("make it BIGINT, or run `idalloc alter %s --max-value %d`", Shell(r.Name), capacity))
	case capacity < largestID(sequence.FallbackSnowflake) && fallback == sequence.FallbackNone:
		d.add(Warning, check, subject+" and cannot hold snowflake IDs", "keep the fallback off, or make it BIGINT first")
	default:
		d.add(OK, check, subject+" and holds the sequence's IDs", "")
	}
}

func (d *doctor) checkAutoIncrement(ctx context.Context, mysql mysqladmin.Database, column mysqladmin.Column, r sequence.Row, known bool) error {
	const check = "AUTO_INCREMENT"
	if !column.AutoIncrement {
		d.add(OK, check, column.String()+" has none", "")
		return nil
	}
	counter, err := mysql.AutoIncrement(ctx, column.Column)
	if err != nil {
		return err
	}
	remove := "once all writers use the sequence, take AUTO_INCREMENT off the column"
	adopt := fmt.Sprintf("; until then use `idalloc adopt` with --table %s", Shell(column.String()))
	switch {
	case counter >= sequence.FallbackFloor && (r.SharesIDSpace() || r.MaxID < sequence.FallbackFloor):
		d.add(Danger, check, fmt.Sprintf("the counter of %s is at %d, among the fallback IDs, which a writer that gives no ID can now repeat", column, counter), remove)
	case r.IncrementBy < 0 && r.Rules().Max < 0, r.IncrementBy < 0 && r.MaxID < 0:
		d.add(OK, check, fmt.Sprintf("%s counts up, and %q down below zero", column, r.Name), "")
	case r.MaxValue.Valid && counter > r.MaxValue.Int64:
		d.add(OK, check, fmt.Sprintf("%s goes on at %d, above all numbers of %q", column, counter, r.Name), "")
	case r.FallsBack():
		d.add(dangerIf(known), check, fmt.Sprintf("%s has it: a writer that gives no ID takes one of the sequence's, and one fallback ID moves the counter for good", column), remove+adopt)
	default:
		d.add(Danger, check, fmt.Sprintf("%s has it: a writer that gives no ID takes one of the sequence's", column), remove+adopt)
	}
	return nil
}

func (d *doctor) checkRows(ctx context.Context, column sqlstore.Column, r sequence.Row, known bool) error {
	const check = "rows"
	fallbackID, newest, err := d.db.Extremes(ctx, column, sequence.FallbackFloor, math.MaxInt64)
	if errors.Is(err, sqlstore.ErrNotNumbers) {
		d.add(Warning, check, fmt.Sprintf("%v, so its rows are not checked", err), "compare its highest ID with `idalloc show` yourself")
		return nil
	} else if err != nil {
		return err
	}
	if fallbackID.Valid && ownCeiling(r) < math.MaxInt64 {
		detail := fmt.Sprintf("%s has values in the fallback ranges, from %d to %d", column, fallbackID.Int64, newest.Int64)
		if _, now, err := d.db.Workers(ctx); err != nil {
			return err
		} else if foreign, err := d.notYetMade(ctx, column, r, now); err != nil {
			return err
		} else if foreign.Valid {
			d.add(dangerIf(known && r.FallsBack()), check, fmt.Sprintf("%s; %d lies in the future, so another generator made it and the fallback can repeat it", detail, foreign.Int64),
				fmt.Sprintf("keep the fallback off, or choose the other one: `idalloc alter %s --fallback`", Shell(r.Name)))
		} else {
			d.add(Warning, check, detail, "if they are from outages, nothing; if another generator still makes them, keep the fallback off")
		}
	}
	if !known || r.Cycle || r.Validate() != nil {
		return nil
	}
	advance := fmt.Sprintf("run `idalloc advance %s --past %s --discard`", Shell(r.Name), Shell(column.String()))
	switch ahead, err := rowAhead(ctx, d.db, r, column); {
	case err != nil:
		return err
	case ahead.Valid && distance(ahead.Int64, r.MaxID)%distance(r.IncrementBy, 0) != 0:
		d.add(Warning, check, fmt.Sprintf("%s has %d, which is ahead of %q but off its increment", column, ahead.Int64, r.Name),
			"if another sequence fills in the other numbers, nothing; otherwise "+advance)
	case ahead.Valid:
		d.add(Danger, check, fmt.Sprintf("%s has %d, which %q has yet to hand out", column, ahead.Int64, r.Name), advance)
	default:
		d.add(OK, check, fmt.Sprintf("none in %s is ahead of %q", column, r.Name), "")
	}
	return nil
}

// notYetMade returns a value of the column that the sequence's fallback has yet
// to come to. Leases run ahead of the clock, so it looks beyond the farthest.
func (d *doctor) notYetMade(ctx context.Context, column sqlstore.Column, r sequence.Row, now time.Time) (sql.NullInt64, error) {
	layout, fallback := snowflake.Snowflake, sequence.FallbackSnowflake
	if r.Fallback == sequence.FallbackSnowflake53 {
		layout, fallback = snowflake.Snowflake53, r.Fallback
	}
	from, err := layout.Make(snowflake.Parts{Time: now.Add(farthestLease)})
	if err != nil {
		return sql.NullInt64{}, err
	}
	lowest, _, err := d.db.Extremes(ctx, column, from, largestID(fallback))
	return lowest, err
}

// rowAhead returns the furthest value in the column that lies in what the
// sequence has yet to reserve. The sequence is read again after the column, so
// that IDs which it hands out meanwhile do not count.
func rowAhead(ctx context.Context, db *sqlstore.Store, r sequence.Row, column sqlstore.Column) (sql.NullInt64, error) {
	rules := r.Rules()
	lowest, furthest, err := db.Extremes(ctx, column, rules.Min, min(rules.Max, ownCeiling(r)))
	if err != nil {
		return sql.NullInt64{}, err
	}
	if r.IncrementBy < 0 {
		furthest = lowest
	}
	now, err := db.Record(ctx, r.Name)
	furthest.Valid = furthest.Valid && !now.Passed(furthest.Int64)
	return furthest, err
}
