package gormids_test

import (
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

// dryRun returns a GORM that builds statements and never connects.
func dryRun(t *testing.T, ids *allocatortest.Allocator, models ...any) *gorm.DB {
	db, err := gorm.Open(mysql.New(mysql.Config{DSN: "/none", SkipInitializeWithVersion: true}),
		&gorm.Config{DryRun: true, DisableAutomaticPing: true, SkipDefaultTransaction: true, Logger: logger.Discard})
	require.NoError(t, err)
	t.Cleanup(func() {
		pool, err := db.DB()
		require.NoError(t, err)
		pool.Close()
	})
	for _, model := range models {
		require.NoError(t, gormids.Register(t.Context(), db, ids.Allocator, model))
	}
	return db
}

func TestEveryWayToCreateGetsKeys(t *testing.T) {
	db := dryRun(t, allocatortest.New(t, "items"), &item{})

	var created, saved item
	require.NoError(t, db.Create(&created).Error)
	require.NoError(t, db.Save(&saved).Error)
	assert.Equal(t, []item{{ID: 1}, {ID: 2}}, []item{created, saved})

	pointers := []*item{{}, {ID: 77}, {}}
	require.NoError(t, db.Create(pointers).Error)
	assert.Equal(t, []*item{{ID: 3}, {ID: 77}, {ID: 4}}, pointers, "a key that is set stays")

	batches := make([]item, 3)
	require.NoError(t, db.CreateInBatches(batches, 2).Error)
	assert.Equal(t, []item{{ID: 5}, {ID: 6}, {ID: 7}}, batches)

	var sharded item
	require.NoError(t, db.Table("items_1").Create(&sharded).Error)
	assert.EqualValues(t, 8, sharded.ID, "a model's shards share its sequence")

	assert.Equal(t, []any{int64(9), "tea"}, db.Model(&item{}).Create(map[string]any{"name": "tea"}).Statement.Vars)
	assert.Equal(t, []any{int64(10), 78}, db.Model(&item{}).Create([]map[string]any{{"ID": 0}, {"ID": 78}}).Statement.Vars)
	assert.Equal(t, []any{int64(11), "tea"}, db.Select("Name").Create(&item{Name: "tea"}).Statement.Vars)

	var omitted item
	var other untagged
	require.NoError(t, db.Omit("ID").Create(&omitted).Error)
	require.NoError(t, db.Create(&other).Error)
	assert.Equal(t, []int64{0, 0}, []int64{omitted.ID, other.ID})
	assert.ErrorIs(t, db.Create(item{}).Error, gorm.ErrInvalidValue)
}

func TestAssociationsAreRegisteredAndFallBack(t *testing.T) {
	ids := allocatortest.New(t, "orders", "items", "labels")
	db := dryRun(t, ids, &order{})
	placed := order{Items: make([]item, 2), Labels: make([]label, 1)}
	require.NoError(t, db.Table("orders_7").Create(&placed).Error)
	assert.Equal(t, order{Base{1}, []item{{ID: 1, OrderID: 1}, {ID: 2, OrderID: 1}}, []label{{Base{1}}}, 1}, placed)

	ids.Outage()
	var during item
	require.NoError(t, db.Create(&during).Error)
	assert.Greater(t, during.ID, int64(1)<<53)
}

func TestNoKeyMeansNoInsert(t *testing.T) {
	type small struct {
		ID *int32 `gorm:"primaryKey;autoIncrement:false" idalloc:"small"`
	}
	ids := allocatortest.New(t)
	ids.Create("items", allocatortest.Definition{MaxValue: 2})
	ids.Create("small", allocatortest.Definition{Start: math.MaxInt32})
	db := dryRun(t, ids, &item{}, &small{})

	var last small
	require.NoError(t, db.Create(&last).Error)
	assert.EqualValues(t, math.MaxInt32, *last.ID)
	for reason, result := range map[string]*gorm.DB{
		allocator.ErrExhausted.Error(): db.Create(make([]item, 3)),
		"does not fit in *int32":       db.Create(&small{}),
		"not registered":               db.Create(&label{}),
	} {
		assert.ErrorContains(t, result.Error, reason)
		assert.Empty(t, result.Statement.SQL.String())
	}
}

func TestRegisterRefusesWithTheReason(t *testing.T) {
	type automatic struct {
		ID int64 `idalloc:"items"`
	}
	type text struct {
		ID string `idalloc:"items"`
	}
	ids := allocatortest.New(t, "items")
	db := dryRun(t, ids)
	for reason, models := range map[string][]any{
		"no model":                  nil,
		"cannot read model":         {7},
		"has no tagged field":       {&untagged{}},
		"autoIncrement:false":       {&automatic{}},
		"its type is string":        {&text{}},
		`no such sequence "labels"`: {&item{}, &label{}},
	} {
		assert.ErrorContains(t, gormids.Register(t.Context(), db, ids.Allocator, models...), reason)
	}
}
