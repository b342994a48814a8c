package compare_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

func TestRandomKeysReadFromDiskOnASmallPool(t *testing.T) {
	rig.Slow(t)
	db := rig.Start(t, rig.Options{Args: []string{"--innodb-buffer-pool-size=8M"}}).NewDatabase(t)
	text := run(t, "compare", "--quick", "--only", "inserts", "--rows", "1000", "--json", "--small-pool-dsn", db.DSN)
	r := decode(t, text)
	for _, row := range r.SmallPool {
		assert.Greater(t, row.Figures[compare.TableBytes].Median, 1.5*float64(r.SmallPoolServer.BufferPoolBytes), row.Title)
	}
	random := value(t, r.SmallPool, contender.UUID4Binary, compare.PagesRead)
	assert.Greater(t, random, 500.0)
	for _, c := range []contender.Contender{contender.AutoIncrement, contender.Segments.At(1000), contender.Snowflake, contender.UUID7} {
		assert.Less(t, value(t, r.SmallPool, c, compare.PagesRead), random/5, c.Name)
	}
	assert.Empty(t, tables(t, db))
	assert.NotContains(t, text, db.Config.Passwd)
}

func TestAPoolTooLargeToOutgrowIsRefused(t *testing.T) {
	rig.Slow(t)
	db := rig.Start(t, rig.Options{Args: []string{"--innodb-buffer-pool-size=128M"}}).NewDatabase(t)
	cmd, _, stderr := command(t, t.TempDir(), "compare", "--small-pool-dsn", db.DSN)
	assert.Error(t, cmd.Run())
	assert.Contains(t, stderr.String(), "a buffer pool of 128 MiB")
	assert.Empty(t, tables(t, db))
}
