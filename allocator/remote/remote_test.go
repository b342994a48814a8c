package remote_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log"
	"net/http/httptest"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/remote"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/snowflake"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var guarded = server.Config{Token: "sesame"}

func startServer() (url string, stop func()) {
	handler, err := servertest.Open(servertest.Memory("orders"), guarded)
	if err != nil {
		log.Fatal(err)
	}
	listening := httptest.NewServer(handler)
	return listening.URL, func() {
		listening.Close()
		handler.IDs.Close()
	}
}

func configFor(servers ...*servertest.Server) remote.Config {
	config := remote.Config{Token: guarded.Token}
	for _, running := range servers {
		config.Servers = append(config.Servers, running.URL)
	}
	return config
}

type client struct {
	*allocator.Allocator
	settings.Controls
}

func tryOpen(t testing.TB, config remote.Config, options ...allocator.Option) (c client, err error) {
	defaults := func(s *settings.Settings) {
		s.Controls, s.Logger = &c.Controls, servertest.Quiet
		s.OpenEmpty = true // so that a test knows which call reserves
	}
	if c.Allocator, err = remote.Open(t.Context(), config, append([]allocator.Option{defaults}, options...)...); err == nil {
		t.Cleanup(func() { require.NoError(t, c.Close()) })
	}
	return c, err
}

func open(t testing.TB, config remote.Config, options ...allocator.Option) client {
	t.Helper()
	c, err := tryOpen(t, config, options...)
	require.NoError(t, err)
	return c
}

// reserve returns the first ID of a new segment of orders.
func (c client) reserve(t *testing.T) int64 {
	t.Helper()
	orders, err := c.Sequence(t.Context(), "orders")
	require.NoError(t, err)
	c.DropBuffers()
	id, err := orders.Next(t.Context())
	require.NoError(t, err)
	return id
}

func TestMovesOnThenFallsBackThenReturns(t *testing.T) {
	db := servertest.Memory("orders")
	first, second := servertest.Start(t, db, guarded), servertest.Start(t, db, guarded)
	ids := open(t, configFor(first, second))
	require.EqualValues(t, 1, ids.reserve(t))

	first.Suffer(servertest.Dead)
	require.EqualValues(t, 1001, ids.reserve(t))
	require.NoError(t, ids.Heartbeat(t.Context()))
	require.Zero(t, ids.Stats().Outages)

	second.Suffer(servertest.Dead)
	parts, err := snowflake.Snowflake53.Decode(ids.reserve(t))
	require.NoError(t, err)
	require.Equal(t, ids.Stats().Lease.Worker, parts.Worker)
	require.WithinDuration(t, time.Now(), parts.Time, time.Minute)
	require.Contains(t, ids.Stats().Database.Cause, second.URL)

	first.Suffer(nil)
	require.NoError(t, ids.Wait(t.Context()))
	require.Less(t, ids.reserve(t), int64(sequence.FallbackFloor))
}

func TestAnUnusedSequenceHasNumbersWhenTheServerDies(t *testing.T) {
	running := servertest.Start(t, servertest.Memory("orders"), guarded)
	ids := open(t, configFor(running), func(s *settings.Settings) { s.OpenEmpty = false })
	orders, err := ids.Sequence(t.Context(), "orders")
	require.NoError(t, err)
	require.NoError(t, ids.Wait(t.Context()))
	running.Suffer(servertest.Dead)
	id, err := orders.Next(t.Context())
	require.NoError(t, err)
	require.False(t, allocator.IsFallback(id))
	running.Suffer(nil)
}

func TestFallsBackWhenTheServersLoseTheirDatabase(t *testing.T) {
	db := servertest.Memory("orders")
	ids := open(t, configFor(servertest.Start(t, db, guarded)))
	ids.reserve(t)
	db.Edit(func(state *memstore.State) { state.Failure = errors.New("the disk is full") })
	require.True(t, allocator.IsFallback(ids.reserve(t)))
	require.Contains(t, ids.Stats().Database.Cause, "the disk is full")
}

func TestSkipsPastWhatTheDatabaseLost(t *testing.T) {
	for name, lastWritten := range map[string]string{"failover": "elsewhere", "restore": "memory"} {
		t.Run(name, func(t *testing.T) {
			db := servertest.Memory("orders")
			running := servertest.Start(t, db, guarded)
			var backup memstore.State
			db.Edit(func(state *memstore.State) { backup = state.Clone() })
			ids := open(t, configFor(running))
			ids.reserve(t)
			lost := ids.Stats().Lease
			backup.Server.LastWritten = lastWritten
			db.Edit(func(state *memstore.State) { *state = backup })

			require.InDelta(t, 3e11, ids.reserve(t), 2e11)
			require.NoError(t, ids.Heartbeat(t.Context()))
			worker, _, err := db.Worker(t.Context(), lost.Worker)
			require.NoError(t, err)
			require.Greater(t, worker.Until, lost.Until.Unix(), "nobody else may get the lost lease's time")
		})
	}
}

