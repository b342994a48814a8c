package lease

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/snowflake"
)

// fallBack uses up so many seconds of snowflake53 as a fallback.
func (f fixture) fallBack(k *Keeper, seconds int) {
	const lastOfTick = 4095
	generator, err := k.current.Load().generator(snowflake.Snowflake53)
	require.NoError(f, err)
	for range seconds {
		id, _, err := k.NextRange(f.Context(), snowflake.Snowflake53, 1)
		require.NoError(f, err)
		// One call takes the rest of the second, where single IDs would make the test slow.
		_, _, err = generator.NextRange(f.Context(), lastOfTick-id&lastOfTick)
		require.NoError(f, err)
	}
}

func TestSnowflake53FallsBackUnpacedUntilRenewalsWouldOutrunAFence(t *testing.T) {
	run(t, 1, func(f fixture) {
		k, began := f.holder(nil), time.Now()
		f.fallBack(k, 105*minute)
		require.Zero(f, time.Since(began))

		// Even after pauses, which refill the credit for a burst, no renewal reaches further than an idle holder's.
		for range 5 {
			f.fallBack(k, minute)
			f.upkeep(k)
			require.EqualValues(f, int64(time.Since(began).Seconds())+store.LeaseSpan, f.row(1).Until)
			time.Sleep(20 * time.Second)
		}
	})
}

func TestSnowflake53ByTimeKeepsToItsRate(t *testing.T) {
	run(t, 1, func(f fixture) {
		k, began := f.holder(nil), time.Now()
		for range 30 * 4096 {
			_, err := k.Next(f.Context(), snowflake.Snowflake53)
			require.NoError(f, err)
		}
		require.GreaterOrEqual(f, time.Since(began), 20*time.Second)
	})
}
