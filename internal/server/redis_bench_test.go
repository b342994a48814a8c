package server_test

import (
	"bytes"
	"context"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
)

const pipelineDepth = 32

// redisPipeline returns a function that sends one pipeline of commands over loopback, and reads its replies.
func redisPipeline(t testing.TB, command string, linesEach int) (roundTrip func()) {
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		return listener
	}
	port := listen()
	h := servertest.New(t, servertest.Memory("orders"), server.Config{Redis: port})
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	web := listen()
	running.Go(func() { _ = h.Serve(ctx, web, nil) })
	conn, err := net.Dial("tcp", port.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() {
		conn.Close()
		stop()
		running.Wait()
	})
	requests, replies := []byte(strings.Repeat(request(command), pipelineDepth)), make([]byte, 4096)
	return func() {
		_, err := conn.Write(requests)
		for lines := 0; err == nil && lines < pipelineDepth*linesEach; {
			var n int
			n, err = conn.Read(replies)
			lines += bytes.Count(replies[:n], []byte("\n"))
		}
		if err != nil || bytes.Contains(replies, []byte("-")) {
			t.Fatalf("%v: %q", err, replies)
		}
	}
}

// A reservation allocates, but comes less than once in a pipeline.
func TestRedisDrawsAllocateNothing(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(2000, redisPipeline(t, "INCR Orders", 1)))
	require.Zero(t, testing.AllocsPerRun(2000, redisPipeline(t, "NEXT orders", 2)))
}

// PING is the baseline: the same sockets and parser, with no ID.
func BenchmarkRedisPipeline(b *testing.B) {
	for _, command := range []string{"PING", "INCR orders"} {
		b.Run(command, func(b *testing.B) {
			roundTrip := redisPipeline(b, command, 1)
			b.ReportAllocs()
			for b.Loop() {
				roundTrip()
			}
		})
	}
}
