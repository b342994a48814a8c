package gorm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/idalloc/idalloc/integration_test/rig"
)

const (
	plainKey     = "BIGINT PRIMARY KEY"
	automaticKey = "BIGINT PRIMARY KEY AUTO_INCREMENT"
)

var (
	updateAll = clause.OnConflict{UpdateAll: true}
	doNothing = clause.OnConflict{DoNothing: true}
	ignore    = clause.Insert{Modifier: "IGNORE"}
	tooLong   = strings.Repeat("x", 41)
)

func TestAllocatedKeysBehaveAsAutoIncrement(t *testing.T) {
	setups := map[string]struct {
		config     gorm.Config
		parameters string
		// finished tables keep AUTO_INCREMENT, with the counter at its end.
		finished bool
	}{
		"defaults":       {},
		"no transaction": {config: gorm.Config{SkipDefaultTransaction: true, PrepareStmt: true, TranslateError: true}},
		"finished":       {config: gorm.Config{CreateBatchSize: 2}, parameters: "?clientFoundRows=true&interpolateParams=true", finished: true},
	}
	onServers(t, func(t *testing.T, server *rig.Server) {
		for name, setup := range setups {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				column := plainKey
				if setup.finished {
					column = automaticKey
				}
				want := newApp[automatic](t, server, automaticKey, setup.parameters, setup.config)
				got := newApp[allocated](t, server, column, setup.parameters, setup.config)
				for _, table := range tables {
					want.database.Admin.MustExec(fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT = 1001", table))
					if setup.finished {
						got.database.Admin.MustExec(fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT = 18446744073709551615", table))
					}
				}
				for name, scenario := range scenarios[allocated]() {
					t.Run(name, func(t *testing.T) {
						assert.Equal(t, want.play(t, scenarios[automatic]()[name]), got.play(t, scenario))
					})
				}
				for name, scenario := range trueKeyScenarios() {
					t.Run(name, func(t *testing.T) { assert.Equal(t, scenario.want, got.play(t, scenario.play)) })
				}
			})
		}
	})
}

