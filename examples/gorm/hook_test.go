package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/allocatortest"
)

// dryRun returns a GORM that builds statements and never connects.
func dryRun(t *testing.T, ids *allocator.Allocator) *gorm.DB {
	db, err := gorm.Open(mysql.New(mysql.Config{DSN: "/none", SkipInitializeWithVersion: true}),
		&gorm.Config{DryRun: true, DisableAutomaticPing: true, SkipDefaultTransaction: true, Logger: logger.Discard})
	require.NoError(t, err)
	t.Cleanup(func() {
		pool, err := db.DB()
		require.NoError(t, err)
		pool.Close()
	})
	require.NoError(t, useSequences(t.Context(), db, ids, "items"))
	return db
}

func TestEveryWayToCreateGetsKeys(t *testing.T) {
	db := dryRun(t, allocatortest.New(t, "items").Allocator)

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

	var other order
	require.NoError(t, db.Create(&other).Error)
	assert.Zero(t, other.ID, "a table without a sequence is left alone")
}

func TestNoKeyMeansNoInsert(t *testing.T) {
	ids := allocatortest.New(t)
	ids.Create("items", allocatortest.Definition{MaxValue: 2})

	result := dryRun(t, ids.Allocator).Create(make([]item, 3))
	require.ErrorIs(t, result.Error, allocator.ErrExhausted)
	assert.Empty(t, result.Statement.SQL.String())
}
