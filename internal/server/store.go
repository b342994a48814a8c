package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"

	"github.com/idalloc/idalloc/internal/server/central"
	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// storeRoute serves one call of remote allocators.
func storeRoute[Request, Reply any](s *Server, call httpstore.Call[Request, Reply], answer func(central.Client, context.Context, Request) (Reply, error)) route {
	return route{path: call.Path, methods: []string{http.MethodPost}, right: tokens.Remote, handle: func(w http.ResponseWriter, r *http.Request) error {
		// A browser sends this type to another site only with that site's leave.
		if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != typeJSON[0] {
			return httpError(http.StatusUnsupportedMediaType, "unsupported_media_type", "send the body with Content-Type: application/json")
		}
		// An unknown field may be a condition of a later release, which must not go untested.
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		var request Request
		if err := decoder.Decode(&request); err != nil {
			return unreadable(fmt.Errorf("cannot read the body: %w: see /v1/openapi.yaml, and upgrade servers before clients", err))
		}
		result, err := answer(central.Client{Service: s.central, Token: tokenOf(r)}, r.Context(), request)
		switch {
		case err == nil:
			replyJSON(w, http.StatusOK, result)
		case errors.Is(err, central.ErrRefused):
			return httpError(http.StatusUnprocessableEntity, httpstore.CodeRefused, err.Error())
		}
		return err
	}}
}
