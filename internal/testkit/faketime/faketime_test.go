package faketime_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

// With synctest.Test in its place, this crashes under the race detector.
func TestDueTimersFireFromManyGoroutines(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		began := time.Now()
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				for range 5000 {
					fired := make(chan struct{})
					time.AfterFunc(0, func() { close(fired) })
					<-fired
				}
			})
		}
		callers.Wait()
		require.Zero(t, time.Since(began))
	})
}
