package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"unicode/utf8"

	"github.com/idalloc/idalloc/allocator"
)

func routes(orders *store) *http.ServeMux {
	mux := http.NewServeMux()

	mux.HandleFunc("POST /orders", func(w http.ResponseWriter, r *http.Request) {
		var wanted order
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 4096)).Decode(&wanted)
		if err != nil || wanted.Item == "" || utf8.RuneCountInString(wanted.Item) > maxItemLength {
			http.Error(w, fmt.Sprintf(`send {"item": "..."}, with 1 to %d characters`, maxItemLength), http.StatusBadRequest)
			return
		}
		created, err := orders.create(r.Context(), wanted.Item)
		respond(w, http.StatusCreated, created, err)
	})

	mux.HandleFunc("GET /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
		if err != nil {
			http.Error(w, "an order's ID is a 64-bit integer", http.StatusBadRequest)
			return
		}
		found, err := orders.find(r.Context(), id)
		respond(w, http.StatusOK, found, err)
	})

	// Readiness does not ask the ID database: the service works without it.
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	return mux
}

func respond(w http.ResponseWriter, status int, result order, err error) {
	switch {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(result) // fails only if the client has gone
	case errors.Is(err, sql.ErrNoRows):
		http.Error(w, "no such order", http.StatusNotFound)
	case errors.Is(err, allocator.ErrUnavailable):
		http.Error(w, "try again shortly", http.StatusServiceUnavailable)
	default:
		slog.Error("request failed", "cause", err)
		http.Error(w, "internal error", http.StatusInternalServerError)
	}
}
