package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// oneByOne hands out the numbers of the ranges that fetch returns, for one goroutine.
func oneByOne(fetch func(context.Context) (first, last int64, err error)) func(context.Context) (int64, error) {
	next, last := int64(1), int64(0)
	return func(ctx context.Context) (int64, error) {
		if next > last {
			first, newLast, err := fetch(ctx)
			if err != nil {
				return 0, err
			}
			next, last = first, newLast
		}
		next++
		return next - 1, nil
	}
}

func (p *process) tinyidSegment(ctx context.Context) (first, last int64, err error) {
	text, err := p.get(ctx, "/tinyid/id/nextSegmentIdSimple?bizType=orders")
	if err != nil {
		return 0, 0, err
	}
	var loading int64
	_, err = fmt.Sscanf(text, "%d,%d,%d,1,0", &first, &loading, &last)
	return first + 1, last, err
}

func (p *process) rangeOf70(ctx context.Context) (first, last int64, err error) {
	text, err := p.get(ctx, "/v1/sequences/orders/range?count=70")
	if err != nil {
		return 0, 0, err
	}
	var got struct {
		First int64 `json:"first,string"`
		Last  int64 `json:"last,string"`
	}
	err = json.Unmarshal([]byte(text), &got)
	return got.First, got.Last, err
}

func TestRangesAndTinyidSegmentsRepeatNoID(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), smallSegments)
	l := &load{t: t}
	for _, p := range []*process{serve(t, db.DSN), serve(t, db.DSN)} {
		l.addServer(p)
		l.add(1, oneByOne(p.tinyidSegment))
		l.add(1, oneByOne(p.rangeOf70))
	}
	l.awaitMore(numbers)
	l.requireDistinct()
}

func TestTinyidTokenIsNeverLogged(t *testing.T) {
	t.Parallel()
	mysql := rig.Shared(t)
	db, proxy := migrated(t, mysql, smallSegments), rig.NewProxy(t, mysql.Addr)
	p := serve(t, proxy.DSN(db), "--listen", "127.0.0.1:0")
	p.awaitLog(t, `only the last value counts" flag=--listen`)
	ask := func(query string) string {
		response, err := p.client.Post(p.url+"/tinyid/id/nextSegmentId?token="+token+query, "application/x-www-form-urlencoded", nil)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NotContains(t, string(body), token)
		return string(body)
	}
	require.Contains(t, ask("&bizType=orders"), `"code":200`)
	require.Contains(t, ask("2&bizType=orders"), `"code":5`)
	require.Contains(t, ask("&bizType=missing"), `"code":6`)
	require.Contains(t, ask(";bizType=%zz"), `"code":6`)
	proxy.Cut()
	require.Contains(t, ask("&bizType=orders"), `"code":6`)
	metrics, err := p.get(t.Context(), "/metrics")
	require.NoError(t, err)
	require.NotContains(t, metrics+p.log(), token)
}
