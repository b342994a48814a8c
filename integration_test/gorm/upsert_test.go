package gorm_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/idalloc/idalloc/integration_test/rig"
)

type trueKeyScenario struct {
	play func(*app[allocated])
	want []string
}

// trueKeyScenarios are those in which GORM, with AUTO_INCREMENT on MySQL, gets
// no key or guesses a wrong one, and stores children under that.
func trueKeyScenarios() map[string]trueKeyScenario {
	type (
		User = user[allocated]
		Post = post[allocated]
		Tag  = tag[allocated]
	)
	batch := func(write func(*gorm.DB, *[]User) *gorm.DB) func(*app[allocated]) {
		return func(a *app[allocated]) {
			a.given(&User{Name: "bob", Note: "old"})
			users := []User{{Name: "ann"}, {Name: "bob", Posts: []Post{{Name: "b"}}}, {Name: "cy"}, {Name: "ann", Posts: []Post{{Name: "a"}}}}
			a.seeError(write(a.DB, &users).Error)
			a.seeUsers(users...)
		}
	}
	batchResult := func(bob string) []string {
		return []string{"key of ann", "key of bob", "key of cy", "key of ann", "post a of ann", "post b of bob", "user ann", bob, "user cy"}
	}
	return map[string]trueKeyScenario{
		"an upsert that changes nothing": {func(a *app[allocated]) {
			a.given(&User{Name: "ann"})
			twin, row := User{Name: "ann", Posts: []Post{{Name: "a"}}}, map[string]any{"name": "ann"}
			a.seeError(a.Clauses(updateAll).Create(&twin).Error)
			a.seeError(a.Clauses(doNothing).Model(&User{}).Create(row).Error)
			a.seeKeys("users", twin.Key, allocated{row["id"].(int64)})
		}, []string{"key of ann", "key of ann", "post a of ann", "user ann"}},
		"save of a batch": {batch(func(db *gorm.DB, users *[]User) *gorm.DB { return db.Save(users) }), batchResult("user bob")},
		"a batch with DoNothing": {
			batch(func(db *gorm.DB, users *[]User) *gorm.DB { return db.Clauses(doNothing).Create(users) }), batchResult("user bob old")},
		"a batch with DoNothing and IGNORE": {
			batch(func(db *gorm.DB, users *[]User) *gorm.DB { return db.Clauses(doNothing, ignore).Create(users) }), batchResult("user bob old")},
		"a batch with IGNORE": {func(a *app[allocated]) {
			a.given(&User{Name: "bob"})
			users := []User{{Name: "bob"}, {Name: "ann", Posts: []Post{{Name: "a"}}}}
			a.seeError(a.Clauses(ignore).Table(a.database.Name + ".users").Create(&users).Error)
			a.seeUsers(users...)
		}, []string{"no key", "key of ann", "post a of ann", "user ann", "user bob"}},
		"IGNORE with children fails": {func(a *app[allocated]) {
			a.given(&User{Name: "bob"})
			users := []User{{Name: "ann"}, {Name: "bob", Posts: []Post{{Name: "b"}}}}
			assert.ErrorContains(a.t, a.Clauses(ignore).Create(&users).Error, "IGNORE passed over a row")
			a.seeUsers(users...)
		}, []string{"no key", "no key", "user bob"}},
		"many-to-many rows that exist": {func(a *app[allocated]) {
			a.given(&User{Name: "ann", Tags: []*Tag{{Name: "old"}}, Teams: []team[allocated]{{Name: "fc"}}})
			shared := &Tag{Name: "shared"}
			users := []User{
				{Name: "bob", Tags: []*Tag{{Name: "old"}, {Name: "new"}, shared}, Teams: []team[allocated]{{Name: "fc"}, {Name: "fc"}}},
				{Name: "cy", Tags: []*Tag{shared}},
			}
			a.seeError(a.Create(&users).Error)
			a.seeKeys("tags", users[0].Tags[0].Key, users[0].Tags[1].Key, shared.Key)
		}, []string{
			"key of old", "key of new", "key of shared", "ann in fc", "ann tagged old", "bob in fc", "bob tagged new", "bob tagged old",
			"bob tagged shared", "cy tagged shared", "tag new", "tag old", "tag shared", "team fc", "user ann", "user bob", "user cy",
		}},
		"an owner that exists": {func(a *app[allocated]) {
			a.given(&company[allocated]{Name: "ltd"})
			a.seeError(a.Create(&User{Name: "ann", Company: &company[allocated]{Name: "ltd"}}).Error)
		}, []string{"company ltd", "user ann at ltd"}},
		"a copy takes its children along": {func(a *app[allocated]) {
			u := User{Name: "ann"}
			a.given(&u)
			u.Name, u.Posts = "copy", []Post{{Name: "c"}}
			a.seeError(a.Omit("ID").Create(&u).Error)
		}, []string{"post c of copy", "user ann", "user copy"}},
		"a new key that a row has already": {func(a *app[allocated]) {
			for _, conflict := range []clause.OnConflict{updateAll, doNothing, {DoUpdates: clause.AssignmentColumns([]string{"id", "name"})}} {
				last := User{Name: "last"}
				a.given(&last)
				a.database.Admin.MustExec("DELETE FROM users")
				a.given(&User{Key: allocated{last.Key.ID + 1}, Name: "ahead"})
				ann := User{Name: "ann"}
				err := a.Clauses(conflict).Create(&ann).Error
				assert.ErrorIs(a.t, err, gorm.ErrDuplicatedKey)
				assert.ErrorContains(a.t, err, "idalloc advance")
				a.seeUsers(ann)
			}
		}, []string{"no key", "no key", "no key", "user ahead"}},
		"an upsert that cannot report fails": {func(a *app[allocated]) {
			raw := rawConflict{gorm.Expr("DUPLICATE KEY UPDATE note = 'changed'")}
			ann, twin := User{Name: "ann"}, User{Name: "ann"}
			a.seeError(a.Clauses(raw).Create(&ann).Error)
			assert.ErrorContains(a.t, a.Clauses(raw).Create(&twin).Error, "cannot tell its key")
			a.seeUsers(ann, twin)
		}, []string{"key of ann", "no key", "user ann"}},
	}
}

