package buffer_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/buffer"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/segment"
)

const substitute = -1

var errDown = errors.New("down")

// counting is a source of 1, 2, 3 and so on that can be slow or down.
type counting struct {
	size      int64
	buffering buffer.Buffering
	latency   time.Duration

	reserved, rechecks atomic.Int64
	down               atomic.Bool
}

func (s *counting) Reserve(buffer.Usage) (segment.Segment, buffer.Buffering, error) {
	if s.down.Load() {
		return segment.Segment{}, 0, errDown
	}
	first := s.reserved.Add(s.size) - s.size + 1
	time.Sleep(s.latency)
	return segment.Segment{First: first, Increment: 1, Count: s.size}, s.buffering, nil
}

func (s *counting) Cover() sequence.Cover { return sequence.Cover{} }

func (s *counting) Recheck() { s.rechecks.Add(1) }

func (s *counting) Unavailable() error {
	if s.down.Load() {
		return errDown
	}
	return nil
}

func (s *counting) Substitute(_ context.Context, cause error) (int64, error) {
	if errors.Is(cause, errDown) {
		return substitute, nil
	}
	return 0, cause
}

func draw(t *testing.T, next func(context.Context) (int64, error), n int) (last int64) {
	t.Helper()
	for range n {
		var err error
		last, err = next(t.Context())
		require.NoError(t, err)
	}
	return last
}

func TestReservesAheadAfterATenth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &counting{size: 1000, latency: time.Second}
		buffer := buffer.New(source)
		draw(t, buffer.Next, 100)
		synctest.Wait()
		require.EqualValues(t, 1000, source.reserved.Load())
		draw(t, buffer.Next, 1)
		time.Sleep(2 * time.Second)
		require.EqualValues(t, 2000, source.reserved.Load())

		began := time.Now()
		require.EqualValues(t, 1100, draw(t, buffer.Next, 999))
		require.Zero(t, time.Since(began), "crossing into the next segment must not wait")
		status := buffer.Status()
		require.Equal(t, [2]int64{1100, 900}, [2]int64{status.Issued, status.Buffered})
		require.InDelta(t, 1100.0/3, status.Rate, 0.01)
	})
}

func TestSingleBufferNeverReservesAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &counting{size: 10, buffering: buffer.Single}
		draw(t, buffer.New(source).Next, 10)
		synctest.Wait()
		require.EqualValues(t, 10, source.reserved.Load())
	})
}

func TestEveryNumberIsHandedOutOnce(t *testing.T) {
	for _, size := range []int64{1, 7, 5000} {
		buffer := buffer.New(&counting{size: size})
		drawn := make([][]int64, 9)
		var wg sync.WaitGroup
		for i := range drawn {
			wg.Go(func() {
				cursor := buffer.Cursor()
				for round := range 1500 {
					batch := make([]int64, 1)
					var err error
					switch i % 3 {
					case 0:
						batch[0], err = buffer.Next(t.Context())
					case 1:
						batch[0], err = cursor.Next(t.Context())
					default:
						batch = make([]int64, round%5)
						err = buffer.Fill(t.Context(), batch)
					}
					assert.NoError(t, err)
					drawn[i] = append(drawn[i], batch...)
					if round%200 == 0 {
						buffer.Park()
						buffer.Trim(func(s segment.Segment) segment.Segment { return s })
					}
				}
			})
		}
		wg.Wait()
		buffer.Close(errDown)
		for _, one := range drawn {
			require.True(t, slices.IsSorted(one), "one goroutine's numbers rise")
		}
		all := slices.Sorted(slices.Values(slices.Concat(drawn...)))
		require.Len(t, slices.Compact(slices.Clone(all)), len(all))
		require.Positive(t, all[0])
	}
}

func TestGivingUpDoesNotCancelTheReservation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		buffer := buffer.New(&counting{size: 100, latency: time.Second})
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := buffer.Next(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.EqualValues(t, 1, draw(t, buffer.Next, 1))
	})
}

func TestUnbufferedNeverServesANumberReservedBeforeTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		buffer := buffer.New(&counting{size: 1, buffering: buffer.Unbuffered, latency: time.Second})
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := buffer.Next(ctx)
		require.Error(t, err)
		require.EqualValues(t, 2, draw(t, buffer.Next, 1))
		require.Zero(t, buffer.Status().Buffered)
	})
}

func TestBufferedNumbersComeBeforeSubstitutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &counting{size: 10}
		buffer := buffer.New(source)
		draw(t, buffer.Next, 1)
		synctest.Wait()
		source.down.Store(true)
		buffer.Park()
		require.EqualValues(t, 20, draw(t, buffer.Next, 19))
		require.EqualValues(t, substitute, draw(t, new(buffer.Cursor()).Next, 3))
		synctest.Wait()

		source.down.Store(false)
		buffer.Retry()
		require.EqualValues(t, 10, buffer.Status().Buffered)
	})
}

func TestParkedNumbersWaitForARecheck(t *testing.T) {
	source := &counting{size: 1000}
	buffer := buffer.New(source)
	draw(t, buffer.Next, 1)
	buffer.Park()
	require.Zero(t, source.rechecks.Load())
	require.EqualValues(t, 3, draw(t, buffer.Next, 2))
	require.EqualValues(t, 1, source.rechecks.Load())
}

func TestCursor(t *testing.T) {
	buffer := buffer.New(&counting{size: 1e6})
	cursor := buffer.Cursor()
	_, ok := cursor.Current()
	require.False(t, ok)
	require.EqualValues(t, 5, draw(t, func(ctx context.Context) (int64, error) { return new(buffer.Cursor()).Next(ctx) }, 5),
		"a cursor that is used once wastes nothing")
	require.EqualValues(t, 105, draw(t, cursor.Next, 100))
	current, ok := cursor.Current()
	require.True(t, ok)
	require.EqualValues(t, 105, current)

	buffer.Trim(func(segment.Segment) segment.Segment { return segment.Segment{} })
	require.EqualValues(t, 1e6+1, draw(t, cursor.Next, 1), "its block goes with the buffer")
	draw(t, cursor.Next, 100)
	buffer.Close(context.Canceled)
	_, err := cursor.Next(t.Context())
	require.ErrorIs(t, err, context.Canceled)
}

func TestDrawingAllocatesNothing(t *testing.T) {
	buffer := buffer.New(&counting{size: 1e9})
	cursor, batch := buffer.Cursor(), make([]int64, 10)
	require.Zero(t, testing.AllocsPerRun(1000, func() {
		_, _ = buffer.Next(context.Background())
		_, _ = cursor.Next(context.Background())
		_ = buffer.Fill(context.Background(), batch)
	}))
}

// exhausted fails each reservation, and is asked for a slow recheck during the first.
type exhausted struct {
	counting
	buffer *buffer.Buffer
}

var errExhausted = errors.New("exhausted")

func (s *exhausted) Reserve(buffer.Usage) (segment.Segment, buffer.Buffering, error) {
	if s.reserved.Add(1) == 1 {
		s.buffer.Recheck()
	}
	return segment.Segment{}, 0, errExhausted
}

func (s *exhausted) Recheck() { time.Sleep(time.Second) }

func TestACallerWhoComesDuringARecheckAfterAFailureIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &exhausted{}
		source.buffer = buffer.New(source)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for range 2 {
			_, err := source.buffer.Next(ctx)
			require.ErrorIs(t, err, errExhausted)
			synctest.Wait()
		}
	})
}
