package gormids

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

const (
	valuesClause   = "VALUES"
	conflictClause = "ON CONFLICT"
	// insertSetting is the name under which a statement carries its [insert] while GORM writes the SQL.
	insertSetting = "idalloc:insert"
)

// An insert is one INSERT statement in which some row needs a key.
type insert struct {
	tx      *gorm.DB
	rows    []reflect.Value
	columns []*keyColumn
	// written says that the keys are in the SQL. GORM writes none if it is given some.
	written bool
}

// A keyColumn is a tagged field's part in an [insert].
type keyColumn struct {
	field    *schema.Field
	sequence string
	// omitted says that Select or Omit leaves the field out, so that every row gets a new key.
	omitted bool
	// ids has an element for each row: the key that it is to get, or 0.
	ids []int64
	// variables are the user variables in which the server reports the rows that an upsert meets, if it can.
	variables []string
}

// runInsert runs GORM's INSERT with new keys in its VALUES, and then gives each
// row the key under which it is stored. After a failure the rows have no key:
// Save would take one for a sign of a stored row, and could overwrite another.
func runInsert(tx *gorm.DB, keys []key, original callback) error {
	in, err := newInsert(tx, keys)
	if err != nil {
		return err
	}
	if len(in.columns) == 0 {
		original(tx)
		return nil
	}
	tx.InstanceSet(insertSetting, in)
	defer tx.InstanceSet(insertSetting, nil)
	if tx.DryRun || !in.isUpsert() && !in.ignoresErrors() {
		original(tx)
	} else {
		err = atomically(tx, func() error { return in.runAndFindKeys(original) })
	}
	if err != nil || tx.Error != nil || tx.DryRun || !in.written {
		return err
	}
	return in.setKeys()
}

func newInsert(tx *gorm.DB, keys []key) (*insert, error) {
	statement := tx.Statement
	in := &insert{tx: tx, rows: rowsOf(statement)}
	setting, _ := tx.InstanceGet(previewsSetting)
	seen, _ := setting.(previews)
	selection, restricted := statement.SelectAndOmitColumns(true, false)
	for _, key := range keys {
		selected, named := selection[key.column]
		column := &keyColumn{
			field: statement.Schema.FieldsByDBName[key.column], sequence: key.sequence.Name(),
			omitted: !selected && (named || restricted), ids: make([]int64, len(in.rows)),
		}
		copy(column.ids, seen[key.column])
		needsKey := func(row reflect.Value) bool { return column.omitted || lacksKey(statement.Context, row, column.field) }
		if err := drawFor(statement.Context, key, column.field, in.rows, column.ids, needsKey); err != nil {
			return nil, err
		}
		for i, row := range in.rows {
			if column.ids[i] != 0 && row.Kind() == reflect.Struct && !row.CanAddr() {
				return nil, fmt.Errorf("%w: pass Create a pointer", gorm.ErrInvalidValue)
			}
		}
		if len(column.newKeys()) > 0 {
			in.columns = append(in.columns, column)
		}
	}
	return in, nil
}

func (c *keyColumn) newKeys() []int64 {
	return slices.DeleteFunc(slices.Clone(c.ids), func(id int64) bool { return id == 0 })
}

// wrapClause has edit change a clause of each [insert], as GORM is about to write it.
func wrapClause[E clause.Expression](db *gorm.DB, name string, edit func(*insert, E) E) {
	build := db.ClauseBuilders[name]
	if build == nil {
		build = clause.Clause.Build
	}
	db.ClauseBuilders[name] = func(c clause.Clause, builder clause.Builder) {
		if statement, ok := builder.(*gorm.Statement); ok && statement.Error == nil {
			setting, _ := statement.InstanceGet(insertSetting)
			in, _ := setting.(*insert)
			if expression, ok := c.Expression.(E); ok && in != nil {
				c.Expression = edit(in, expression)
			}
		}
		build(c, builder)
	}
}

// withKeys puts the new keys into the values that GORM has taken from the rows.
func (in *insert) withKeys(values clause.Values) clause.Values {
	if len(values.Values) == 0 { // as for an empty map
		values.Values = make([][]any, len(in.rows))
	}
	for _, column := range in.columns {
		name := column.field.DBName
		at := slices.IndexFunc(values.Columns, func(c clause.Column) bool { return c.Name == name })
		if at < 0 {
			at, values.Columns = len(values.Columns), append(values.Columns, clause.Column{Name: name})
		}
		for i, id := range column.ids {
			if at == len(values.Values[i]) {
				values.Values[i] = append(values.Values[i], nil)
			}
			if id != 0 {
				values.Values[i][at] = id
			}
		}
	}
	in.written = true
	return values
}

func (in *insert) setKeys() error {
	ctx := in.tx.Statement.Context
	for _, column := range in.columns {
		for i, row := range in.rows {
			// A row has a key by now if it stands in the batch twice, or if RETURNING has filled it.
			if id := column.ids[i]; id != 0 && (column.omitted || lacksKey(ctx, row, column.field)) {
				if err := setKey(ctx, row, column.field, id); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// atomically runs work in a transaction, which it begins if SkipDefaultTransaction
// has left the statement without one. A connection that the program holds is
// left alone: BEGIN would commit what the program has begun on it in SQL.
func atomically(tx *gorm.DB, work func() error) error {
	pool := tx.Statement.ConnPool
	if _, held := pool.(*sql.Conn); held {
		return work()
	}
	own := tx.Begin()
	if errors.Is(own.Error, gorm.ErrInvalidTransaction) {
		return work()
	} else if own.Error != nil {
		return own.Error
	}
	tx.Statement.ConnPool = own.Statement.ConnPool
	defer func() {
		tx.Statement.ConnPool = pool
		own.Rollback() // does nothing after Commit
	}()
	if err := work(); err != nil || tx.Error != nil {
		return err
	}
	return own.Commit().Error
}
