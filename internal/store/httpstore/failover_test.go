package httpstore_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/store"
)

func answering(status int, body string) servertest.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestMovesToAnotherServerAndStays(t *testing.T) {
	for name, fault := range map[string]servertest.Fault{
		"dead": servertest.Dead, "silent": servertest.Silent,
		"proxy's 502": answering(http.StatusBadGateway, "<html>"), "proxy's 404": answering(http.StatusNotFound, "<html>"),
	} {
		t.Run(name, func(t *testing.T) {
			db := servertest.Memory("orders")
			first, second, timeout := start(t, db), start(t, db), servertest.Patience
			if name == "silent" {
				timeout = time.Second
			}
			client := connect(t, timeout, first.URL, second.URL)
			// The second answers only once the first has had its request, so none of this call's can reach the first later.
			asked := make(chan struct{})
			tell := sync.OnceFunc(func() { close(asked) })
			first.Suffer(func(w http.ResponseWriter, r *http.Request, server http.Handler) { tell(); fault(w, r, server) })
			second.Suffer(func(w http.ResponseWriter, r *http.Request, server http.Handler) { <-asked; server.ServeHTTP(w, r) })
			_, err := client.Get(t.Context(), "orders")
			require.NoError(t, err)

			// On a loaded machine the second may seem silent too, but only after a quarter of the timeout.
			began := time.Now()
			first.Suffer(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				assert.GreaterOrEqual(t, time.Since(began), timeout/4, "went back to the first server")
				fault(w, r, server)
			})
			_, err = client.Get(t.Context(), "missing")
			require.ErrorIs(t, err, store.ErrNotFound)
		})
	}
}

func TestOnlyAServersOwnAnswerIsDefinite(t *testing.T) {
	running := start(t, servertest.Memory("orders"))
	client := connect(t, servertest.Patience, running.URL)
	for _, c := range []struct {
		fault servertest.Fault
		setup bool
	}{
		{answering(http.StatusOK, `{"status":"fine"}`), true},
		{answering(http.StatusOK, "<html>"), true},
		{answering(http.StatusNotFound, "<html>"), true},
		{answering(http.StatusServiceUnavailable, `{"code":"setup","message":"no tables"}`), true},
		{answering(http.StatusServiceUnavailable, `{"code":"unavailable","message":"no database"}`), false},
		{answering(http.StatusTooManyRequests, ""), false},
		{servertest.Dead, false},
	} {
		running.Suffer(c.fault)
		_, err := client.Get(t.Context(), "orders")
		require.ErrorContains(t, err, running.URL)
		require.NotErrorIs(t, err, store.ErrNotFound)
		_, setup := errors.AsType[*store.SetupError](err)
		require.Equal(t, c.setup, setup, err)
	}
}

func TestServerOfAnotherDatabaseIsNeverUsed(t *testing.T) {
	otherDB := servertest.Memory("orders")
	ours, other := start(t, servertest.Memory("orders")), start(t, otherDB)
	require.ErrorContains(t, connect(t, servertest.Patience, ours.URL, other.URL).Agree(t.Context()), "another database")

	other.Suffer(servertest.Dead)
	client := connect(t, servertest.Patience, ours.URL, other.URL)
	require.NoError(t, client.Agree(t.Context()))
	ours.Suffer(servertest.Dead)

	// Its fence comes between the client's check and its call.
	failOver(otherDB)
	other.Suffer(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(w, r)
		_, err := otherDB.Fence(r.Context(), store.Fence{})
		assert.NoError(t, err)
	})
	_, err := client.Get(t.Context(), "orders")
	require.ErrorIs(t, err, store.ErrOtherServer)
	_, err = client.Get(t.Context(), "orders")
	require.ErrorContains(t, err, "another database")
}

// unreliable runs every call, and spoils half of them in one of the ways that
// leave a write's outcome unknown.
func unreliable(seed uint64, spoiled *atomic.Int64) servertest.Fault {
	var mu sync.Mutex
	var late *http.Request
	random := rand.New(rand.NewPCG(seed, 0))
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body)
		again := func() *http.Request {
			request := r.Clone(context.Background())
			request.Body = io.NopCloser(bytes.NewReader(body))
			return request
		}
		mu.Lock()
		way, earlier := random.IntN(10), late
		late = again()
		mu.Unlock()
		if way < 5 {
			server.ServeHTTP(w, again())
			return
		}
		spoiled.Add(1)
		lost := httptest.NewRecorder()
		server.ServeHTTP(lost, again())
		switch way {
		case 5:
			panic(http.ErrAbortHandler)
		case 6:
			w.WriteHeader(http.StatusGatewayTimeout)
		case 7: // cut short inside the number
			_, _ = w.Write(lost.Body.Bytes()[:max(0, lost.Body.Len()-4)])
		case 8:
			<-r.Context().Done()
		case 9: // a proxy repeats this call and the one before
			if earlier != nil {
				server.ServeHTTP(httptest.NewRecorder(), earlier)
			}
			server.ServeHTTP(w, again())
		}
	}
}

func TestUnknownOutcomesAreGaps(t *testing.T) {
	const clients, segmentsEach, size = 4, 15, 10
	for name, increment := range map[string]int64{"advance": 1, "swap": -1} {
		t.Run(name, func(t *testing.T) {
			db, row := servertest.Memory(), sequence.NewRow("s")
			row.IncrementBy, row.MaxID = increment, increment
			db.Put(row)
			var spoiled atomic.Int64
			a, b := start(t, db), start(t, db)
			a.Suffer(unreliable(1, &spoiled))
			b.Suffer(unreliable(2, &spoiled))

			var owners sync.Map
			var all sync.WaitGroup
			for id := range clients {
				client := connect(t, 40*time.Millisecond, a.URL, b.URL)
				all.Go(func() {
					acct, allowed := reserve.State{Row: row}, 40*time.Millisecond
					for got := 0; got < segmentsEach; {
						ctx, cancel := context.WithTimeout(t.Context(), allowed)
						taken, err := acct.Reserve(ctx, client, reserve.Exactly(size))
						cancel()
						if err != nil {
							allowed += 10 * time.Millisecond
							if !assert.Less(t, allowed, 3*time.Second, err) {
								return
							}
							continue
						}
						got, allowed = got+1, 40*time.Millisecond
						for i := range taken.Count {
							owner, repeated := owners.LoadOrStore(taken.First+i*increment, id)
							assert.False(t, repeated, "client %d got a number of client %d", id, owner)
						}
					}
				})
			}
			all.Wait()
			final, err := db.Get(t.Context(), "s")
			require.NoError(t, err)
			require.Greater(t, spoiled.Load(), int64(segmentsEach))
			require.Greater(t, final.HighWater.Int64*increment, int64(clients*segmentsEach*size), "no write was lost, so nothing was tested")
			owners.Range(func(number, _ any) bool {
				return assert.True(t, final.Passed(number.(int64)), "%d was never reserved", number)
			})
		})
	}
}
