package admin_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Writers repeat one step in the background, and fail the test if it ever fails.
type writers struct {
	t       *testing.T
	group   sync.WaitGroup
	stopped atomic.Bool
	steps   chan error
}

func startWriters(t *testing.T, n int, step func() error) *writers {
	w := &writers{t: t, steps: make(chan error)}
	t.Cleanup(w.stop)
	for range n {
		w.group.Go(func() {
			// The pause leaves the processors to the change under test.
			for ; !w.stopped.Load(); time.Sleep(2 * time.Millisecond) {
				err := step()
				if err != nil {
					t.Error("a writer failed:", err)
				}
				select {
				case w.steps <- err:
				default:
				}
			}
		})
	}
	w.await()
	return w
}

// await returns once the writers have made some more steps.
func (w *writers) await() {
	for range 20 {
		require.NoError(w.t, <-w.steps)
	}
}

func (w *writers) stop() {
	w.stopped.Store(true)
	w.group.Wait()
}

// collected has the IDs that writers have drawn.
type collected struct {
	mutex sync.Mutex
	ids   []int64
}

func (c *collected) add(id int64, err error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err == nil {
		c.ids = append(c.ids, id)
	}
	return err
}
