package server_test

import (
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
)

const formType = "application/x-www-form-urlencoded"

// A tinyidClient counts through segments by the rules of tinyid's Java client.
type tinyidClient struct {
	w             world
	name          string
	current, next *clientSegment
}

type clientSegment struct{ at, loading, last, delta int64 }

// fetch returns nil for an empty answer.
func (c *tinyidClient) fetch() *clientSegment {
	t := c.w.t
	text := c.w.send(http.MethodPost, "/tinyid/id/nextSegmentIdSimple?token=sesame&bizType="+c.name, "", "Content-Type", formType).ok()
	if text == "" {
		return nil
	}
	fields := strings.Split(text, ",")
	require.Len(t, fields, 5)
	var values [5]int64
	for i, bits := range [5]int{64, 64, 64, 32, 32} {
		var err error
		values[i], err = strconv.ParseInt(fields[i], 10, bits)
		require.NoError(t, err)
	}
	s, remainder := &clientSegment{at: values[0], loading: values[1], last: values[2], delta: values[3]}, values[4]
	// The client moves to one delta before the first number with the remainder. Go's % has Java's sign.
	for ahead := range s.delta + 1 {
		if (s.at+ahead)%s.delta == remainder {
			if ahead > 0 {
				s.at += ahead - s.delta
			}
			return s
		}
	}
	require.Fail(t, "no number has the remainder", text)
	return nil
}

// draw returns up to n IDs, and fewer once the server has no more segments.
func (c *tinyidClient) draw(n int) (ids []int64) {
	for len(ids) < n {
		if c.current == nil {
			if c.current, c.next = c.next, nil; c.current == nil {
				c.current = c.fetch()
			}
			if c.current == nil {
				return ids
			}
		}
		if c.current.at += c.current.delta; c.current.at > c.current.last {
			c.current = nil
			continue
		}
		if c.current.at >= c.current.loading && c.next == nil {
			c.next = c.fetch()
		}
		ids = append(ids, c.current.at)
	}
	return ids
}

func TestTinyidClientsHandOutExactlyTheSequence(t *testing.T) {
	w := newWorld(t, server.Config{Token: "sesame"})
	for _, c := range []struct{ start, increment, step int64 }{
		{1, 1, 10}, {0, 1, 1}, {1, 2, 10}, {2, 2, 7}, {0, 3, 4}, {3, 10, 1}, {1 << 60, 7, 5}, {5, 1000, 3},
	} {
		const numbers = 53 // so that the last segment is cut short
		name := "s" + strconv.FormatInt(c.start+100*c.increment, 10)
		w.put(name, func(r *sequence.Row) {
			r.MaxID, r.IncrementBy, r.Step, r.MaxValue = c.start, c.increment, c.step, sequence.Int(c.start+numbers*c.increment-1)
		})
		var want, got []int64
		for i := range int64(numbers) {
			want = append(want, c.start+i*c.increment)
		}
		a, b := &tinyidClient{w: w, name: name}, &tinyidClient{w: w, name: name}
		for range numbers {
			got = append(append(got, a.draw(2)...), b.draw(3)...)
		}
		require.ElementsMatch(t, want, got, "%+v", c)
	}
}

func TestTinyidSegmentsAreNeverFallbackIDs(t *testing.T) {
	w := newWorld(t, server.Config{})
	client := &tinyidClient{w: w, name: "orders"}
	require.Len(t, client.draw(200), 200) // at 200 it fetches a second segment
	w.loseDatabase()
	rest := client.draw(5000)
	require.Len(t, rest, 1800)
	require.EqualValues(t, 2000, rest[1799])
	require.Greater(t, w.get("/tinyid/id/nextIdSimple?bizType=orders").number(), int64(sequence.FallbackFloor))
}

