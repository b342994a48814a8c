package asynclog

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// stuck blocks until it is freed.
type stuck struct {
	bytes.Buffer
	freed chan struct{}
}

func (s *stuck) Write(line []byte) (int, error) {
	<-s.freed
	return s.Buffer.Write(line)
}

func TestAStuckHandlerHoldsUpNobodyAndLosesOnlyWhatOverflows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &stuck{freed: make(chan struct{})}
		queue := New(slog.New(slog.NewTextHandler(out, nil)))
		log := queue.Logger().With("pod", 7).WithGroup("g")
		log.Debug("below the level")
		log.Info("first")
		synctest.Wait()
		for i := range maxQueued + 3 {
			log.Info("more", "i", i)
		}
		began := time.Now()
		queue.Flush(time.Second)
		require.Equal(t, time.Second, time.Since(began))

		close(out.freed)
		queue.Flush(time.Second)
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		require.Len(t, lines, 1+maxQueued+1)
		require.Contains(t, lines[0], "msg=first pod=7")
		require.Contains(t, lines[maxQueued], "g.i=4095")
		require.Contains(t, lines[maxQueued+1], "count=3")
	})
}
