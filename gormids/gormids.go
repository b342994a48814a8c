// Package gormids gives GORM's models their keys from sequences, as
// AUTO_INCREMENT would.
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
//
// A new key goes into the INSERT, and into the struct only once its row is
// stored. If an upsert meets a row that exists, the struct gets that row's key.
package gormids

import (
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

// Register makes db fill the tagged fields of the given models, of the models
// that their associations lead to, and of the join models that SetupJoinTable
// has set. It opens the sequences now, so that they can fall back in an outage.
// It refuses a key, or a field that refers to one, which its sequence can
// outgrow. After an error, none of the models is registered.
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

// Name implements [gorm.Plugin].
func (p *plugin) Name() string { return pluginName }

// Initialize implements [gorm.Plugin].
func (p *plugin) Initialize(db *gorm.DB) error {
	wrapClause(db, valuesClause, (*insert).withKeys)
	wrapClause(db, conflictClause, (*insert).withReport)
	return errors.Join(p.wrapCallback(db, "gorm:before_create", runHooks), p.wrapCallback(db, "gorm:create", runInsert))
}

// A callback is one of GORM's steps in a Create.
type callback = func(*gorm.DB)

// wrapCallback has wrapper stand in for one of GORM's callbacks, for models with keys.
func (p *plugin) wrapCallback(db *gorm.DB, name string, wrapper func(*gorm.DB, []key, callback) error) error {
	original := db.Callback().Create().Get(name)
	if original == nil {
		return fmt.Errorf("the callback %s has been removed: register the models on a gorm.DB that has it", name)
	}
	return db.Callback().Create().Replace(name, func(tx *gorm.DB) {
		model := tx.Statement.Schema
		if tx.Error != nil || model == nil {
			original(tx)
			return
		}
		keys, err := p.keysOf(model)
		if len(keys) > 0 {
			err = wrapper(tx, keys, original)
		} else if err == nil {
			original(tx)
		}
		if err != nil {
			_ = tx.AddError(fmt.Errorf("gormids: %w", err)) // returns what it is given
		}
	})
}

func (p *plugin) keysOf(model *schema.Schema) ([]key, error) {
	p.mu.RLock()
	keys, registered := p.keys[model.ModelType]
	p.mu.RUnlock()
	if !registered && slices.ContainsFunc(model.Fields, isTagged) {
		// Opening its sequence here would work until the day that its first row came during an outage.
		return nil, fmt.Errorf("model %s has an %s tag, but is not registered: pass it to Register", model.Name, tagName)
	}
	return keys, nil
}