func TestCloseReleasesTheLease(t *testing.T) {
	db := servertest.Memory()
	ids := open(t, configFor(servertest.Start(t, db, guarded)))
	id := ids.Stats().Lease.Worker
	require.NoError(t, ids.Heartbeat(t.Context()))
	require.NoError(t, ids.Close())
	worker, now, err := db.Worker(t.Context(), id)
	require.NoError(t, err)
	require.Zero(t, worker.Token)
	require.LessOrEqual(t, worker.Until, now.Unix()+1)
}

func TestStartsDuringAnOutageFromItsStateDirectory(t *testing.T) {
	running, state := servertest.Start(t, servertest.Memory("orders"), guarded), allocator.WithStateDir(t.TempDir())
	earlier := open(t, configFor(running), state)
	earlier.reserve(t)
	require.NoError(t, earlier.Close())

	running.Suffer(servertest.Dead)
	_, err := tryOpen(t, configFor(running))
	require.ErrorIs(t, err, allocator.ErrUnavailable)
	require.True(t, allocator.IsFallback(open(t, configFor(running), state).reserve(t)))
}

func TestWrongTokenIsNoOutage(t *testing.T) {
	db := servertest.Memory("orders")
	up, dead := servertest.Start(t, db, guarded), servertest.Start(t, db, guarded)
	dead.Suffer(servertest.Dead)
	for _, config := range []remote.Config{configFor(up), configFor(dead, up)} {
		for _, config.Token = range []string{"", "barley"} {
			_, err := tryOpen(t, config, allocator.WithDeferredConnect())
			require.ErrorContains(t, err, "missing or wrong")
			require.NotErrorIs(t, err, allocator.ErrUnavailable)
		}
	}
	changed := servertest.Start(t, db, server.Config{Token: "barley"})
	require.EqualValues(t, 1, open(t, configFor(changed, up)).reserve(t), "a token is changed one server at a time")
}

func TestTLS(t *testing.T) {
	listening := httptest.NewUnstartedServer(servertest.New(t, servertest.Memory("orders"), guarded))
	listening.Config.ErrorLog = log.New(t.Output(), "", 0)
	listening.StartTLS()
	t.Cleanup(listening.Close)
	config := remote.Config{Servers: []string{listening.URL}, Token: guarded.Token}
	_, err := tryOpen(t, config, allocator.WithDeferredConnect())
	require.ErrorContains(t, err, "put its CA")

	config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	config.TLS.RootCAs.AddCert(listening.Certificate())
	require.EqualValues(t, 1, open(t, config).reserve(t))
}

func TestChangesNoDefinition(t *testing.T) {
	config := configFor(servertest.Start(t, servertest.Memory(), guarded))
	_, err := tryOpen(t, config, allocator.WithMigrate())
	require.ErrorContains(t, err, "idalloc migrate")
	ids := open(t, config)
	_, err = ids.Ensure(t.Context(), "orders")
	require.ErrorContains(t, err, "idalloc create")
	_, err = ids.Sequence(t.Context(), "orders")
	require.ErrorIs(t, err, allocator.ErrNotFound)
}

func TestVestaIDsSayTheyCameFromACentralServer(t *testing.T) {
	ids := open(t, configFor(servertest.Start(t, servertest.Memory(), guarded)))
	with := func(layout *snowflake.Layout, kind snowflake.Kind, value int64) *snowflake.Layout {
		layout, err := layout.With(kind, value)
		require.NoError(t, err)
		return layout
	}
	seen := map[int64]bool{}
	for layout, want := range map[*snowflake.Layout]snowflake.Parts{
		snowflake.Vesta: {Method: 1},
		with(snowflake.Vesta, snowflake.Method, 1):        {Method: 1},
		with(snowflake.Vesta, snowflake.Type, 1):          {Method: 1, Type: 1},
		with(snowflake.VestaLegacy, snowflake.Version, 1): {Method: 1, Version: 1},
		with(snowflake.Vesta, snowflake.Method, 3):        {Method: 3},
		snowflake.Leaf: {},
	} {
		id, err := ids.Snowflake(t.Context(), layout)
		require.NoError(t, err)
		require.False(t, seen[id])
		seen[id] = true
		got, err := layout.Decode(id)
		require.NoError(t, err)
		require.WithinDuration(t, time.Now(), got.Time, time.Minute)
		want.Time, want.Sequence, want.Worker = got.Time, got.Sequence, ids.Stats().Lease.Worker
		require.Equal(t, want, got)
	}
}

func TestLinksNoServerCode(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(linked), "internal/store/httpstore")
	require.NotRegexp(t, `sqlite|prometheus|cobra|internal/server`, string(linked))
}
