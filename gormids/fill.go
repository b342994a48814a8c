package gormids

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/idalloc/idalloc/allocator"
)

// mapRow is a row as GORM takes it in place of a struct.
type mapRow = map[string]any

// fill gives the field an ID in each of the statement's rows where it has none.
func fill(statement *gorm.Statement, field *schema.Field, sequence *allocator.Sequence) error {
	columns, restricted := statement.SelectAndOmitColumns(true, false)
	if selected, named := columns[field.DBName]; named && !selected {
		return nil
	} else if restricted && !named {
		// With AUTO_INCREMENT, Select("Name").Create gives the row a key as well.
		statement.Selects = append(slices.Clip(statement.Selects), field.DBName)
	}

	ctx := statement.Context
	rows := keyless(ctx, nil, field, statement.ReflectValue)
	ids := make([]int64, len(rows))
	if err := sequence.Fill(ctx, ids); err != nil {
		return err
	}
	for i, row := range rows {
		if err := set(ctx, row, field, ids[i]); err != nil {
			return err
		}
	}
	return nil
}

// keyless appends the rows in value whose field is missing or zero. value is
// one row or a batch.
func keyless(ctx context.Context, rows []reflect.Value, field *schema.Field, value reflect.Value) []reflect.Value {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice, reflect.Array:
		for i := range value.Len() {
			rows = keyless(ctx, rows, field, value.Index(i))
		}
	case reflect.Struct:
		if _, zero := field.ValueOf(ctx, value); zero {
			rows = append(rows, value)
		}
	case reflect.Map:
		if row, _ := value.Interface().(mapRow); row != nil && isZero(row[field.DBName]) && isZero(row[field.Name]) {
			rows = append(rows, value)
		}
	}
	return rows
}

func isZero(value any) bool { return value == nil || reflect.ValueOf(value).IsZero() }

func set(ctx context.Context, row reflect.Value, field *schema.Field, id int64) error {
	// GORM would cut off the high bits, and so store some other row's key.
	zero := reflect.Zero(field.IndirectFieldType)
	if zero.CanInt() && zero.OverflowInt(id) || zero.CanUint() && (id < 0 || zero.OverflowUint(uint64(id))) {
		return fmt.Errorf("ID %d does not fit in %s: use int64", id, field.FieldType)
	}
	if row.Kind() == reflect.Map {
		values := row.Interface().(mapRow)
		delete(values, field.Name)
		values[field.DBName] = id
		return nil
	}
	if !row.CanAddr() {
		return fmt.Errorf("%w: pass Create a pointer", gorm.ErrInvalidValue)
	}
	return field.Set(ctx, row, id)
}
