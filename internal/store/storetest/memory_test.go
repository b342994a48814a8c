package storetest_test

import (
	"testing"

	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/store/storetest"
)

// The fake that other tests rest on behaves as the real stores do.
func TestMemoryConformance(t *testing.T) {
	storetest.Run(t, func(*testing.T) storetest.Fixture {
		db := memstore.New(1)
		return storetest.Fixture{Store: db, Put: db.Put, FailOver: func() {
			db.Edit(func(state *memstore.State) { state.Server.LastWritten = "elsewhere" })
		}}
	})
}
