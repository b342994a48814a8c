package server_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/store/httpstore"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type world struct {
	servertest.Handler
	t  *testing.T
	db *memstore.Store
}

// newWorld has the sequence orders.
func newWorld(t *testing.T, config server.Config, options ...allocator.Option) world {
	db := servertest.Memory("orders")
	return world{servertest.New(t, db, config, options...), t, db}
}

func (w world) put(name string, edit func(*sequence.Row)) {
	row := sequence.NewRow(name)
	edit(&row)
	w.db.Put(row)
}

func (w world) loseDatabase() {
	cause := errors.New("the cable is cut")
	w.db.Edit(func(state *memstore.State) { state.Failure = cause })
	w.Controls.MarkDown(cause)
	w.Controls.DropBuffers()
}

type answer struct {
	*httptest.ResponseRecorder
	t *testing.T
}

// send takes headers as pairs of name and value.
func (w world) send(method, target, body string, headers ...string) answer {
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return w.do(request)
}

func (w world) do(request *http.Request) answer {
	w.t.Helper()
	a := answer{httptest.NewRecorder(), w.t}
	w.ServeHTTP(a, request)
	require.Equal(w.t, "no-store", a.Header().Get("Cache-Control"), request.URL)
	return a
}

func (w world) get(target string, headers ...string) answer {
	return w.send(http.MethodGet, target, "", headers...)
}

func (a answer) ok() string {
	a.t.Helper()
	require.Equal(a.t, http.StatusOK, a.Code, a.Body.String())
	return a.Body.String()
}

func (a answer) number() int64 {
	a.t.Helper()
	id, err := strconv.ParseInt(a.ok(), 10, 64)
	require.NoError(a.t, err)
	return id
}

func (a answer) fails(status int, code, advice string) {
	a.t.Helper()
	var failure httpstore.Failure
	require.NoError(a.t, json.Unmarshal(a.Body.Bytes(), &failure), a.Body.String())
	require.Equal(a.t, status, a.Code, failure.Message)
	require.Equal(a.t, code, failure.Code, failure.Message)
	require.Contains(a.t, failure.Message, advice)
}
