package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

func TestBusyDatabaseIsNoOutageToRemoteAllocators(t *testing.T) {
	w := newWorld(t, server.Config{})
	w.db.Edit(func(state *memstore.State) { state.Failure = store.ErrLocked })
	defer w.db.Edit(func(state *memstore.State) { state.Failure = nil })
	got := w.send(http.MethodPost, "/v1/store/get", `{"biz_tag":"orders"}`, "Content-Type", "application/json")
	got.fails(http.StatusServiceUnavailable, "busy", "holds a lock")
	require.Equal(t, "1", got.Header().Get("Retry-After"))
}

func TestStoreRoutesRefuseWhatTheyCannotRead(t *testing.T) {
	w := newWorld(t, server.Config{})
	post := func(path, body string) answer {
		return w.send(http.MethodPost, "/v1/store/"+path, body, "Content-Type", "application/json; charset=utf-8")
	}
	post("get", `{"biz_tag":"orders"}`).ok()
	post("get", `{"biz_tag":`).fails(http.StatusBadRequest, "bad_request", "cannot read the body")
	post("get", `{}`).fails(http.StatusConflict, "invalid_sequence", "1 to 128")
	post("fence", `{"manual":true}`).fails(http.StatusBadRequest, "bad_request", `unknown field "manual"`)
	post("get", `{"biz_tag":"`+strings.Repeat("x", 1<<20)+`"}`).fails(http.StatusRequestEntityTooLarge, "too_large", "send less")
	post("get_many", `{"biz_tags":[`+strings.Repeat(`"a",`, 500)+`"a"]}`).fails(http.StatusUnprocessableEntity, "refused", "500 at most")
	post("create", `{"biz_tag":"new"}`).fails(http.StatusNotFound, "no_route", "no such route")
	w.send(http.MethodPost, "/v1/store/check", "{}", "Content-Type", "text/plain").
		fails(http.StatusUnsupportedMediaType, "unsupported_media_type", "application/json")
}
