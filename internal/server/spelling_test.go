package server_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/internal/store/httpstore"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

func TestNoSpellingReachesAnotherTeamsName(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		list, err := tokens.Parse(`[{name: cafe, token: cafe, sequences: [cafe/*], rights: [draw, remote]}, {name: all, token: all, sequences: ["*"]}]`)
		require.NoError(t, err)
		port := &pipes{accepted: make(chan net.Conn), closed: make(chan struct{})}
		config := server.Config{Tokens: func() *tokens.List { return list }}
		db, empty := servertest.Memory("café/orders"), servertest.Memory()
		definition, err := series.Definition{Name: "café/inv", Format: "I-{n:4}"}.Complete()
		require.NoError(t, err)
		db.PutSeries(definition)
		without := world{servertest.New(t, empty, config), t, empty}
		config.Redis = port
		with := world{servertest.New(t, accentBlind{db}, config), t, db}
		redis := redisWorld{with, with.serve(), port}.connect()

		before := with.rows()
		row := before["café/orders"]
		row.Name = "cafe/orders"
		name := httpstore.GetRequest{BizTag: row.Name}
		for call, request := range map[string]any{
			"get": name, "peek": name, "get_many": httpstore.Names{BizTags: []string{row.Name}},
			"advance": httpstore.AdvanceRequest{Row: httpstore.RowOf(row), Count: 1, Lowest: 1, Highest: 1000},
			"swap":    httpstore.SwapRequest{Row: httpstore.RowOf(row), Next: httpstore.CounterOf(row.ReservedThrough(5))},
		} {
			body, err := json.Marshal(request)
			require.NoError(t, err)
			got := with.postAs("cafe", call, string(body))
			require.Equal(t, without.postAs("cafe", call, string(body)).Body.String(), got.Body.String(), call)
			if call == "get" || call == "peek" {
				got.fails(http.StatusNotFound, "not_found", row.Name)
			} else {
				got.ok()
			}
		}
		for _, target := range []string{
			"/v1/sequences/cafe%2Forders/next", "/v1/sequences/cafe%2Forders/batch?count=2", "/v1/sequences/cafe%2Forders/range?count=2",
			"/v1/series/cafe%2Finv/next", "/api/segment/get/cafe%2Forders", "/tinyid/id/nextSegmentId?bizType=cafe/orders",
		} {
			got := with.as("cafe", target).Body.String()
			require.Contains(t, got, "no such", target)
			require.Equal(t, without.as("cafe", target).Body.String(), got, target)
		}
		require.Equal(t, before, with.rows())

		redis.converse("AUTH all", "+OK", "INCR cafe/orders", ":1", "NEXT cafe/inv", "$6 I-0001", "AUTH cafe", "+OK",
			"INCR cafe/orders", "-ERR not_found", "INCRBY cafe/orders 2", "-ERR not_found", "NEXT cafe/inv", "-ERR not_found")
		with.loseDatabase()
		with.as("cafe", "/v1/sequences/cafe%2Forders/next").fails(http.StatusNotFound, "not_found", row.Name)
	})
}

// accentBlind finds café by cafe, as MySQL's collations find a name by more than one spelling.
type accentBlind struct{ *memstore.Store }

func accented(name string) string { return strings.ReplaceAll(name, "cafe", "café") }

func (s accentBlind) Get(ctx context.Context, name string) (sequence.Row, error) {
	return s.Store.Get(ctx, accented(name))
}

func (s accentBlind) Peek(ctx context.Context, name string) (sequence.Row, bool, error) {
	return s.Store.Peek(ctx, accented(name))
}

func (s accentBlind) GetMany(ctx context.Context, names []string) ([]sequence.Row, error) {
	return s.Store.GetMany(ctx, strings.Fields(accented(strings.Join(names, " "))))
}

func (s accentBlind) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	advance.Row.Name = accented(advance.Row.Name)
	return s.Store.Advance(ctx, advance)
}

func (s accentBlind) Swap(ctx context.Context, old, next sequence.Row) (bool, error) {
	old.Name, next.Name = accented(old.Name), accented(next.Name)
	return s.Store.Swap(ctx, old, next)
}

func (s accentBlind) Series(ctx context.Context, name string) (series.Definition, error) {
	return s.Store.Series(ctx, accented(name))
}
