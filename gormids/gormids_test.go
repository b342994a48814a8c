package gormids_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/allocatortest"
	"github.com/idalloc/idalloc/gormids"
)

type item struct {
	ID      int64 `gorm:"primaryKey;autoIncrement:false" idalloc:"items"`
	OrderID uint64
	Name    string
}

type Base struct {
	ID uint64 `gorm:"primaryKey;autoIncrement:false" idalloc:""`
}

type label struct{ Base }

type order struct {
	Base
	Items  []item
	Labels []label `gorm:"many2many:order_labels"`
	seen   uint64
}

func (o *order) BeforeCreate(*gorm.DB) error { o.seen = o.ID; return nil }

type untagged struct{ ID int64 }

// A recorder stands in for the database. It takes every statement, and keeps the arguments of each INSERT.
type recorder struct {
	gorm.ConnPool
	inserts [][]any
}

func (r *recorder) ExecContext(_ context.Context, _ string, args ...any) (sql.Result, error) {
	r.inserts = append(r.inserts, args)
	return driver.RowsAffected(1), nil
}

func open(t *testing.T, ids *allocatortest.Allocator, models ...any) (*gorm.DB, *recorder) {
	pool := &recorder{}
	db, err := gorm.Open(mysql.New(mysql.Config{Conn: pool, SkipInitializeWithVersion: true}), &gorm.Config{Logger: logger.Discard})
	require.NoError(t, err)
	for _, model := range models {
		require.NoError(t, gormids.Register(t.Context(), db, ids.Allocator, model))
	}
	return db, pool
}

func TestKeysFollowTheSequence(t *testing.T) {
	db, pool := open(t, allocatortest.New(t, "items", "orders", "labels"), &order{})

	pointers := []*item{{}, {ID: 77}, {}}
	require.NoError(t, db.Create(pointers).Error)
	assert.Equal(t, []*item{{ID: 1}, {ID: 77}, {ID: 2}}, pointers, "a key that is set stays")

	var sharded order
	require.NoError(t, db.Table("orders_7").Create(&sharded).Error)
	assert.Equal(t, order{Base: Base{1}, seen: 1}, sharded, "a model's shards share its sequence, and BeforeCreate sees the key")

	var other untagged
	require.Error(t, db.Create(&other).Error, "GORM asks the recorder for an AUTO_INCREMENT key")
	assert.Zero(t, other.ID)
	assert.Equal(t, [][]any{{int64(1), uint64(0), "", int64(77), uint64(0), "", int64(2), uint64(0), ""}, {int64(1)}, {}}, pool.inserts)
	assert.ErrorIs(t, db.Create(item{}).Error, gorm.ErrInvalidValue)
}

type orders []order

func (o orders) BeforeCreate(*gorm.DB) error { o[0].seen = 99; return nil }

func TestTheHookOfASliceTypeRunsInPlaceOfItsRows(t *testing.T) {
	db, _ := open(t, allocatortest.New(t, "items", "orders", "labels"), &order{})
	batch := make(orders, 2)
	require.NoError(t, db.Create(&batch).Error)
	assert.Equal(t, orders{{Base: Base{1}, seen: 99}, {Base: Base{2}}}, batch)
}

func TestKeysFallBack(t *testing.T) {
	ids := allocatortest.New(t, "orders", "items", "labels")
	db, _ := open(t, ids, &order{})
	ids.Outage()
	var during item
	require.NoError(t, db.Create(&during).Error)
	assert.GreaterOrEqual(t, during.ID, int64(1)<<52)
}

func TestZeroIsNoKey(t *testing.T) {
	ids := allocatortest.New(t)
	ids.Create("items", allocatortest.Definition{Start: -1, Fallback: "none"})
	db, _ := open(t, ids, &item{})
	items := make([]item, 2)
	require.NoError(t, db.Create(items).Error)
	assert.Equal(t, []item{{ID: -1}, {ID: 1}}, items)
}

