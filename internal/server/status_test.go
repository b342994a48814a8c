package server_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
)

func TestStatusPageListsAndFilters(t *testing.T) {
	w := newWorld(t, server.Config{})
	for i := range 1200 {
		w.put(fmt.Sprintf("tenant-%04d", i), func(*sequence.Row) {})
	}
	_, err := w.IDs.Preload(t.Context(), "")
	require.NoError(t, err)
	require.Contains(t, w.get("/").ok(), "Showing 200 of 1,201")
	require.Contains(t, w.get("/?name=TENANT-09").ok(), "Showing 100 of 100")
	require.Contains(t, w.get("/?name=%3Cb%3E").ok(), "No sequence has “&lt;b&gt;”")
}

func TestStatusPageSaysWhatKeepsABufferBelowItsCover(t *testing.T) {
	w := newWorld(t, server.Config{})
	w.put("small", func(r *sequence.Row) { r.MaxStep = 1000 })
	w.get("/v1/sequences/small/batch?count=500").ok()
	require.Contains(t, w.get("/").ok(), "its cover of 1h is cut short by max_step: raise max_step to 100000, or lower cover")
}

func TestBannerSaysWhatNeedsAttention(t *testing.T) {
	for _, c := range []struct {
		full, nearlyFull int
		want             []string
	}{
		{0, 0, []string{"idalloc: ok", `class="banner ok"`, "The database is up."}},
		{0, 1, []string{"idalloc: nearly full", `class="banner warning"`, "1 sequence is nearly full.", "99.9%"}},
		{0, 300, []string{"at least 200 sequences are nearly full."}},
		{5, 3, []string{"idalloc: failing", "5 sequences are failing.", "--max-value none</code>", "And 2 more", "100.0%"}},
	} {
		w := newWorld(t, server.Config{})
		for i := range c.full + c.nearlyFull {
			w.put(fmt.Sprint("s", i), func(r *sequence.Row) {
				if r.MaxID, r.MaxValue = 1_000_000, sequence.Int(1_000_000); i < c.full {
					r.MaxID++
				}
			})
		}
		page := w.get("/").ok()
		for _, want := range c.want {
			require.Contains(t, page, want)
		}
	}
}

func TestANameInARemedyStaysText(t *testing.T) {
	w := newWorld(t, server.Config{})
	w.put("<b>`it's`", func(r *sequence.Row) { r.MaxID, r.MaxValue = 95, sequence.Int(100) })
	require.Contains(t, w.get("/").ok(), "<code>idalloc alter &#39;&lt;b&gt;`it&#39;\\&#39;&#39;s`&#39; --max-value none</code>")
}
