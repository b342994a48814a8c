package main

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/allocatortest"
)

func newService(t *testing.T, ids *allocator.Allocator) http.Handler {
	db := sqlx.MustOpen("sqlite", filepath.Join(t.TempDir(), "orders.db"))
	t.Cleanup(func() { db.Close() })
	orders, err := newStore(t.Context(), [shards]*sqlx.DB{db, db}, ids)
	require.NoError(t, err)
	return routes(orders)
}

func post(service http.Handler, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	service.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/orders", strings.NewReader(body)))
	return response
}

func TestOrdersGoOnThroughAnOutage(t *testing.T) {
	ids := allocatortest.New(t, "orders")
	service := newService(t, ids.Allocator)
	assert.JSONEq(t, `{"id": "1", "item": "tea"}`, post(service, `{"item": "tea"}`).Body.String())

	ids.Outage()
	assert.Regexp(t, `"id":"\d{16}"`, post(service, `{"item": "milk"}`).Body.String())

	ids.Recover()
	assert.JSONEq(t, `{"id": "1001", "item": "jam"}`, post(service, `{"item": "jam"}`).Body.String())
}

func TestWithoutFallbackAnOutageIsA503(t *testing.T) {
	ids := allocatortest.New(t)
	ids.Create("orders", allocatortest.Definition{Fallback: "none"})
	service := newService(t, ids.Allocator)

	ids.Outage()
	assert.Equal(t, http.StatusServiceUnavailable, post(service, `{"item": "tea"}`).Code)
}

func TestBadOrdersAreRefused(t *testing.T) {
	service := newService(t, allocatortest.New(t, "orders").Allocator)
	for _, body := range []string{"", "tea", "{}", `{"item": "` + strings.Repeat("x", maxItemLength+1) + `"}`} {
		assert.Equal(t, http.StatusBadRequest, post(service, body).Code, body)
	}
}
