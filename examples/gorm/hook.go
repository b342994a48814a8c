package main

import (
	"context"
	"reflect"

	"gorm.io/gorm"

	"github.com/idalloc/idalloc/allocator"
)

// useSequences makes db take the keys of the given tables' new rows from the
// sequences of the same names. It opens them now, so that they can fall back.
func useSequences(ctx context.Context, db *gorm.DB, ids *allocator.Allocator, tables ...string) error {
	sequences := map[string]*allocator.Sequence{}
	for _, table := range tables {
		var err error
		if sequences[table], err = ids.Sequence(ctx, table); err != nil {
			return err
		}
	}
	// The models' own BeforeCreate methods come later, and so see the keys.
	return db.Callback().Create().Before("gorm:before_create").Register("idalloc:assign_keys", func(tx *gorm.DB) {
		if model := tx.Statement.Schema; tx.Error == nil && model != nil && sequences[model.Table] != nil {
			_ = tx.AddError(assignKeys(tx.Statement, sequences[model.Table])) // returns what it is given
		}
	})
}

// assignKeys gives a key to each of the statement's rows that has none.
func assignKeys(statement *gorm.Statement, sequence *allocator.Sequence) error {
	ctx, key := statement.Context, statement.Schema.PrioritizedPrimaryField
	var keyless []reflect.Value
	for _, row := range structsIn(statement.ReflectValue) {
		if _, zero := key.ValueOf(ctx, row); zero {
			keyless = append(keyless, row)
		}
	}
	ids := make([]int64, len(keyless))
	if err := sequence.Fill(ctx, ids); err != nil {
		return err
	}
	for i, row := range keyless {
		if err := key.Set(ctx, row, ids[i]); err != nil {
			return err
		}
	}
	return nil
}

// structsIn returns the one row or the batch that Create was given.
func structsIn(value reflect.Value) (rows []reflect.Value) {
	switch value = reflect.Indirect(value); {
	case value.Kind() == reflect.Struct && value.CanAddr():
		return []reflect.Value{value}
	case value.Kind() == reflect.Slice || value.Kind() == reflect.Array:
		for i := range value.Len() {
			rows = append(rows, structsIn(value.Index(i))...)
		}
	}
	return rows
}
