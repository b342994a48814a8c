package allocator_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/engine/settings"
)

func TestUpdatesTakeEffectAtTheNextReservation(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), "DO 0")
	// With one buffer, the next reservation comes at a known draw.
	ids := open(t, db.DSN, func(s *settings.Settings) { s.SingleBuffer = true })
	_, err := ids.Sequence(t.Context(), "orders")
	require.ErrorIs(t, err, allocator.ErrNotFound)
	db.Admin.MustExec("INSERT INTO id_alloc (biz_tag) VALUES ('orders')")
	orders := openSequence(t, ids, "orders")

	for _, c := range []struct {
		set         string
		first, size int64
	}{
		{"description = 'as inserted'", 1, 1000},
		{"step = 10, max_step = 10", 1001, 10},
		{"max_step = 30", 1011, 30},
		{"step = 50", 1041, 50},
		{"max_id = 5000", 5000, 50},
		{"max_value = 5056", 5050, 7},
	} {
		db.Admin.MustExec("UPDATE id_alloc SET " + c.set)
		require.Equal(t, c.first, next(t, orders), c.set)
		require.Equal(t, c.size-1, ids.Stats().Sequences[0].Buffered, c.set)
		require.NoError(t, orders.Fill(t.Context(), make([]int64, c.size-1)))
	}
	_, err = orders.Next(t.Context())
	require.ErrorIs(t, err, allocator.ErrExhausted)
	db.Admin.MustExec("UPDATE id_alloc SET max_value = NULL")
	require.EqualValues(t, 5057, next(t, orders))

	_, err = db.Admin.Exec("UPDATE id_alloc SET max_id = 5060")
	require.ErrorContains(t, err, "keep max_id beyond high_water")
}

func TestNumbersEndWhereFallbackIDsBegin(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), "INSERT INTO id_alloc (biz_tag, max_id) VALUES ('s', 4503599627370495)")
	s := openSequence(t, open(t, db.DSN), "s")
	require.EqualValues(t, int64(1<<52-1), next(t, s))
	_, err := s.Next(t.Context())
	require.ErrorIs(t, err, allocator.ErrExhausted)
}
