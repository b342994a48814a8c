package mysqlstore

import (
	"context"
	"database/sql/driver"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

// A slowServer takes dialTime to connect to, and is its own connections.
type slowServer struct {
	driver.Connector
	driver.Conn
	dialTime      time.Duration
	dialing, open atomic.Int64
}

func (s *slowServer) Connect(ctx context.Context) (driver.Conn, error) {
	s.dialing.Add(1)
	defer s.dialing.Add(-1)
	select {
	case <-time.After(s.dialTime):
		s.open.Add(1)
		return s, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *slowServer) Close() error {
	s.open.Add(-1)
	return nil
}

// giveUpOn has a caller give up on a dial after the timeout, which is 2 s.
func giveUpOn(t *testing.T, server *slowServer) *patientConnector {
	connector := newPatientConnector(struct{ driver.Connector }{server}, 2*time.Second)
	t.Cleanup(func() { require.NoError(t, connector.Close()) })
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	_, err := connector.Connect(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	return connector
}

func TestALateConnectionGoesToTheNextCaller(t *testing.T) {
	for pause, wantWait := range map[time.Duration]time.Duration{0: time.Second, 2 * time.Second: 0} {
		faketime.Test(t, func(t *testing.T) {
			connector := giveUpOn(t, &slowServer{dialTime: 3 * time.Second})
			time.Sleep(pause)
			began := time.Now()
			_, err := connector.Connect(t.Context())
			require.NoError(t, err)
			require.Equal(t, wantWait, time.Since(began))
		})
	}
}

func TestNothingStaysOpenForACallerWhoHasGone(t *testing.T) {
	for _, dialTime := range []time.Duration{3 * time.Second, time.Hour} {
		for _, closed := range []bool{false, true} {
			faketime.Test(t, func(t *testing.T) {
				server := &slowServer{dialTime: dialTime}
				connector := giveUpOn(t, server)
				time.Sleep(2 * time.Second)
				require.EqualValues(t, 1, server.open.Load()+server.dialing.Load())
				if closed {
					require.NoError(t, connector.Close())
				} else {
					time.Sleep(10 * time.Second)
				}
				synctest.Wait()
				require.Zero(t, server.open.Load()+server.dialing.Load())
			})
		}
	}
}
