package gormids

import (
	"context"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
	"gorm.io/gorm/schema"
)

// previewsSetting is the name under which a statement carries its [previews] to the INSERT.
const previewsSetting = "idalloc:previews"

// previews are the keys that BeforeCreate methods have seen, by column and then
// by row. A row that had a key of its own has 0.
type previews map[string][]int64

// runHooks calls each row's BeforeSave and BeforeCreate methods, as GORM does.
// A new row has its key only while BeforeCreate runs. BeforeSave tells a new
// row by its zero key, and a Create that fails must leave no key behind.
func runHooks(tx *gorm.DB, keys []key, original callback) error {
	statement, seen := tx.Statement, previews{}
	tx.InstanceSet(previewsSetting, seen)
	if !statement.Schema.BeforeCreate || statement.SkipHooks || hasOwnHooks(statement.ReflectValue) {
		original(tx)
		return nil
	}
	rows := rowsOf(statement)
	if slices.ContainsFunc(rows, func(row reflect.Value) bool { return row.Kind() != reflect.Struct || !row.CanAddr() }) {
		original(tx)
		return nil
	}
	for _, key := range keys {
		seen[key.column] = make([]int64, len(rows))
		field := statement.Schema.FieldsByDBName[key.column]
		lacksIt := func(row reflect.Value) bool { return lacksKey(statement.Context, row, field) }
		if err := drawFor(statement.Context, key, field, rows, seen[key.column], lacksIt); err != nil {
			return err
		}
	}

	session := tx.Session(&gorm.Session{NewDB: true})
	for i, row := range rows {
		statement.CurDestIndex = i // tells SetColumn which row a hook means
		model := row.Addr().Interface()
		if hook, ok := model.(callbacks.BeforeSaveInterface); ok {
			_ = tx.AddError(hook.BeforeSave(session))
		}
		if hook, ok := model.(callbacks.BeforeCreateInterface); ok {
			seen.during(statement, row, i, func() { _ = tx.AddError(hook.BeforeCreate(session)) })
		}
	}
	return nil
}

// hasOwnHooks reports whether batch is of a slice type with hooks, which GORM calls in place of the rows'.
func hasOwnHooks(batch reflect.Value) bool {
	switch batch.Interface().(type) {
	case callbacks.BeforeSaveInterface, callbacks.BeforeCreateInterface:
		return batch.Kind() != reflect.Struct
	}
	return false
}

// during runs hook while the row at index i holds its new keys.
func (p previews) during(statement *gorm.Statement, row reflect.Value, i int, hook func()) {
	for column, ids := range p {
		if field := statement.Schema.FieldsByDBName[column]; ids[i] != 0 && lacksKey(statement.Context, row, field) {
			defer lend(statement.Context, row, field, ids[i])()
		}
	}
	hook()
}

// lend sets a row's key, and returns the function that takes it back. A key that has been changed by then stays.
func lend(ctx context.Context, row reflect.Value, field *schema.Field, id int64) (takeBack func()) {
	target := field.ReflectValueOf(ctx, row)
	before, lent := reflect.ValueOf(target.Interface()), reflect.ValueOf(id).Convert(field.IndirectFieldType)
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(field.IndirectFieldType))
	}
	reflect.Indirect(target).Set(lent)
	return func() {
		if reflect.Indirect(target).Equal(lent) {
			target.Set(before)
		}
	}
}
