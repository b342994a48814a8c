// Package gorm_test holds gormids to AUTO_INCREMENT, on real servers.
package gorm_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	driver "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/idalloc/idalloc/allocator/allocatortest"
	"github.com/idalloc/idalloc/gormids"
	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// firstKey is above the keys that the tests give by hand.
const firstKey = 5001

func onServers(t *testing.T, test func(*testing.T, *rig.Server)) {
	t.Parallel()
	t.Run("MySQL", func(t *testing.T) { t.Parallel(); test(t, rig.Shared(t)) })
	t.Run("MariaDB", func(t *testing.T) { t.Parallel(); test(t, rig.MariaDB(t)) })
}

func connect(t testing.TB, dialect mysql.Config, config gorm.Config) *gorm.DB {
	t.Helper()
	config.Logger = logger.Discard
	db, err := gorm.Open(mysql.New(dialect), &config)
	require.NoError(t, err)
	pool, err := db.DB()
	require.NoError(t, err)
	t.Cleanup(func() { pool.Close() })
	return db
}

func register(t testing.TB, db *gorm.DB, models ...any) {
	t.Helper()
	ids := allocatortest.New(t)
	for _, table := range tables {
		ids.Create(table, allocatortest.Definition{Start: firstKey})
	}
	require.NoError(t, gormids.Register(t.Context(), db, ids.Allocator, models...))
}

// An app runs operations on the models with key K, and writes down what it sees.
type app[K key] struct {
	*gorm.DB
	t        testing.TB
	database *rig.Database
	log      []string
}

// newApp makes the tables, with idColumn as the definition of their keys.
func newApp[K key](t testing.TB, server *rig.Server, idColumn, parameters string, config gorm.Config) *app[K] {
	t.Helper()
	database := server.NewDatabase(t)
	database.Admin.MustExec(fmt.Sprintf(schema, idColumn))
	_, isAllocated := any(keyOf[K](0)).(allocated)
	// With RETURNING, on MariaDB, a failed batch leaves keys in the structs. gormids is held to what happens without it.
	db := connect(t, mysql.Config{DSN: database.DSN + parameters, DisableWithReturning: !isAllocated}, config)
	require.NoError(t, db.SetupJoinTable(&user[K]{}, "Teams", &member[K]{}))
	if isAllocated {
		register(t, db, &user[K]{}, &hooked[K]{})
	}
	return &app[K]{DB: db, t: t, database: database}
}

// play runs a scenario on empty tables, and returns what it saw, followed by the tables' rows.
func (a *app[K]) play(t testing.TB, scenario func(*app[K])) []string {
	a.t, a.log = t, nil
	for _, table := range tables {
		a.database.Admin.MustExec("DELETE FROM " + table)
	}
	scenario(a)
	var rows []string
	require.NoError(t, a.database.Admin.Select(&rows, contents))
	slices.Sort(rows)
	return append(a.log, rows...)
}

// given runs a step that must succeed.
func (a *app[K]) given(value any) { require.NoError(a.t, a.Create(value).Error) }

// see writes down a call's error, and how many rows it counted.
func (a *app[K]) see(result *gorm.DB) {
	a.seeError(result.Error)
	a.log = append(a.log, fmt.Sprint(result.RowsAffected, " rows"))
}

func (a *app[K]) seeError(err error) {
	if refusal, ok := errors.AsType[*driver.MySQLError](err); ok {
		a.log = append(a.log, fmt.Sprint("error ", refusal.Number)) // its text may hold a key
	} else if err != nil {
		a.log = append(a.log, err.Error())
	}
}

// seeKeys writes down the name of the row that each key leads to.
func (a *app[K]) seeKeys(table string, keys ...K) {
	for _, k := range keys {
		found := "no key"
		if idOf(k) != 0 {
			require.NoError(a.t, a.database.Admin.Get(&found, "SELECT CONCAT('key of ', IFNULL(MAX(name), 'no row')) FROM "+table+" WHERE id = ?", idOf(k)))
		}
		a.log = append(a.log, found)
	}
}

func (a *app[K]) seeUsers(users ...user[K]) {
	for _, u := range users {
		a.seeKeys("users", u.Key)
	}
}
