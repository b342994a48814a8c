// Package gormids fills the keys of GORM's models from sequences.
//
//	type Order struct {
//		ID int64 `gorm:"primaryKey;autoIncrement:false" idalloc:"orders"`
//	}
//
//	err := gormids.Register(ctx, db, ids, &Order{})
//	...
//	err = db.Create(&orders).Error // one Fill for the whole batch
//
// The tag names the sequence. An empty tag stands for the model's table name,
// which suits a struct that many models embed. A key that is already set stays.
package gormids

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/idalloc/idalloc/allocator"
)

const (
	tagName    = "idalloc"
	pluginName = "idalloc"
)

// A key is a tagged field with its sequence.
type key struct {
	// column finds the field again. GORM parses a model anew for each table that it is used with.
	column   string
	sequence *allocator.Sequence
}

// A plugin holds the models that are registered with one gorm.DB.
type plugin struct {
	mu   sync.RWMutex
	keys map[reflect.Type][]key
}

// Register makes db fill the tagged fields of the given models, and of the
// models that their associations lead to. It opens the sequences now, so that
// they can fall back in an outage. After an error, none of the models is registered.
//
// Make the first call before db is in use. Later calls may add models at any time.
func Register(ctx context.Context, db *gorm.DB, ids *allocator.Allocator, models ...any) error {
	if len(models) == 0 {
		return errors.New("gormids: no model was given: pass each one, as in Register(ctx, db, ids, &Order{})")
	}
	found := map[reflect.Type][]key{}
	for _, model := range models {
		statement := gorm.Statement{DB: db}
		if err := statement.Parse(model); err != nil {
			return fmt.Errorf("gormids: cannot read model %T: %w", model, err)
		}
		reached := map[reflect.Type][]key{}
		if err := openKeys(ctx, ids, statement.Schema, reached); err != nil {
			return err
		}
		tagged := false
		for modelType, keys := range reached {
			found[modelType], tagged = keys, tagged || len(keys) > 0
		}
		if !tagged {
			return fmt.Errorf("gormids: model %s has no tagged field: add `%s:%q` to its key", statement.Schema.Name, tagName, statement.Schema.Table)
		}
	}

	p, installed := db.Plugins[pluginName].(*plugin)
	if !installed {
		p = &plugin{keys: map[reflect.Type][]key{}}
		if err := db.Use(p); err != nil {
			return fmt.Errorf("gormids: %w", err)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.Copy(p.keys, found)
	return nil
}

// openKeys adds the keys of model and of its associations to found.
func openKeys(ctx context.Context, ids *allocator.Allocator, model *schema.Schema, found map[reflect.Type][]key) error {
	if _, seen := found[model.ModelType]; seen {
		return nil
	}
	found[model.ModelType] = nil
	for _, field := range model.Fields {
		if !isTagged(field) {
			continue
		}
		sequence, err := openSequence(ctx, ids, field)
		if err != nil {
			return fmt.Errorf("gormids: %s.%s: %w", model.Name, field.Name, err)
		}
		found[model.ModelType] = append(found[model.ModelType], key{field.DBName, sequence})
	}
	// GORM adds to this map whenever it first meets a model that refers to this one.
	model.Relationships.Mux.RLock()
	relations := maps.Clone(model.Relationships.Relations)
	model.Relationships.Mux.RUnlock()
	for _, relation := range relations {
		if err := openKeys(ctx, ids, relation.FieldSchema, found); err != nil {
			return err
		}
	}
	return nil
}

// isTagged reports whether a field asks for IDs. A field that another one hides
// does not. Nor does a column of a many-to-many join table, to which GORM
// copies the tags of the key that it refers to.
func isTagged(field *schema.Field) bool {
	_, tagged := field.Tag.Lookup(tagName)
	return tagged && field.Schema.FieldsByDBName[field.DBName] == field && field.Schema.ModelType.Name() != ""
}

func openSequence(ctx context.Context, ids *allocator.Allocator, field *schema.Field) (*allocator.Sequence, error) {
	switch zero := reflect.Zero(field.IndirectFieldType); {
	case !zero.CanInt() && !zero.CanUint():
		return nil, fmt.Errorf("its type is %s: use int64", field.FieldType)
	case field.AutoIncrement:
		return nil, errors.New("GORM takes it for AUTO_INCREMENT, so the database would hand out keys too: add autoIncrement:false to its gorm tag")
	}
	return ids.Sequence(ctx, cmp.Or(field.Tag.Get(tagName), field.Schema.Table))
}

// Name implements [gorm.Plugin].
func (p *plugin) Name() string { return pluginName }

// Initialize implements [gorm.Plugin]. The models' own BeforeCreate methods come
// later, and so see the keys.
func (p *plugin) Initialize(db *gorm.DB) error {
	return db.Callback().Create().Before("gorm:before_create").Register("idalloc:fill_keys", func(tx *gorm.DB) {
		if tx.Error == nil && tx.Statement.Schema != nil {
			_ = tx.AddError(p.fillKeys(tx.Statement)) // returns what it is given
		}
	})
}

func (p *plugin) fillKeys(statement *gorm.Statement) error {
	model := statement.Schema
	p.mu.RLock()
	keys, registered := p.keys[model.ModelType]
	p.mu.RUnlock()
	if !registered && slices.ContainsFunc(model.Fields, isTagged) {
		// Opening its sequence here would work until the day that its first row came during an outage.
		return fmt.Errorf("gormids: model %s has an %s tag, but is not registered: pass it to Register", model.Name, tagName)
	}
	for _, key := range keys {
		field := model.FieldsByDBName[key.column]
		if err := fill(statement, field, key.sequence); err != nil {
			return fmt.Errorf("gormids: %s.%s: %w", model.Name, field.Name, err)
		}
	}
	return nil
}
