package health_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/store"
)

var (
	start      = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	errRefused = errors.New("connection refused")
)

func at(seconds float64) time.Time { return start.Add(time.Duration(seconds * float64(time.Second))) }

// running returns a monitor that has its lease, and nothing due for 55 s.
func running(t *testing.T) *health.Monitor {
	m := health.NewMonitor(start)
	require.Equal(t, health.KeepLease, m.Step(start).Job)
	m.LeaseTried(start, nil)
	return m
}

func lose(m *health.Monitor, now time.Time, cause error) []health.Event {
	return m.DatabaseLost(now, m.Snapshot().Uptime, cause)
}

func messages(events []health.Event) (all []string) {
	for _, event := range events {
		all = append(all, event.Message)
	}
	return all
}

func TestTransitions(t *testing.T) {
	moves := map[string]func(*health.Monitor){
		"LeaseTried":   func(m *health.Monitor) { m.LeaseTried(start, nil) },
		"FenceBegan":   func(m *health.Monitor) { m.FenceBegan() },
		"FenceEnded":   func(m *health.Monitor) { m.FenceEnded(start) },
		"DatabaseLost": func(m *health.Monitor) { lose(m, start, errRefused) },
		"Probed":       func(m *health.Monitor) { m.Probed(start, nil) },
		"Close":        func(m *health.Monitor) { m.Close(start, errRefused) },
	}
	// A move that is not listed leaves the state as it is.
	for from, c := range map[health.State]struct {
		reachedBy string
		to        map[string]health.State
	}{
		health.Recovering: {"Probed", map[string]health.State{"LeaseTried": health.Up, "FenceBegan": health.Fencing, "DatabaseLost": health.Down}},
		health.Up:         {"LeaseTried", map[string]health.State{"FenceBegan": health.Fencing, "DatabaseLost": health.Down}},
		health.Fencing:    {"FenceBegan", map[string]health.State{"FenceEnded": health.Recovering, "DatabaseLost": health.Down}},
		health.Down:       {"DatabaseLost", map[string]health.State{"Probed": health.Recovering}},
		health.Closed:     {"Close", map[string]health.State{}},
	} {
		c.to["Close"] = health.Closed
		for name, move := range moves {
			m := health.NewMonitor(start)
			moves[c.reachedBy](m)
			before := m.Snapshot()
			require.Equal(t, from, before.State)
			move(m)
			want, listed := c.to[name]
			if !listed {
				want = from
			}
			after := m.Snapshot()
			require.Equal(t, want, after.State, "%s in state %d", name, from)
			require.Equal(t, want == health.Down, after.Failure != nil)
			require.Equal(t, want == health.Down || want == health.Closed, after.Uptime.Err() != nil)
			if want != from {
				<-before.Changed
			}
		}
	}
}

func TestAFailedCallIsAnOutageUnlessTheDatabaseWasAliveSinceItsProbe(t *testing.T) {
	m := running(t)
	m.Alive(at(1))
	require.Empty(t, m.CallFailed(at(2), at(1), errRefused))
	require.Equal(t, health.Up, m.Snapshot().State)
	require.Equal(t, []string{"database unavailable"}, messages(m.CallFailed(at(4), at(3), errRefused)))
	require.Equal(t, health.Down, m.Snapshot().State)
}

func TestAFailureFromBeforeAnOutageStartsNoSecondOne(t *testing.T) {
	m := running(t)
	earlier := m.Snapshot().Uptime
	lose(m, at(1), errRefused)
	require.Equal(t, errRefused, context.Cause(earlier))
	m.Probed(at(2), nil)
	require.Empty(t, m.DatabaseLost(at(3), earlier, errRefused))
	require.Equal(t, health.Recovering, m.Snapshot().State)

	row := &health.Row{Name: "a"}
	_, events := m.RowFailed(at(3), earlier, row, errRefused)
	require.Empty(t, events)
	require.Nil(t, row.Failure())
}

func TestAnOutageSaysOnceThatItNeedsAPerson(t *testing.T) {
	m, locked := running(t), &store.SetupError{Err: errors.New("account is locked")}
	require.Equal(t, []string{"database unavailable"}, messages(lose(m, at(1), errRefused)))
	require.Equal(t, []string{"database unavailable until someone acts"}, messages(m.Probed(at(2), locked)))
	require.Empty(t, m.Probed(at(3), locked))
	require.ErrorIs(t, m.Snapshot().Failure, locked)
	require.Contains(t, messages(lose(running(t), at(1), locked)), "database unavailable until someone acts")
}