func TestTinyidAnswers(t *testing.T) {
	w := newWorld(t, server.Config{})
	require.JSONEq(t, `{"data":[1],"code":200,"message":""}`, w.get("/tinyid/id/nextId?bizType=orders&token=ignored").ok())
	require.JSONEq(t, `{"data":[2,3],"code":200,"message":""}`, w.get("/tinyid/id/nextId?bizType=orders&batchSize=2").ok())
	require.Equal(t, "4,5,6", w.get("/tinyid/id/nextIdSimple?bizType=orders&batchSize=3").ok())
	require.Equal(t, "7", w.get("/tinyid/id/nextIdSimple?bizType=orders&batchSize=").ok())
	require.Equal(t, "1000,1200,2000,1,0", w.get("/tinyid/id/nextSegmentIdSimple?bizType=orders").ok())
	require.JSONEq(t, `{"data":{"currentId":2000,"loadingId":2200,"maxId":3000,"delta":1,"remainder":0},"code":200,"message":""}`,
		w.get("/tinyid/id/nextSegmentId?bizType=orders").ok())
	require.Equal(t, 100_000, 1+strings.Count(w.get("/tinyid/id/nextIdSimple?bizType=orders&batchSize=250000").ok(), ","))
}

// tinyidFails asks a route and its Simple twin.
func (w world) tinyidFails(route, query string, code int, advice string) {
	w.t.Helper()
	require.Empty(w.t, w.get("/tinyid/id/"+route+"Simple?"+query).ok(), query)
	var got struct {
		Data    json.RawMessage
		Code    int
		Message string
	}
	require.NoError(w.t, json.Unmarshal([]byte(w.get("/tinyid/id/"+route+"?"+query).ok()), &got))
	require.Equal(w.t, "null", string(got.Data))
	require.Equal(w.t, code, got.Code, got.Message)
	require.Contains(w.t, got.Message, advice)
}

func TestTinyidFailuresAreStatus200AndReserveNothing(t *testing.T) {
	w := newWorld(t, server.Config{})
	for _, route := range []string{"nextId", "nextSegmentId"} {
		w.tinyidFails(route, "", 6, "bizType is missing")
		w.tinyidFails(route, "bizType=missing", 6, "idalloc create")
		w.tinyidFails(route, "bizType=%zz", 6, "percent-encode")
	}
	w.tinyidFails("nextId", "bizType=orders&batchSize=0", 6, "1 to 100000")
	w.tinyidFails("nextId", "bizType=orders&batchSize=ten", 6, "whole number")
	require.Contains(t, w.get("/metrics").ok(), `idalloc_http_failures_total{code="not_found"} 4`)

	for advice, edit := range map[string]func(*sequence.Row){
		"count up":        func(r *sequence.Row) { r.IncrementBy = -1 },
		"less than 2^31":  func(r *sequence.Row) { r.IncrementBy = 1 << 31 },
		"from 0 or above": func(r *sequence.Row) { r.MaxID, r.IncrementBy = -9, 2 },
		"close to 2^63":   func(r *sequence.Row) { r.MaxID, r.Fallback = math.MaxInt64-500, sequence.FallbackNone },
		"kind snowflake":  func(r *sequence.Row) { r.Kind = sequence.KindSnowflake },
		"move its bound":  func(r *sequence.Row) { r.MaxID, r.MaxValue = 6, sequence.Int(5) },
	} {
		w.put("odd", edit)
		w.tinyidFails("nextSegmentId", "bizType=odd", 6, advice)
		row, err := w.db.Get(t.Context(), "odd")
		require.NoError(t, err)
		require.False(t, row.HighWater.Valid, advice)
	}
}

func TestTinyidRoutesWantTheToken(t *testing.T) {
	const token = "ab+c/d=="
	w := newWorld(t, server.Config{Token: token})
	for _, route := range []string{"nextId", "nextSegmentId"} {
		for _, given := range []string{"", "&token=", "&token=ab", "&token=" + token + "x"} {
			w.tinyidFails(route, "bizType=orders"+given, 5, "tinyid.token")
		}
	}
	const route = "/tinyid/id/nextIdSimple"
	require.Equal(t, "1", w.get(route+"?bizType=orders&token="+token).ok())
	require.Equal(t, "2", w.get(route+"?bizType=orders&token=ab%2Bc%2Fd%3D%3D").ok())
	require.Equal(t, "3", w.get(route+"?bizType=orders", "Authorization", "Bearer "+token).ok())
	require.Equal(t, "4", w.send(http.MethodPost, route, "bizType=orders&token="+token, "Content-Type", formType).ok())
}
