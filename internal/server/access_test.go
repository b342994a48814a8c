package server_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
)

func TestEveryRouteButHealthWantsTheToken(t *testing.T) {
	w := newWorld(t, server.Config{Token: "sesame"})
	require.Equal(t, "1", w.get("/api/segment/get/orders", "Authorization", "Bearer sesame").ok())
	for path, route := range w.Routes() {
		target := strings.NewReplacer("{name}", "orders", "{key}", "orders").Replace(path)
		for _, given := range []string{"", "Bearer", "Bearer sesam", "Bearer sesame2", "Bearer SESAME", "sesame"} {
			got := w.send(route.Methods[0], target, "", "Authorization", given)
			if path == "/healthz" {
				got.ok()
				continue
			}
			if strings.HasPrefix(path, "/tinyid/") {
				continue // they fail in their own way
			}
			if require.Equal(t, http.StatusUnauthorized, got.Code); path != "/" {
				got.fails(http.StatusUnauthorized, "unauthorized", "token")
			}
			require.NotEmpty(t, got.Header().Get("WWW-Authenticate"))
		}
	}
	require.Equal(t, "2", w.get("/api/segment/get/orders", "Authorization", "bearer  sesame").ok())
}

func TestTokenAsAParameterOpensTinyidRoutesAlone(t *testing.T) {
	w := newWorld(t, server.Config{Token: "sesame"})
	for path, route := range w.Routes() {
		if path != "/healthz" && !strings.HasPrefix(path, "/tinyid/") {
			target := strings.NewReplacer("{name}", "orders", "{key}", "orders").Replace(path)
			require.Equal(t, http.StatusUnauthorized, w.send(route.Methods[0], target+"?token=sesame", "").Code, path)
		}
	}
	for _, target := range []string{"/tinyid/id/../../genid", "/tinyid/id/%2E%2E/%2E%2E/genid", "/tinyid%2Fid%2FnextId"} {
		require.NotEqual(t, http.StatusOK, w.get(target).Code, target)
	}
}

func TestPasswordOpensTheStatusPageAlone(t *testing.T) {
	w := newWorld(t, server.Config{Token: "sesame"})
	signedIn := func(target, password string) answer {
		request := httptest.NewRequest(http.MethodGet, target, nil)
		request.SetBasicAuth("anyone", password)
		return w.do(request)
	}
	signedIn("/", "sesame").ok()
	refused := signedIn("/", "barley")
	require.Equal(t, http.StatusUnauthorized, refused.Code)
	require.Contains(t, refused.Body.String(), "<dt>Password</dt>")
	signedIn("/genid", "sesame").fails(http.StatusUnauthorized, "unauthorized", "Bearer")
}

func TestServerWithoutTokenAnswersToLocalNamesAlone(t *testing.T) {
	w := newWorld(t, server.Config{}).closed()
	for _, host := range []string{"localhost", "LocalHost:8080", "127.0.0.1:8080", "[::1]:8080"} {
		w.get("http://" + host + "/genid").ok()
	}
	w.get("http://localhost.example:8080/genid").fails(http.StatusForbidden, "forbidden", "--no-auth")
}

// closed swaps the server for one that was given neither a token nor leave to do without.
func (w world) closed() world {
	var err error
	w.Server, err = server.New(server.Config{IDs: w.IDs, Controls: w.Controls, Reader: servertest.Memory(), Logger: servertest.Quiet})
	require.NoError(w.t, err)
	return w
}

func TestServerWithoutATokenRefusesAListenerBeyondLoopback(t *testing.T) {
	w := newWorld(t, server.Config{}).closed()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	// pipes claim to be on all interfaces, and listen on none.
	require.ErrorContains(t, w.Serve(ctx, &pipes{closed: make(chan struct{})}, nil), "other machines can reach")
}
