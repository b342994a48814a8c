package compare_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
)

// checkShards holds a run with 8 processes to what docs/tradeoff.md says of shards.
func checkShards(t *testing.T, rows compare.Rows) {
	few, many := compare.FewShards, compare.ManyShards
	for _, row := range rows {
		for _, sharding := range []compare.Sharding{few, many} {
			if collisions := row.Figures[sharding.Collisions].Median; row.Contender == contender.AutoIncrement.Name {
				assert.InDelta(t, 100-100/float64(sharding.Shards), collisions, 1)
			} else {
				assert.Zero(t, collisions, row.Title)
			}
		}
		if hashed, ok := row.Value(few.ByHash); ok {
			assert.InDelta(t, 1.1, hashed, 0.1, row.Title)
		}
	}
	assert.InDelta(t, 1, value(t, rows, contender.Segments.At(1000), few.ByModulo), 0.02)
	assert.InDelta(t, 1.1, value(t, rows, contender.Snowflake.Per(compare.LowRate), few.ByModulo), 0.1)
	// Nearly every ID has sequence 0 at the low rate. At the high rate, sequences reach about 12.
	assert.InDelta(t, 16, value(t, rows, contender.SnowflakeFromZero.Per(compare.LowRate), few.ByModulo), 0.5)
	assert.InDelta(t, 1.4, value(t, rows, contender.SnowflakeFromZero.Per(compare.HighRate), few.ByModulo), 0.3)
	// Eight workers reach eight shards.
	assert.InEpsilon(t, 1024/8, value(t, rows, contender.VestaPeak.Per(compare.HighRate), many.ByModulo), 0.15)
}

func TestShardsCountAsAutoIncrementDoes(t *testing.T) {
	t.Parallel()
	db := rig.Shared(t).NewDatabase(t)
	const shards = 3
	places := []int{2, 0, 0, 1, 2, 0, 1, 2, 2}
	for _, offsets := range []bool{false, true} {
		var keys []ledger.ID
		for _, shard := range places {
			increment, offset := 1, 1
			if offsets {
				increment, offset = shards, shard+1
			}
			id, err := db.Admin.MustExec(fmt.Sprintf(`CREATE TABLE IF NOT EXISTS shard_%d_%t (id BIGINT AUTO_INCREMENT PRIMARY KEY);
				SET auto_increment_increment = %d, auto_increment_offset = %d;
				INSERT INTO shard_%[1]d_%[2]t VALUES (NULL)`, shard, offsets, increment, offset)).LastInsertId()
			require.NoError(t, err)
			keys = append(keys, ledger.Int(id))
		}
		assert.Equal(t, keys, compare.AutoIncrementKeys(places, shards, offsets))
	}
}
