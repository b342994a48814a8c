package outage

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

// scripted rehearses a cut from 1 s to 3 s with one process that makes 100 calls a second, and gets
// numbers except from 1.5 s to dryUntil, when it gets whatever dry returns.
func scripted(t *testing.T, dryUntil time.Duration, dry func(call int64) (ledger.ID, error)) (result Result) {
	faketime.Test(t, func(t *testing.T) {
		start := time.Now()
		var calls int64
		source := func(context.Context) (ledger.ID, error) {
			calls++
			if at := time.Since(start); at > 1500*time.Millisecond && at < dryUntil {
				return dry(calls)
			}
			return ledger.Int(calls), nil
		}
		plan := Plan{Processes: 1, ProcessRate: 100, Before: time.Second, Down: 2 * time.Second, After: time.Second, Tick: time.Second}
		var err error
		result, err = rehearse(t.Context(), new(netfault.Link), []contender.Source{source}, plan, func(Tick) {})
		require.NoError(t, err)
	})
	return result
}

func fallBack(call int64) (ledger.ID, error) { return ledger.Int(sequence.FallbackFloor + call), nil }

func TestTimelineFollowsTheCut(t *testing.T) {
	r := scripted(t, 3250*time.Millisecond, fallBack)
	assert.NoError(t, r.Err())
	assert.Equal(t, []Tick{
		{1, false, Counts{100, 0, 0}, 100},
		{2, true, Counts{50, 50, 0}, sequence.FallbackFloor + 200},
		{3, true, Counts{0, 100, 0}, sequence.FallbackFloor + 300},
		{4, false, Counts{75, 25, 0}, 400},
		{5, false, Counts{100, 0, 0}, 500},
	}, r.Timeline)
	assert.InDelta(t, 0.5, *r.BufferedSeconds, 0.01)
	assert.InDelta(t, 0.25, *r.RecoverySeconds, 0.01)
}

func TestADuplicateFails(t *testing.T) {
	r := scripted(t, 2*time.Second, func(int64) (ledger.ID, error) { return ledger.Int(sequence.FallbackFloor), nil })
	assert.EqualValues(t, 49, r.Duplicates)
	assert.Error(t, r.Err())
}

func TestAFailedCallFails(t *testing.T) {
	r := scripted(t, 2*time.Second, func(int64) (ledger.ID, error) {
		time.Sleep(5 * time.Millisecond)
		return ledger.ID{}, errors.New("dry")
	})
	assert.EqualValues(t, 50, r.FailedCalls)
	assert.Equal(t, "dry", r.FirstError)
	assert.InDelta(t, 5, r.LongestStallMS, 0.001)
	assert.Error(t, r.Err())
}

func TestNeverComingBackFails(t *testing.T) {
	r := scripted(t, time.Hour, fallBack)
	assert.Nil(t, r.RecoverySeconds)
	assert.Len(t, r.Timeline, 18)
	assert.Error(t, r.Err())
}