func TestAnOutageLastsWhileAnythingFails(t *testing.T) {
	m, a, b := running(t), &health.Row{Name: "a"}, &health.Row{Name: "b"}
	outage, _ := m.FallbackServed(7)
	require.Nil(t, outage, "there is no outage to count it in")

	_, _ = m.RowFailed(at(1), m.Snapshot().Uptime, a, store.ErrLocked)
	_, _ = m.RowFailed(at(2), m.Snapshot().Uptime, b, store.ErrLocked)
	outage, events := m.FallbackServed(20)
	require.Equal(t, []string{"serving fallback IDs"}, messages(events))
	m.FallbackServed(10)
	require.Equal(t, []string{"sequence available"}, messages(m.RowAnswered(at(3), a)))
	require.Nil(t, a.Failure())
	require.Equal(t, []string{"sequence available", "outage over"}, messages(m.RowAnswered(at(4), b)))
	m.MoreServed(outage, 5, 21, 25)

	recent, total := m.Outages()
	require.EqualValues(t, 1, total)
	require.Equal(t, []health.Outage{{
		Start: at(1), End: at(4), Cause: `sequence "a": ` + store.ErrLocked.Error(), FallbackIDs: 7, FirstID: 10, LastID: 25,
	}}, recent)
}

func TestTheLastTwentyOutagesAreKept(t *testing.T) {
	m := running(t)
	for i := range 25 {
		lose(m, start, fmt.Errorf("outage %d", i))
		m.Probed(start, nil)
	}
	recent, total := m.Outages()
	require.EqualValues(t, 25, total)
	require.Len(t, recent, 20)
	require.Equal(t, "outage 5", recent[0].Cause)
}

func TestAFenceIsAnOutageOnlyOnceACallerHasWaitedItOut(t *testing.T) {
	m := running(t)
	require.NoError(t, m.FenceOverdue(at(1), errRefused), "there is no fence")
	m.FenceBegan()
	require.Empty(t, m.FenceEnded(at(2)))

	m.FenceBegan()
	require.ErrorIs(t, m.FenceOverdue(at(5), errRefused), errRefused)
	require.Nil(t, m.Snapshot().Failure, "later callers still wait")
	require.Equal(t, []string{"outage over"}, messages(m.FenceEnded(at(6))))
}

func TestOnlyProbesRunInAnOutage(t *testing.T) {
	m, row := running(t), &health.Row{Name: "a"}
	_, _ = m.RowFailed(start, m.Snapshot().Uptime, row, store.ErrLocked)
	lose(m, start, errRefused)
	now := start
	for _, least := range []time.Duration{250 * time.Millisecond, time.Second, time.Second} {
		idle := m.Step(now)
		require.Zero(t, idle.Job)
		require.WithinRange(t, idle.Due, now.Add(least), now.Add(least*5/4))
		now = idle.Due
		require.Equal(t, health.Probe, m.Step(now).Job)
	}

	m.Probed(now, nil)
	require.Nil(t, row.Failure(), "its callers wait for the database again")
	require.Equal(t, health.KeepLease, m.Step(now).Job)
	require.Equal(t, health.Task{Job: health.Retry, Row: row}, m.Step(now))
	require.Zero(t, m.Step(now).Job)
}

func TestAFailingRowIsRetriedEachSecond(t *testing.T) {
	m, row := running(t), &health.Row{Name: "a"}
	_, _ = m.RowFailed(start, m.Snapshot().Uptime, row, store.ErrLocked)
	_, _ = m.RowFailed(at(0.5), m.Snapshot().Uptime, row, store.ErrLocked)
	require.Equal(t, health.Task{Due: at(1)}, m.Step(start))
	require.Equal(t, row, m.Step(at(1)).Row)
	m.Retried(at(1), row)
	require.Equal(t, health.Task{Due: at(2)}, m.Step(at(1)))
	require.Equal(t, row, m.Step(at(2)).Row)
	m.RowAnswered(at(2), row)
	m.Retried(at(2), row)
	require.Equal(t, health.Task{Due: at(55)}, m.Step(at(2)))
}

func TestALeaseThatFailsIsTriedAgainSoonAndThenLessOften(t *testing.T) {
	m, now := health.NewMonitor(start), start
	for _, wait := range []float64{0.25, 0.5, 1, 2, 4, 5, 5} {
		require.Equal(t, health.KeepLease, m.Step(now).Job)
		m.LeaseTried(now, errRefused)
		due := m.Step(now).Due
		require.Equal(t, wait, due.Sub(now).Seconds())
		now = due
	}
}

func TestTheHistogramIsCumulative(t *testing.T) {
	var c health.Counters
	for _, took := range []time.Duration{time.Millisecond, 2 * time.Millisecond, time.Minute} {
		c.Reservation(took)
	}
	count, sum, histogram := c.Reservations()
	require.EqualValues(t, 3, count)
	require.Equal(t, time.Minute+3*time.Millisecond, sum)
	require.Equal(t, []health.Bucket{{UpTo: time.Millisecond, Count: 1}, {UpTo: 2500 * time.Microsecond, Count: 2}}, histogram[:2])
	require.EqualValues(t, 2, histogram[len(histogram)-1].Count)
}
