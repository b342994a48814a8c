package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
)

func TestStatusPageShowsTroubleThenTheBusiest(t *testing.T) {
	w := newWorld(t, server.Config{})
	for i := range 1200 {
		w.put(fmt.Sprintf("tenant-%04d", i), func(*sequence.Row) {})
	}
	_, err := w.IDs.Preload(t.Context(), "")
	require.NoError(t, err)
	w.get("/v1/sequences/tenant-1100/batch?count=5").ok()
	w.put("tiny", func(r *sequence.Row) { r.MaxValue = sequence.Int(1) })
	w.get("/v1/sequences/tiny/next").ok()

	page := w.get("/").ok()
	require.Contains(t, page, "Showing 200 of 1,202")
	require.Regexp(t, `(?s)tiny<p class="cause">All its numbers are reserved.*tenant-1100`, page)
	require.Equal(t, strings.Index(page, "tenant-"), strings.Index(page, "tenant-1100"))
	require.Contains(t, w.get("/?name=TENANT-09").ok(), "Showing 100 of 100")
	require.Contains(t, w.get("/?name=%3Cb%3E").ok(), "No sequence has “&lt;b&gt;”")
}
