package gorm_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/gormids"
	"github.com/idalloc/idalloc/integration_test/rig"
)

type ticket struct {
	ID   int32 `gorm:"primaryKey;autoIncrement:false" idalloc:"tickets"`
	Seen int32
}

func (t *ticket) BeforeCreate(*gorm.DB) error { t.Seen = t.ID; return nil }

func TestANarrowKeyWorksOnceItsSequenceIsBounded(t *testing.T) {
	t.Parallel()
	database := rig.Shared(t).NewDatabase(t)
	proxy, state := rig.NewProxy(t, rig.Shared(t).Addr), t.TempDir()
	db := connect(t, mysql.Config{DSN: database.DSN}, gorm.Config{})
	require.NoError(t, db.AutoMigrate(&ticket{}))
	idalloc := func(args string) {
		output, err := exec.CommandContext(t.Context(), rig.Binary(t), append(strings.Fields(args), "--dsn", database.DSN)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	start := func() (*allocator.Allocator, error) {
		ids, err := allocator.Open(t.Context(), proxy.DSN(database), allocator.WithStateDir(state))
		require.NoError(t, err)
		t.Cleanup(func() { ids.Close() })
		return ids, gormids.Register(t.Context(), db, ids, &ticket{})
	}

	idalloc("create tickets")
	ids, err := start()
	require.ErrorContains(t, err, "ticket.ID: it holds no more than 2147483647")
	require.NoError(t, ids.Close())
	idalloc(regexp.MustCompile("`idalloc (.*)`").FindStringSubmatch(err.Error())[1])

	database.Admin.MustExec("UPDATE id_server SET server = 'the old primary', boot = NULL")
	ids, err = start()
	require.NoError(t, err)
	var made, stored ticket
	require.NoError(t, db.Create(&made).Error)
	require.NoError(t, db.First(&stored).Error)
	assert.Greater(t, made.ID, int32(1000), "the failover has moved the sequence")
	assert.Equal(t, ticket{made.ID, made.ID}, stored, "BeforeCreate saw the key")
	require.NoError(t, ids.Close())

	proxy.Cut()
	ids, err = allocator.Open(t.Context(), proxy.DSN(database), allocator.WithStateDir(state), allocator.WithDeferredConnect())
	require.NoError(t, err)
	defer ids.Close()
	assert.NoError(t, gormids.Register(t.Context(), db, ids, &ticket{}), "a start during an outage knows no bounds")
}