// scenarios are those in which GORM learns the true keys from AUTO_INCREMENT.
func scenarios[K key]() map[string]func(*app[K]) {
	family := func(name string) user[K] {
		return user[K]{
			Name: name, Company: &company[K]{Name: name + " ltd"}, Profile: &profile[K]{Name: name + "'s"},
			Posts: []post[K]{{Name: name + " 1"}, {Name: name + " 2"}, {Name: name + " 3"}},
			Tags:  []*tag[K]{{Name: name + " x"}, {Name: name + " y"}}, Teams: []team[K]{{Name: name + " fc"}},
		}
	}
	seeFamily := func(a *app[K], u user[K]) {
		a.seeUsers(u)
		a.seeKeys("companies", u.Company.Key)
		a.seeKeys("profiles", u.Profile.Key)
		a.seeKeys("posts", u.Posts[0].Key, u.Posts[2].Key)
		a.seeKeys("tags", u.Tags[0].Key, u.Tags[1].Key)
		a.seeKeys("teams", u.Teams[0].Key)
	}
	return map[string]func(*app[K]){
		"create and save": func(a *app[K]) {
			ann, bob, cy := user[K]{Name: "ann"}, user[K]{Name: "bob"}, user[K]{Key: keyOf[K](7), Name: "cy"}
			a.see(a.Create(&ann))
			a.see(a.Save(&bob))
			a.see(a.Save(&cy))
			ann.Note = "changed"
			a.see(a.Save(&ann))
			a.see(a.Create(&bob))
			a.seeUsers(ann, bob, cy)
		},
		"save after a failed create": func(a *app[K]) {
			a.given(&user[K]{Name: "ann", Note: "first"})
			twin := user[K]{Name: "ann", Note: "second"}
			a.see(a.Create(&twin))
			a.seeUsers(twin)
			a.see(a.Save(&twin))
			twin.Name = "bob"
			a.see(a.Save(&twin))
			a.seeUsers(twin)
		},
		"save after a dry run": func(a *app[K]) {
			a.given(&user[K]{Name: "ann", Note: "first"})
			twin := user[K]{Name: "ann", Note: "second"}
			a.ToSQL(func(tx *gorm.DB) *gorm.DB { return tx.Create(&twin) })
			a.see(a.Save(&twin))
		},
		"batches": func(a *app[K]) {
			values, pointers := []user[K]{{Name: "a"}, {Key: keyOf[K](7), Name: "b"}, {Name: "c"}}, []*user[K]{{Name: "d"}, {Name: "e"}}
			saved := []user[K]{{Name: "f"}, {Name: "g"}, {Name: "h"}}
			a.see(a.CreateInBatches(values, 2))
			a.see(a.Create(pointers))
			a.see(a.Save(&saved))
			a.seeUsers(append(append(values, saved...), *pointers[0], *pointers[1])...)
		},
		"failed batches": func(a *app[K]) {
			users := []user[K]{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "a"}}
			a.see(a.CreateInBatches(users, 4))
			a.seeUsers(users...)
			a.see(a.CreateInBatches(users, 2))
			a.seeUsers(users...)
			a.see(a.Create([]user[K]{}))
			a.see(a.Omit(clause.Associations).Create([]*user[K]{{Name: "z"}, nil}))
		},
		"one struct twice in a batch": func(a *app[K]) {
			twice := &user[K]{}
			a.see(a.Select("Note").Create([]*user[K]{twice, twice}))
		},
		"maps": func(a *app[K]) {
			row, twin := map[string]any{"Name": "ann"}, map[string]any{"name": "ann"}
			a.see(a.Model(&user[K]{}).Create(row))
			a.see(a.Model(&user[K]{}).Create(twin))
			a.see(a.Model(&user[K]{}).Create(map[string]any{}))
			a.see(a.Model(&user[K]{}).Create(&[]map[string]any{{"name": "bob", "ID": 0}, {"name": "cy", "id": 7}}))
			id, _ := row["id"].(int64)
			a.seeKeys("users", keyOf[K](id), keyOf[K](7))
			assert.Len(a.t, twin, 1)
		},
		"select and omit": func(a *app[K]) {
			ann, bob := user[K]{Name: "ann", Note: "unselected"}, user[K]{Name: "bob"}
			a.see(a.Select("Name").Create(&ann))
			a.see(a.Omit("ID").Create(&bob))
			a.seeUsers(ann, bob)
			ann.Name, bob.Name = "copy of ann", "copy of bob"
			a.see(a.Select("Name").Create(&ann))
			a.see(a.Omit("id").Create(&bob))
		},
		"first or create": func(a *app[K]) {
			var made, found user[K]
			a.see(a.Where("name = ?", "ann").Attrs("name", "ann").FirstOrCreate(&made))
			a.see(a.Where("name = ?", "ann").FirstOrCreate(&found))
			generic := user[K]{Name: "bob"}
			a.seeError(gorm.G[user[K]](a.DB).Create(a.t.Context(), &generic))
			a.seeUsers(made, found, generic)
		},
		"upserts": func(a *app[K]) {
			for i, conflict := range []clause.OnConflict{
				updateAll,
				{DoUpdates: clause.AssignmentColumns([]string{"note"})},
				{DoUpdates: clause.Assignments(map[string]any{"id": gorm.Expr("LAST_INSERT_ID(id)"), "note": "counted"})},
				{DoUpdates: clause.AssignmentColumns([]string{"id", "note"})},
				{DoUpdates: clause.Assignments(map[string]any{"name": gorm.Expr("CONCAT(name, ' renamed')")})},
			} {
				name := fmt.Sprint("user ", i)
				fresh, twin := user[K]{Name: name}, user[K]{Name: strings.ToUpper(name), Note: "second", Posts: []post[K]{{Name: name}}}
				a.see(a.Clauses(conflict).Create(&fresh))
				a.seeUsers(fresh)
				a.see(a.Clauses(conflict).Create(&twin))
				a.seeUsers(twin)
			}
		},
		"failed upsert": func(a *app[K]) {
			users := []user[K]{{Name: "ann"}, {Name: tooLong}}
			a.see(a.Clauses(updateAll).Create(&users))
			a.seeUsers(users...)
		},
		"insert ignore": func(a *app[K]) {
			ann, twin := user[K]{Name: "ann", Posts: []post[K]{{Name: "hello"}}}, user[K]{Name: "ann", Note: "second", Posts: []post[K]{}}
			a.see(a.Clauses(ignore).Create(&ann))
			a.see(a.Clauses(ignore).Create(&twin))
			alone := user[K]{Name: "ann", Posts: []post[K]{{Name: "omitted"}}}
			a.see(a.Clauses(ignore).Omit(clause.Associations).Create(&alone))
			a.seeUsers(ann, twin, alone)
		},
		"associations": func(a *app[K]) {
			ann, others := family("ann"), []user[K]{family("bob"), family("cy")}
			a.see(a.Create(&ann))
			others[0].Company, others[1].Tags = ann.Company, ann.Tags
			a.see(a.Create(&others))
			for _, u := range append(others, ann) {
				seeFamily(a, u)
			}
		},
		"associations added later": func(a *app[K]) {
			ann := family("ann")
			a.given(&ann)
			ann.Posts[0].Name, ann.Posts = "edited", append(ann.Posts, post[K]{Name: "saved"})
			a.see(a.Session(&gorm.Session{FullSaveAssociations: true}).Save(&ann))
			a.seeError(a.Model(&ann).Association("Posts").Append(&post[K]{Name: "appended"}))
			a.seeError(a.Model(&ann).Association("Tags").Replace(&tag[K]{Name: "only"}))
			a.seeError(a.Model(&ann).Association("Teams").Append(&ann.Teams[0]))
			a.seeError(a.Model(&ann).Association("Company").Replace(&company[K]{Name: "next"}))
			a.seeKeys("tags", ann.Tags[0].Key)
		},
		"a child that exists": func(a *app[K]) {
			a.given(&user[K]{Name: "ann", Profile: &profile[K]{Name: "shared"}})
			bob := user[K]{Name: "bob", Profile: &profile[K]{Name: "shared"}}
			a.see(a.Create(&bob))
			a.seeKeys("profiles", bob.Profile.Key)
		},
		"failed associations": func(a *app[K]) {
			for name, spoil := range []func(*user[K]){
				func(u *user[K]) { u.Company.Name = tooLong },
				func(u *user[K]) { u.Note = tooLong },
				func(u *user[K]) { u.Posts[0].Name = tooLong },
				func(u *user[K]) { u.Tags[1].Name = tooLong },
			} {
				u := family(fmt.Sprint(name))
				spoil(&u)
				a.see(a.Create(&u))
				seeFamily(a, u)
			}
		},
		"transactions": func(a *app[K]) {
			ann, bob, twin, cy := family("ann"), family("bob"), user[K]{Name: "ann"}, family("cy")
			a.seeError(a.Transaction(func(tx *gorm.DB) error {
				a.see(tx.Create(&ann))
				a.see(tx.Create(&twin))
				a.seeError(tx.Transaction(func(tx *gorm.DB) error { a.see(tx.Create(&bob)); return errHook }))
				return nil
			}))
			a.seeError(a.Transaction(func(tx *gorm.DB) error { a.see(tx.Create(&cy)); return errHook }))
			a.seeUsers(ann, bob, twin, cy)
			a.see(a.Save(&cy))
			seeFamily(a, cy)
		},
		"a transaction begun in SQL": func(a *app[K]) {
			require.NoError(a.t, a.Connection(func(held *gorm.DB) error {
				held = held.Session(&gorm.Session{NewDB: true, SkipDefaultTransaction: true})
				a.see(held.Exec("BEGIN"))
				a.see(held.Create(&user[K]{Name: "ann", Posts: []post[K]{{Name: "undone"}}}))
				return held.Exec("ROLLBACK").Error
			}))
		},
		"hooks": func(a *app[K]) {
			rows := []hooked[K]{{Name: "own key"}, {Name: "ann"}, {Key: keyOf[K](8), Name: "bob"}}
			a.see(a.Create(&rows))
			quiet := hooked[K]{Name: "fail before save"}
			a.see(a.Session(&gorm.Session{SkipHooks: true}).Create(&quiet))
			a.seeKeys("users", rows[0].Key, rows[1].Key, rows[2].Key, quiet.Key, keyOf[K](7))
		},
		"failed hooks": func(a *app[K]) {
			for _, name := range []string{"fail before save", "fail before create", "fail after create"} {
				rows := []hooked[K]{{Name: "with " + name}, {Name: name}}
				a.see(a.Create(&rows))
				a.seeKeys("users", rows[0].Key, rows[1].Key)
			}
			row := hooked[K]{Name: "panic"}
			assert.Panics(a.t, func() { _ = a.Transaction(func(tx *gorm.DB) error { return tx.Create(&row).Error }) })
			a.seeKeys("users", row.Key)
		},
	}
}
