package allocator_test

import (
	"bufio"
	"cmp"
	"os/exec"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/remote"
	"github.com/idalloc/idalloc/integration_test/rig"
)

// viaServer returns an allocator on an `idalloc serve` of the given release.
func viaServer(t *testing.T, binary, dsn string) *allocator.Allocator {
	server := exec.CommandContext(t.Context(), binary, "serve", "--listen", "127.0.0.1:0", "--dsn", dsn)
	log, err := server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	var url string
	for lines := bufio.NewScanner(log); url == "" && lines.Scan(); {
		url = regexp.MustCompile(`http://[\d.:]+`).FindString(lines.Text())
	}
	ids, err := remote.Open(t.Context(), remote.Config{Servers: []string{url}}, quiet, allocator.WithoutFallback())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ids.Close()) })
	return ids
}

func TestCallersWhoShareAReservationStayInOrderAcrossProcesses(t *testing.T) {
	t.Parallel()
	const goroutines, each = 100, 20
	db := migrated(t, rig.Shared(t), unbufferedRow)
	processes := []*allocator.Allocator{
		open(t, db.DSN), open(t, db.DSN), viaServer(t, rig.Binary(t), db.DSN), viaServer(t, rig.SecondRelease(t), db.DSN),
	}
	type call struct {
		asked, answered time.Time
		id              int64
	}
	calls := make([]call, len(processes)*goroutines*each)
	var group errgroup.Group
	for i, own := range slices.Collect(slices.Chunk(calls, each)) {
		sequence := openSequence(t, processes[i%len(processes)], "unbuffered")
		group.Go(func() (err error) {
			for n := 0; n < each && err == nil; n++ {
				own[n].asked = time.Now()
				own[n].id, err = sequence.Next(t.Context())
				own[n].answered = time.Now()
			}
			return err
		})
	}
	require.NoError(t, group.Wait())

	slices.SortFunc(calls, func(a, b call) int { return cmp.Compare(a.id, b.id) })
	var lastAsked time.Time
	for i, c := range calls {
		require.EqualValues(t, i+1, c.id)
		require.False(t, c.answered.Before(lastAsked), "%d was handed out before the caller of a lower number had asked", c.id)
		if c.asked.After(lastAsked) {
			lastAsked = c.asked
		}
	}
	for _, ids := range processes {
		require.Less(t, ids.Stats().Database.Reservations, int64(goroutines*each/2), "callers shared no reservations")
	}
}