// A rawConflict is an upsert in a program's own SQL, to which gormids can add nothing.
type rawConflict struct{ clause.Expr }

func (rawConflict) Name() string                   { return "ON CONFLICT" }
func (r rawConflict) MergeClause(c *clause.Clause) { c.Name, c.Expression = "ON", r.Expr }

// A reading has a second tagged field, and no column that a lookup could find it by as it was sent.
type reading struct {
	ID     *uint64 `gorm:"primaryKey;autoIncrement:false" idalloc:"users"`
	Number int64   `idalloc:"posts"`
	Sensor string
	Day    time.Time
	Value  int
	Stamp  time.Time `gorm:"default:CURRENT_TIMESTAMP"` // has GORM use RETURNING on MariaDB
}

func newReadings(t testing.TB, server *rig.Server) (*gorm.DB, *rig.Database) {
	database := server.NewDatabase(t)
	database.Admin.MustExec(`CREATE TABLE readings (id BIGINT UNSIGNED PRIMARY KEY, number BIGINT, sensor VARCHAR(40), day DATE, value INT,
		stamp DATETIME DEFAULT CURRENT_TIMESTAMP, folded VARCHAR(40) AS (TRIM(sensor)) STORED, UNIQUE (folded(8), day))`)
	db := connect(t, mysql.Config{DSN: database.DSN + "?parseTime=true"}, gorm.Config{})
	register(t, db, &reading{})
	return db, database
}

func readings(n, value int) []reading {
	rows := make([]reading, n)
	for i := range rows {
		sensor := fmt.Sprintf("%s%08d-%d", strings.Repeat(" ", value), i, value)
		rows[i] = reading{ID: new(uint64), Sensor: sensor, Day: time.Date(2026, 3, 1, value, 0, 0, 0, time.UTC), Value: value}
	}
	return rows
}

func TestAnUpsertLearnsItsKeysWhateverTheIndex(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, database := newReadings(t, server)
		database.Admin.MustExec(`CREATE TABLE updates (id BIGINT UNSIGNED);
			CREATE TRIGGER audit AFTER UPDATE ON readings FOR EACH ROW INSERT INTO updates VALUES (NEW.id)`)
		first, second := readings(4100, 1), readings(4200, 2)
		require.NoError(t, db.Create(&first).Error)
		require.NoError(t, db.Save(&second).Error)

		var stored []reading
		require.NoError(t, db.Order("folded").Find(&stored).Error)
		require.Len(t, stored, len(second))
		for i, row := range stored {
			require.Equal(t, []any{*row.ID, row.Number, 2}, []any{*second[i].ID, second[i].Number, row.Value})
			if i < len(first) {
				require.Equal(t, []any{*first[i].ID, first[i].Number}, []any{*row.ID, row.Number}, "UpdateAll leaves both tagged columns alone")
			}
		}
		var updates int
		require.NoError(t, database.Admin.Get(&updates, "SELECT COUNT(*) FROM updates"))
		assert.Equal(t, len(first), updates, "the trigger ran once for each row")
	})
}

func TestConcurrentUpsertsAgreeOnTheKey(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		a := newApp[allocated](t, server, plainKey, "", gorm.Config{SkipDefaultTransaction: true})
		stored := []tag[allocated]{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}
		a.given(&stored)
		var group errgroup.Group
		for i := range 8 {
			group.Go(func() error {
				for n := range 25 {
					want := stored[(i+n)%len(stored)]
					got := tag[allocated]{Name: want.Name}
					if err := a.Clauses(doNothing).Create(&got).Error; err != nil {
						return err
					}
					assert.Equal(t, want, got)
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())
	})
}

// BenchmarkUpsert saves batches of new structs whose rows all exist.
func BenchmarkUpsert(b *testing.B) {
	server := rig.Shared(b)
	for _, size := range []int{1, 1000, 30_000} {
		want := newApp[automatic](b, server, automaticKey, "", gorm.Config{})
		got := newApp[allocated](b, server, plainKey, "", gorm.Config{})
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			upsertTags(want, size)
			upsertTags(got, size)
			var baseline, measured time.Duration
			for b.Loop() {
				baseline += upsertTags(want, size)
				measured += upsertTags(got, size)
			}
			b.ReportMetric(float64(measured)/float64(baseline), "x-auto-increment")
		})
	}
}

func upsertTags[K key](a *app[K], n int) time.Duration {
	tags := make([]tag[K], n)
	for i := range tags {
		tags[i].Name = fmt.Sprint(i)
	}
	began := time.Now()
	require.NoError(a.t, a.Save(&tags).Error)
	return time.Since(began)
}
