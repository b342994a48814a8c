package server_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/snowflake"
)

func TestVestaIDsSayTheyCameByREST(t *testing.T) {
	for _, preset := range []*snowflake.Layout{snowflake.Vesta, snowflake.VestaLegacy} {
		for idType := range int64(2) {
			layout, err := preset.With(snowflake.Type, idType)
			require.NoError(t, err)
			w := newWorld(t, server.Config{Vesta: layout})
			parts, err := preset.Decode(w.get("/genid").number())
			require.NoError(t, err)
			require.WithinDuration(t, time.Now(), parts.Time, time.Minute)
			require.Equal(t, [3]int64{2, idType, w.IDs.Stats().Lease.Worker}, [3]int64{parts.Method, parts.Type, parts.Worker})
		}
	}
}

// The IDs are from vesta's own code.
func TestVestaExplainsAndMakes(t *testing.T) {
	w := newWorld(t, server.Config{Zone: china})
	for _, c := range []struct{ id, fields, query string }{
		{
			"3041766893334270204", `{"machine":252,"seq":503524,"time":685382526,"genMethod":2,"type":0,"version":0}`,
			"time=685382526&seq=503524&machine=252",
		},
		{
			"-7686048746001272602", `{"machine":230,"seq":266364,"time":358002061,"genMethod":1,"type":0,"version":1}`,
			"time=358002061&seq=266364&machine=230&genMethod=1&version=1",
		},
		{
			"4611686018428436480", `{"machine":0,"seq":0,"time":1,"genMethod":0,"type":1,"version":0}`,
			"time=1&seq=0&machine=-1&genMethod=0&type=1&version=-1",
		},
	} {
		require.JSONEq(t, c.fields, w.get("/expid?id="+c.id).ok())
		require.Equal(t, c.id, w.get("/makeid?"+c.query).ok())
	}
	require.Equal(t, "Thu May 28 16:05:39 CST 2015", w.get("/transtime?time=12758739").ok())

	for target, advice := range map[string]string{
		"/expid":                        "id is missing",
		"/transtime?time=1432800339000": "as /expid shows it",
		"/makeid?time=1":                "seq is missing",
		"/makeid?time=1&seq=1048576":    "0 to 1048575",
		"/makeid?time=1&seq=1&type=2":   "0 to 1",
	} {
		w.get(target).fails(http.StatusBadRequest, "bad_request", advice)
	}
}
