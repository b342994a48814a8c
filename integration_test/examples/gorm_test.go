package examples_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
)

// The string option refuses JSON numbers.
type gormOrder struct {
	ID    int64      `json:"id,string"`
	Items []gormItem `json:"items"`
}

type gormItem struct {
	ID      int64 `json:"id,string" db:"id"`
	OrderID int64 `json:"order_id,string" db:"order_id"`
}

func TestGORMThroughAnOutage(t *testing.T) {
	p := newProgram(t, "gorm")
	command := p.command(t)
	command.Stderr = t.Output()
	stdin, err := command.StdinPipe()
	require.NoError(t, err)
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the test's context has killed it by then

	answers := json.NewDecoder(stdout)
	printed := map[int64]gormItem{}
	place := func(items int) (order gormOrder) {
		_, err := fmt.Fprintln(stdin, strings.Repeat("tea ", items))
		require.NoError(t, err)
		require.NoError(t, answers.Decode(&order))
		require.Len(t, order.Items, items)
		for _, item := range order.Items {
			require.Equal(t, order.ID, item.OrderID)
			require.Zero(t, printed[item.ID], "a key was repeated")
			printed[item.ID] = item
		}
		return order
	}

	require.Eventually(t, func() bool {
		var unreserved int
		return p.db.Admin.Get(&unreserved, "SELECT COUNT(*) FROM id_alloc WHERE max_id = 1") == nil && unreserved == 0
	}, time.Minute, 10*time.Millisecond, "Register reserves before the first insert")
	assert.Equal(t, gormOrder{1, []gormItem{{1, 1}, {2, 1}}}, place(2))
	assert.EqualValues(t, 1202, place(1200).Items[1199].ID, "three batches")

	p.proxy.Cut()
	straddling := place(1200).Items
	assert.EqualValues(t, 1203, straddling[0].ID, "buffered numbers come first")
	assert.True(t, allocator.IsFallback(straddling[1199].ID))
	for range 20 {
		place(1)
	}
	assert.True(t, allocator.IsFallback(place(1).ID))

	p.proxy.Heal()
	drawUntilNumber(t, func() int64 { return place(1).ID })
	require.NoError(t, stdin.Close())
	require.NoError(t, command.Wait())

	var stored []gormItem
	require.NoError(t, p.db.Admin.Select(&stored, "SELECT items.id, order_id FROM items JOIN orders ON orders.id = order_id"))
	require.Len(t, stored, len(printed))
	for _, item := range stored {
		require.Equal(t, printed[item.ID], item)
	}
	var automatic int
	require.NoError(t, p.db.Admin.Get(&automatic,
		"SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name IN ('orders', 'items') AND extra LIKE '%auto_increment%'"))
	assert.Zero(t, automatic)
}
