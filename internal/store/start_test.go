package store

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

func TestWhereANewSequenceStarts(t *testing.T) {
	type edit = func(*sequence.Row)
	plain := func(*sequence.Row) {}
	at := func(maxID int64) edit { return func(r *sequence.Row) { r.MaxID = maxID } }
	upTo := func(bound int64) edit { return func(r *sequence.Row) { r.MaxValue = sequence.Int(bound) } }
	descending := func(r *sequence.Row) { r.IncrementBy, r.MaxID = -1, -1 }
	fenced, now := Server{Fences: 2, FencedAt: 1_000_000}, time.Unix(1_000_000, 0).Add(23*time.Hour)
	further := Site{Shared: true, Number: 2}
	const refused = 0
	for name, c := range map[string]struct {
		server       Server
		row, dropped edit
		want         int64
	}{
		"with no past":                {Server{}, plain, nil, 1},
		"after two fences":            {fenced, plain, nil, 450_000_000_001},
		"over a day after them":       {Server{Fences: 2, FencedAt: 900_000}, plain, nil, 1},
		"after a longer skip":         {Server{Fences: 1, FencedAt: 1_000_000, Skipped: 7e12}, plain, nil, 7_250_000_000_001},
		"on a further site":           {Server{Fences: 2, FencedAt: 1_000_000, Site: further}, plain, nil, further.Start() + 450_000_000_000},
		"past the end of that site":   {Server{Fences: 500, FencedAt: 1_000_000, Site: further}, plain, nil, refused},
		"past 2^52":                   {Server{Fences: 1, FencedAt: 1_000_000, Skipped: longestSkip}, plain, nil, refused},
		"even numbers":                {fenced, func(r *sequence.Row) { r.IncrementBy, r.MaxID = 2, 2 }, nil, 450_000_000_002},
		"descending":                  {fenced, descending, nil, -450_000_000_001},
		"past its rows already":       {fenced, at(1e15), nil, 1e15},
		"bounded":                     {fenced, upTo(math.MaxInt32), nil, 1},
		"in a narrow column":          {fenced, func(r *sequence.Row) { r.ColumnMax = sequence.Int(math.MaxInt32) }, nil, 1},
		"dropped":                     {Server{}, plain, at(51), 51},
		"dropped, and now in tens":    {Server{}, func(r *sequence.Row) { r.IncrementBy = 10 }, at(52), 61},
		"dropped below the floor":     {fenced, plain, at(51), 450_000_000_001},
		"dropped above the floor":     {fenced, plain, at(1e12), 1e12},
		"dropped, and descended":      {Server{}, plain, descending, 1},
		"dropped, and both descend":   {Server{}, descending, func(r *sequence.Row) { r.IncrementBy, r.MaxID = -1, -51 }, -51},
		"dropped at its last number":  {Server{}, upTo(51), at(51), 51},
		"dropped past the new bound":  {Server{}, upTo(50), at(51), refused},
		"the same, but it now cycles": {Server{}, func(r *sequence.Row) { r.MaxValue, r.Cycle = sequence.Int(50), true }, at(51), 1},
	} {
		row := sequence.NewRow("s")
		c.row(&row)
		row, err := c.server.Site.Place(row)
		require.NoError(t, err, name)
		var dropped *sequence.Row
		if c.dropped != nil {
			dropped = new(sequence.NewRow(sequence.DroppedName("s")))
			c.dropped(dropped)
		}
		moved, start, err := PastOfAdmin(c.server, dropped, now).Start(row, c.server.Site, 0.5)
		if c.want == refused {
			require.ErrorContains(t, err, "idalloc create --start", name)
			continue
		}
		require.NoError(t, err, name)
		require.Equal(t, c.want, moved.MaxID, name)
		require.Equal(t, moved.MaxID != row.MaxID, start.First == moved.MaxID && start.Reason != "", name)
	}
}

// However far one row has been moved by chance, and has then counted within its gap, the row that replaces it starts beyond.
func TestEachFloorIsAWholeGapPastTheOneBefore(t *testing.T) {
	lost, _, err := NewDefaultRow("s", Server{Fences: 3}, nil, 1)
	require.NoError(t, err)
	again, _, err := NewDefaultRow("s", Server{Fences: 4}, nil, 0)
	require.NoError(t, err)
	require.GreaterOrEqual(t, again.MaxID-lost.MaxID, lost.Gap())
}
