package allocator_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

func savedState(t *testing.T, w *world) (dir string) {
	dir = t.TempDir()
	w.define("s", stepOf(10))
	w.define("off", func(r *sequence.Row) { r.Fallback = sequence.FallbackNone })
	ids := w.open(allocator.WithStateDir(dir))
	w.sequence(ids, "s")
	w.sequence(ids, "off")
	require.NoError(t, ids.Wait(t.Context())) // 1 to 10 are then reserved, and become a gap
	require.NoError(t, ids.Close())
	return dir
}

func TestStartsDuringAnOutage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		dir := savedState(t, w)
		w.fail(errRefused)
		var last int64
		for range 3 {
			ids := w.open(allocator.WithStateDir(dir))
			id := w.draw(w.sequence(ids, "S"), 1)
			require.Greater(t, id, max(last, sequence.FallbackFloor), "no time passes, so only the ceiling keeps these apart")
			last = id
			require.NoError(t, ids.Close())
		}

		ids := w.open(allocator.WithStateDir(dir))
		_, err := w.sequence(ids, "off").Next(t.Context())
		require.ErrorIs(t, err, allocator.ErrUnavailable)
		_, err = w.tryOpen(allocator.WithStateDir(dir))
		require.ErrorContains(t, err, "nothing has been saved", "a second process must not share the lease")

		s, worker := w.sequence(ids, "s"), ids.Stats().Lease.Worker
		w.fail(nil)
		time.Sleep(2 * time.Second)
		require.EqualValues(t, 11, w.draw(s, 1))
		require.Equal(t, worker, ids.Stats().Lease.Worker)
	})
}

func TestStateThatCannotBeTrustedIsRefused(t *testing.T) {
	edit := func(old, with string) func(*testing.T, string) string {
		return func(t *testing.T, dir string) string {
			path := filepath.Join(dir, "slot-0.lease.json")
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, bytes.Replace(text, []byte(old), []byte(with), 1), 0o600))
			return dir
		}
	}
	for want, spoil := range map[string]func(*testing.T, string) string{
		"is damaged":       edit(`"ceiling":1`, `"ceiling":`),
		"another host":     edit(`"host":"`, `"host":"x`),
		"another database": edit(`"database":"`, `"database":"x`),
		"a later release":  edit(`"format":1`, `"format":2`),
		"is a copy": func(t *testing.T, dir string) string {
			clone := t.TempDir()
			require.NoError(t, os.CopyFS(clone, os.DirFS(dir)))
			return clone
		},
	} {
		inWorld(t, func(t *testing.T, w *world) {
			dir := spoil(t, savedState(t, w))
			w.fail(errRefused)
			_, err := w.tryOpen(allocator.WithStateDir(dir))
			require.ErrorIs(t, err, allocator.ErrUnavailable)
			require.ErrorContains(t, err, want)
			w.fail(nil)
			require.True(t, w.open(allocator.WithStateDir(dir)).Stats().Lease.Ready, "with the database up it is simply replaced")
		})
	}
}

func TestStateOfTablesThatWereMadeAnewIsIgnored(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		dir := savedState(t, w)
		w.Edit(func(state *memstore.State) {
			state.Server.Installation++
			for i := range state.Workers {
				state.Workers[i] = store.Worker{ID: int64(i + 1)}
			}
		})
		require.EqualValues(t, 11, w.draw(w.sequence(w.open(allocator.WithStateDir(dir)), "s"), 1), "this is no rewind to fence")
	})
}

func TestRemovingTheLockFileDoesNotShareTheLease(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		dir := savedState(t, w)
		w.fail(errRefused)
		first := w.sequence(w.open(allocator.WithStateDir(dir)), "s")
		w.draw(first, 1)
		require.NoError(t, os.Remove(filepath.Join(dir, "slot-0.lock")))
		second := w.sequence(w.open(allocator.WithStateDir(dir)), "s")
		time.Sleep(time.Minute)
		_, err := first.Next(t.Context())
		require.ErrorContains(t, err, "was removed")
		requireSnowflake(t, w.draw(second, 1))
	})
}
