package server_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

// pipes is a listener without a network, so that time can be fake.
type pipes struct {
	accepted chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.accepted:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) Close() error {
	p.closing.Do(func() { close(p.closed) })
	return nil
}

func (p *pipes) Addr() net.Addr { return &net.TCPAddr{} }

type serving struct {
	*pipes
	t        *testing.T
	stop     context.CancelFunc
	returned chan error
}

// serve must run in a synctest bubble.
func (w world) serve() serving {
	ctx, stop := context.WithCancel(w.t.Context())
	s := serving{&pipes{accepted: make(chan net.Conn), closed: make(chan struct{})}, w.t, stop, make(chan error, 1)}
	var running sync.WaitGroup
	running.Go(func() { s.returned <- w.Serve(ctx, s.pipes, nil) })
	w.t.Cleanup(running.Wait)
	synctest.Wait()
	return s
}

// dial sends text, and returns once the server has done what it can with it.
func (s serving) dial(text string) net.Conn {
	client, accepted := net.Pipe()
	s.t.Cleanup(func() { client.Close() })
	s.accepted <- accepted
	go func() { _, _ = io.WriteString(client, text) }()
	synctest.Wait()
	return client
}

func (s serving) read(conn net.Conn) (status int, body string) {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, string(text)
}

const (
	askForOne  = "GET /api/segment/get/orders HTTP/1.1\r\nHost: ids\r\n\r\n"
	askForMany = "GET /v1/sequences/orders/batch?count=1000 HTTP/1.1\r\nHost: ids\r\n\r\n"
)

func TestDrainFinishesRequestsThatHaveBegun(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		s := newWorld(t, server.Config{}).serve()
		conn := s.dial(askForMany)
		s.stop()
		time.Sleep(10 * time.Second)
		require.Empty(t, s.returned)
		_, err := s.Accept()
		require.ErrorIs(t, err, net.ErrClosed)

		_, body := s.read(conn)
		require.Contains(t, body, `"999","1000"]}`)
		require.NoError(t, <-s.returned)
	})
}

func TestDrainGivesUpOnAClientThatDoesNotRead(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		s := newWorld(t, server.Config{}).serve()
		s.dial(askForMany)
		s.stop()
		began := time.Now()
		require.ErrorContains(t, <-s.returned, "cut off")
		require.Equal(t, 25*time.Second, time.Since(began))
	})
}

func TestStalledClientsAreDropped(t *testing.T) {
	for name, c := range map[string]struct {
		sent  string
		after time.Duration
	}{
		"silent":       {"", 10 * time.Second},
		"half headers": {"GET /genid HTTP/1.1\r\nHo", 10 * time.Second},
		"half a body":  {"POST /v1/store/check HTTP/1.1\r\nHost: ids\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{", 10 * time.Second},
		"unsent body":  {"GET /api/segment/get/orders HTTP/1.1\r\nHost: ids\r\nContent-Length: 2\r\n\r\n", 10 * time.Second},
		"idle":         {askForOne, 2 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			faketime.Test(t, func(t *testing.T) {
				conn, began := newWorld(t, server.Config{}).serve().dial(c.sent), time.Now()
				require.NoError(t, conn.SetDeadline(began.Add(time.Hour)))
				_, err := io.ReadAll(conn)
				require.NoError(t, err)
				require.InDelta(t, c.after.Seconds(), time.Since(began).Seconds(), 2)
			})
		})
	}
}

func TestClientThatDoesNotReadIsDropped(t *testing.T) {
	for _, request := range []string{askForOne, askForMany} {
		faketime.Test(t, func(t *testing.T) {
			conn := newWorld(t, server.Config{}).serve().dial(request)
			time.Sleep(32 * time.Second)
			rest, err := io.ReadAll(conn)
			require.NoError(t, err)
			require.Empty(t, rest)
		})
	}
}

func TestLongHeadersAreRefused(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		s := newWorld(t, server.Config{}).serve()
		status, _ := s.read(s.dial("GET /genid HTTP/1.1\r\nHost: ids\r\nCookie: " + strings.Repeat("x", 32<<10) + "\r\n\r\n"))
		require.Equal(t, http.StatusRequestHeaderFieldsTooLarge, status)
	})
}
