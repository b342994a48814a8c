package netfault

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

// dialEcho connects to a peer that answers every two bytes with the same two.
func dialEcho(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	go func() {
		request := make([]byte, 2)
		for {
			if _, err := io.ReadFull(far, request); err != nil {
				return
			}
			_, _ = far.Write(request)
		}
	}()
	return near, nil
}

func roundTrip(c net.Conn) error {
	for range 2 {
		if _, err := c.Write([]byte{1}); err != nil {
			return err
		}
	}
	_, err := io.ReadFull(c, make([]byte, 2))
	return err
}

func TestARequestInTwoWritesIsDelayedAndCountedOnce(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		l := &Link{RTT: 7 * time.Millisecond}
		c, err := l.Wrap(dialEcho)(t.Context(), "", "")
		require.NoError(t, err)
		start := time.Now()
		for range 3 {
			require.NoError(t, roundTrip(c))
		}
		require.Equal(t, 21*time.Millisecond, time.Since(start))
		require.EqualValues(t, 3, l.Requests())
		require.NoError(t, c.Close())
	})
}

func TestCutBreaksOnlyItsOwnConnections(t *testing.T) {
	var cut, other Link
	mine, err := cut.Wrap(dialEcho)(t.Context(), "", "")
	require.NoError(t, err)
	theirs, err := other.Wrap(dialEcho)(t.Context(), "", "")
	require.NoError(t, err)

	cut.Cut()
	require.Error(t, roundTrip(mine))
	require.NoError(t, roundTrip(theirs))
	_, err = cut.Wrap(dialEcho)(t.Context(), "", "")
	require.ErrorIs(t, err, ErrCut)

	cut.Restore()
	again, err := cut.Wrap(dialEcho)(t.Context(), "", "")
	require.NoError(t, err)
	require.NoError(t, roundTrip(again))
	for _, c := range []net.Conn{mine, theirs, again} {
		require.NoError(t, c.Close())
	}
}
