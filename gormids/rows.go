package gormids

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

// mapRow is a row as GORM takes it in place of a struct.
type mapRow = map[string]any

// rowsOf returns the structs or maps that a Create was given, in the order of
// its VALUES. GORM itself refuses an element that is neither.
func rowsOf(statement *gorm.Statement) []reflect.Value {
	value := statement.ReflectValue
	if value.Kind() != reflect.Slice && value.Kind() != reflect.Array {
		return []reflect.Value{value}
	}
	rows := make([]reflect.Value, value.Len())
	for i := range rows {
		rows[i] = reflect.Indirect(value.Index(i))
	}
	return rows
}

// lacksKey reports whether the field is missing, nil or 0 in a row.
func lacksKey(ctx context.Context, row reflect.Value, field *schema.Field) bool {
	switch row.Kind() {
	case reflect.Struct:
		value, _ := field.ValueOf(ctx, row)
		return isZero(value)
	case reflect.Map:
		values, _ := row.Interface().(mapRow)
		return isZero(values[field.DBName]) && isZero(values[field.Name])
	}
	return false
}

func isZero(value any) bool {
	direct := reflect.Indirect(reflect.ValueOf(value))
	return !direct.IsValid() || direct.IsZero()
}

func setKey(ctx context.Context, row reflect.Value, field *schema.Field, id int64) error {
	if row.Kind() == reflect.Struct {
		return field.Set(ctx, row, id)
	}
	if values, _ := row.Interface().(mapRow); values != nil {
		delete(values, field.Name)
		values[field.DBName] = id
	}
	return nil
}

// drawFor sets ids[i] to a new key for each rows[i] that needs one and has none
// there yet. No key is 0, which GORM and MySQL take for a missing one.
func drawFor(ctx context.Context, key key, field *schema.Field, rows []reflect.Value, ids []int64, needsOne func(reflect.Value) bool) error {
	var places []int
	for i, row := range rows {
		if !needsOne(row) {
			ids[i] = 0
		} else if ids[i] == 0 {
			places = append(places, i)
		}
	}
	drawn := make([]int64, len(places))
	err := key.sequence.Fill(ctx, drawn)
	for i := 0; i < len(drawn) && err == nil; i++ {
		if drawn[i] == 0 {
			drawn[i], err = key.sequence.Next(ctx)
		}
		ids[places[i]], err = drawn[i], cmp.Or(err, checkFit(field, drawn[i]))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", nameOf(field), err)
	}
	return nil
}

// checkFit catches a sequence that was altered after Register. GORM would cut
// off the ID's high bits, and so store some other row's key.
func checkFit(field *schema.Field, id int64) error {
	if least, most := capacity(field); id < least || id > most {
		return fmt.Errorf("ID %d does not fit in %s: make it an int64 on a BIGINT column", id, field.FieldType)
	}
	return nil
}