func TestNoKeyMeansNoInsert(t *testing.T) {
	type small struct {
		ID *int32 `gorm:"primaryKey;autoIncrement:false" idalloc:"small"`
	}
	ids := allocatortest.New(t)
	ids.Create("items", allocatortest.Definition{MaxValue: 2})
	ids.Create("small", allocatortest.Definition{})
	_, err := ids.Sequence(t.Context(), "small")
	require.NoError(t, err)
	db, pool := open(t, ids, &item{})
	assert.ErrorIs(t, db.Create(make([]item, 3)).Error, allocator.ErrExhausted)
	assert.ErrorContains(t, db.Create(&label{}).Error, "not registered")

	ids.Outage()
	require.NoError(t, gormids.Register(t.Context(), db, ids.Allocator, &small{}))
	assert.ErrorContains(t, db.Create(&small{}).Error, "does not fit in *int32")
	assert.Empty(t, pool.inserts)
}

func TestRegisterRefusesWithTheReason(t *testing.T) {
	type automatic struct {
		ID int64 `idalloc:"items"`
	}
	type text struct {
		ID string `idalloc:"items"`
	}
	type serversDefault struct {
		ID int64 `gorm:"primaryKey;autoIncrement:false;default:null" idalloc:"items"`
	}
	type fixedDefault struct {
		ID int64 `gorm:"primaryKey;autoIncrement:false;default:0" idalloc:"items"`
	}
	ids := allocatortest.New(t, "items")
	db, _ := open(t, ids)
	for reason, models := range map[string][]any{
		"no model":                  nil,
		"cannot read model":         {7},
		"has no tagged field":       {&untagged{}},
		"autoIncrement:false":       {&automatic{}},
		"it has a default":          {&serversDefault{}},
		"remove default":            {&fixedDefault{}},
		"its type is string":        {&text{}},
		`no such sequence "labels"`: {&item{}, &label{}},
	} {
		assert.ErrorContains(t, gormids.Register(t.Context(), db, ids.Allocator, models...), reason)
	}
}

type keyed[T any] struct {
	ID T `gorm:"primaryKey;autoIncrement:false" idalloc:"keys"`
}

func TestRegisterRefusesAFieldThatTheSequenceCanOutgrow(t *testing.T) {
	type sized struct {
		ID int64 `gorm:"primaryKey;autoIncrement:false;size:24" idalloc:"keys"`
	}
	type child struct{ ID, ParentID int32 }
	type parent struct {
		ID       int64 `gorm:"primaryKey;autoIncrement:false" idalloc:"keys"`
		Children []child
	}
	type definition = allocatortest.Definition
	for _, c := range []struct {
		model    any
		sequence definition
		refusal  string
	}{
		{&keyed[int32]{}, definition{}, "`idalloc alter keys --max-value 2147483647`"},
		{&keyed[int32]{}, definition{Fallback: "none"}, "--max-value 2147483647"},
		{&keyed[int32]{}, definition{MaxValue: math.MaxInt32 + 1}, "--max-value 2147483647"},
		{&keyed[int32]{}, definition{MaxValue: math.MaxInt32}, ""},
		{&keyed[*uint32]{}, definition{}, "--max-value 4294967295"},
		{&keyed[int16]{}, definition{Start: -1, IncrementBy: -1}, "--min-value -32768"},
		{&keyed[uint64]{}, definition{Start: 100, IncrementBy: -1}, "--min-value 0"},
		{&keyed[int64]{}, definition{Start: -1, IncrementBy: -1}, ""},
		{&keyed[uint64]{}, definition{}, ""},
		{&sized{}, definition{}, "--max-value 8388607"},
		{&parent{}, definition{}, "child.ParentID: it holds no more than 2147483647"},
		{&parent{}, definition{MaxValue: math.MaxInt32}, ""},
	} {
		ids := allocatortest.New(t)
		ids.Create("keys", c.sequence)
		db, _ := open(t, ids)
		if err := gormids.Register(t.Context(), db, ids.Allocator, c.model); c.refusal == "" {
			assert.NoError(t, err, "%T on %+v", c.model, c.sequence)
		} else {
			assert.ErrorContains(t, err, c.refusal, "%T on %+v", c.model, c.sequence)
		}
	}
}
