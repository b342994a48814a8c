package gormids

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gorm.io/gorm/schema"

	"github.com/idalloc/idalloc/allocator"
)

// openKeys adds to found the keys of model, and of all models that GORM saves along with it.
func openKeys(ctx context.Context, ids *allocator.Allocator, model *schema.Schema, found map[reflect.Type][]key) error {
	if _, seen := found[model.ModelType]; seen {
		return nil
	}
	found[model.ModelType] = nil
	for _, field := range model.Fields {
		if !isTagged(field) {
			continue
		}
		sequence, err := openSequence(ctx, ids, field, field)
		if err != nil {
			return err
		}
		found[model.ModelType] = append(found[model.ModelType], key{field.DBName, sequence})
	}
	for _, relation := range slices.Concat(model.Relationships.BelongsTo, childRelations(model)) {
		for _, reference := range relation.References {
			if target := reference.PrimaryKey; target != nil && isTagged(target) {
				if _, err := openSequence(ctx, ids, target, reference.ForeignKey); err != nil {
					return err
				}
			}
		}
		for _, other := range []*schema.Schema{relation.FieldSchema, relation.JoinTable} {
			if other == nil {
				continue
			}
			if err := openKeys(ctx, ids, other, found); err != nil {
				return err
			}
		}
	}
	return nil
}

// childRelations returns the associations that GORM stores under a model's key.
func childRelations(model *schema.Schema) []*schema.Relationship {
	return slices.Concat(model.Relationships.HasOne, model.Relationships.HasMany, model.Relationships.Many2Many)
}

// isTagged reports whether a field asks for IDs. A field that another one hides
// does not. Nor does a column of a many-to-many join table, to which GORM
// copies the tags of the key that it refers to. GORM names such a table's schema
// after the table, and every other after its type.
func isTagged(field *schema.Field) bool {
	_, tagged := field.Tag.Lookup(tagName)
	return tagged && field.Schema.FieldsByDBName[field.DBName] == field && field.Schema.Name == field.Schema.ModelType.Name()
}

// openSequence opens the sequence of a tagged field, and checks that its IDs
// fit in holder, which is that field or one that refers to it.
func openSequence(ctx context.Context, ids *allocator.Allocator, tagged, holder *schema.Field) (*allocator.Sequence, error) {
	switch {
	case !isInteger(tagged):
		return nil, fmt.Errorf("gormids: %s: its type is %s: use int64", nameOf(tagged), tagged.FieldType)
	case tagged.AutoIncrement:
		return nil, fmt.Errorf("gormids: %s: GORM takes it for AUTO_INCREMENT, so the database would hand out keys too: "+
			"add autoIncrement:false to its gorm tag", nameOf(tagged))
	case tagged.HasDefaultValue:
		// GORM writes that default into the struct, or a key that it works out from the driver's insert ID.
		return nil, fmt.Errorf("gormids: %s: it has a default, so GORM would set the key too, and could take another row's: "+
			"remove default from its gorm tag", nameOf(tagged))
	}
	sequence, err := ids.Sequence(ctx, cmp.Or(tagged.Tag.Get(tagName), tagged.Schema.Table))
	if err == nil && isInteger(holder) {
		// During an outage the bounds are unknown, and the program must still start. checkFit sees each ID.
		if tooNarrow := checkBounds(holder, sequence); tooNarrow != nil && ids.Stats().Database.Up {
			err = tooNarrow
		}
	}
	if err != nil {
		return nil, fmt.Errorf("gormids: %s: %w", nameOf(holder), err)
	}
	return sequence, nil
}

func checkBounds(field *schema.Field, sequence *allocator.Sequence) error {
	lowest, highest := sequence.Bounds()
	least, most := capacity(field)
	name := sequence.Name()
	switch {
	case highest > most:
		return fmt.Errorf("it holds no more than %d, and sequence %q can pass that, as in one failover: "+
			"make it an int64 on a BIGINT column, or bound the sequence with `idalloc alter %s --max-value %d`", most, name, name, most)
	case lowest < least:
		return fmt.Errorf("it holds no less than %d, and sequence %q can go down to %d: "+
			"make it an int64 on a BIGINT column, or bound the sequence with `idalloc alter %s --min-value %d`", least, name, lowest, name, least)
	}
	return nil
}

// capacity returns the lowest and the highest ID that an integer field holds,
// going by its Go type and by its size tag, from which GORM makes the column.
func capacity(field *schema.Field) (least, most int64) {
	bits := field.IndirectFieldType.Bits()
	if field.Size > 0 && field.Size <= 32 {
		bits = min(bits, (field.Size+7)/8*8)
	}
	if reflect.Zero(field.IndirectFieldType).CanUint() {
		return 0, math.MaxInt64 >> max(0, 63-bits)
	}
	return math.MinInt64 >> (64 - bits), math.MaxInt64 >> (64 - bits)
}

func isInteger(field *schema.Field) bool {
	zero := reflect.Zero(field.IndirectFieldType)
	return zero.CanInt() || zero.CanUint()
}

func nameOf(field *schema.Field) string {
	return cmp.Or(field.Schema.Name, field.Schema.Table) + "." + field.Name
}
