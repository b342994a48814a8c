package gorm_test

import (
	"errors"
	"fmt"

	"gorm.io/gorm"
)

// Each model exists twice, by the key that it embeds.
type (
	automatic struct {
		ID int64 `gorm:"primaryKey"`
	}
	allocated struct {
		ID int64 `gorm:"primaryKey;autoIncrement:false" idalloc:""`
	}
	key interface{ automatic | allocated }
)

func keyOf[K key](id int64) K { return K(automatic{id}) }
func idOf[K key](k K) int64   { return automatic(k).ID }

// user is an alias because GORM cannot make a many-to-many table for a type with brackets in its name.
type user[K key] = struct {
	InUsers
	Key       K      `gorm:"embedded"`
	Name      string `gorm:"size:40;uniqueIndex:name"`
	Note      string
	CompanyID *int64
	Company   *company[K] `gorm:"foreignKey:CompanyID;references:ID"`
	Profile   *profile[K] `gorm:"foreignKey:UserID;references:ID"`
	Posts     []post[K]   `gorm:"foreignKey:UserID;references:ID"`
	Tags      []*tag[K]   `gorm:"many2many:user_tags;joinForeignKey:UserID;joinReferences:TagID"`
	Teams     []team[K]   `gorm:"many2many:members;joinForeignKey:UserID;joinReferences:TeamID"`
}

type company[K key] struct {
	Key  K `gorm:"embedded"`
	Name string
}

type profile[K key] struct {
	Key    K `gorm:"embedded"`
	Name   string
	UserID int64
}

type (
	post[K key] profile[K]
	tag[K key]  company[K]
	team[K key] company[K]
)

// A member is a join model with a key of its own.
type member[K key] struct {
	Key            K `gorm:"embedded"`
	UserID, TeamID int64
}

// A hooked is a user whose hooks do what its name says.
type hooked[K key] struct {
	InUsers
	Key        K `gorm:"embedded"`
	Name, Note string
}

// InUsers names the table of the models that embed it.
type InUsers struct{}

func (InUsers) TableName() string    { return "users" }
func (company[K]) TableName() string { return "companies" }
func (profile[K]) TableName() string { return "profiles" }
func (post[K]) TableName() string    { return "posts" }
func (tag[K]) TableName() string     { return "tags" }
func (team[K]) TableName() string    { return "teams" }
func (member[K]) TableName() string  { return "members" }

var errHook = errors.New("the hook refuses")

func (h *hooked[K]) BeforeSave(tx *gorm.DB) error {
	tx.Statement.SetColumn("Note", fmt.Sprint("new: ", idOf(h.Key) == 0))
	return h.failIf("fail before save")
}

func (h *hooked[K]) BeforeCreate(*gorm.DB) error {
	switch h.Name {
	case "own key":
		h.Key = keyOf[K](7)
	case "panic":
		panic(errHook)
	}
	return h.failIf("fail before create")
}

func (h *hooked[K]) AfterCreate(tx *gorm.DB) error {
	return errors.Join(tx.Create(&post[K]{Name: "welcome, " + h.Name, UserID: idOf(h.Key)}).Error, h.failIf("fail after create"))
}

func (h *hooked[K]) failIf(name string) error {
	if h.Name == name {
		return errHook
	}
	return nil
}

// tables lists children before their parents.
var tables = []string{"members", "user_tags", "posts", "profiles", "users", "companies", "tags", "teams"}

// schema takes the definition of the column id. No foreign key guards posts, as in many applications.
const schema = `
CREATE TABLE companies (id %[1]s, name VARCHAR(40) UNIQUE);
CREATE TABLE tags (id %[1]s, name VARCHAR(40) UNIQUE);
CREATE TABLE teams (id %[1]s, name VARCHAR(40) UNIQUE);
CREATE TABLE users (id %[1]s, name VARCHAR(40) UNIQUE, note VARCHAR(40), company_id BIGINT, FOREIGN KEY (company_id) REFERENCES companies (id));
CREATE TABLE profiles (id %[1]s, name VARCHAR(40) UNIQUE, user_id BIGINT, FOREIGN KEY (user_id) REFERENCES users (id));
CREATE TABLE posts (id %[1]s, name VARCHAR(40) UNIQUE, user_id BIGINT);
CREATE TABLE user_tags (user_id BIGINT, tag_id BIGINT, PRIMARY KEY (user_id, tag_id));
CREATE TABLE members (id %[1]s, user_id BIGINT, team_id BIGINT, name CHAR(1) DEFAULT 'm', UNIQUE (user_id, team_id))`

// contents describes every row without its key: a reference shows as the name of the row that it leads to.
const contents = `
SELECT CONCAT('company ', name) FROM companies UNION ALL
SELECT CONCAT('tag ', name) FROM tags UNION ALL
SELECT CONCAT('team ', name) FROM teams UNION ALL
SELECT CONCAT_WS(' ', 'user', u.name, NULLIF(note, ''), CONCAT('at ', c.name)) FROM users u LEFT JOIN companies c ON c.id = company_id UNION ALL
SELECT CONCAT('profile ', p.name, ' of ', IFNULL(u.name, 'nobody')) FROM profiles p LEFT JOIN users u ON u.id = user_id UNION ALL
SELECT CONCAT('post ', p.name, ' of ', IFNULL(u.name, 'nobody')) FROM posts p LEFT JOIN users u ON u.id = user_id UNION ALL
SELECT CONCAT(IFNULL(u.name, 'nobody'), ' tagged ', IFNULL(t.name, 'nothing')) FROM user_tags LEFT JOIN users u ON u.id = user_id LEFT JOIN tags t ON t.id = tag_id UNION ALL
SELECT CONCAT(IFNULL(u.name, 'nobody'), ' in ', IFNULL(t.name, 'nothing')) FROM members LEFT JOIN users u ON u.id = user_id LEFT JOIN teams t ON t.id = team_id`
