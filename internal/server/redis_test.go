package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

type redisWorld struct {
	world
	serving serving
	port    *pipes
}

func withRedis(t *testing.T, config server.Config, test func(*testing.T, redisWorld)) {
	faketime.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)))
		port := &pipes{accepted: make(chan net.Conn), closed: make(chan struct{})}
		config.Redis = port
		w := newWorld(t, config).withSeries()
		test(t, redisWorld{w, w.serve(), port})
	})
}

type redisClient struct {
	net.Conn
	t       *testing.T
	replies *bufio.Reader
}

func (w redisWorld) connect() redisClient {
	client, accepted := net.Pipe()
	w.t.Cleanup(func() { client.Close() })
	w.port.accepted <- accepted
	return redisClient{client, w.t, bufio.NewReader(client)}
}

func request(command string) string {
	words := strings.Fields(command)
	text := fmt.Sprintf("*%d\r\n", len(words))
	for _, word := range words {
		text += fmt.Sprintf("$%d\r\n%s\r\n", len(word), word)
	}
	return text
}

// do returns the whole reply, with spaces for its line ends.
func (c redisClient) do(command string) string {
	_, err := io.WriteString(c, request(command))
	require.NoError(c.t, err)
	reply := make([]byte, 4096)
	n, err := c.Read(reply)
	require.NoError(c.t, err)
	return strings.TrimSpace(strings.ReplaceAll(string(reply[:n]), "\r\n", " "))
}

// sendAndHearOut returns all that comes until the server hangs up.
func (c redisClient) sendAndHearOut(text string) string {
	go func() { _, _ = io.WriteString(c, text) }()
	_ = c.SetDeadline(time.Now().Add(time.Hour)) // fails if the server has hung up already
	all, err := io.ReadAll(c)
	require.NoError(c.t, err)
	return string(all)
}

// converse takes pairs of a command and the start of its reply, which is the whole unless it is an error.
func (c redisClient) converse(pairs ...string) {
	c.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got, want := c.do(pairs[i]), pairs[i+1]
		if strings.HasPrefix(want, "-") {
			got = got[:min(len(got), len(want))]
		}
		require.Equal(c.t, want, got, pairs[i])
	}
}

func TestRedisDraws(t *testing.T) {
	withRedis(t, server.Config{}, func(t *testing.T, w redisWorld) {
		w.put("bulk", func(r *sequence.Row) { r.MaxValue, r.FailoverGap = sequence.Int(1000), sequence.Int(1000) })
		w.connect().converse(
			"INCR orders", ":1", "incr ORDERS", ":2", "INCRBY orders 1", ":3", "NEXT orders", "$1 4",
			"INCRBY bulk 600", ":600", "INCRBY bulk 401", "-ERR exhausted:", "INCRBY bulk 400", ":1000",
			"NEXT so", "$16 SO-20260301-0001", "NEXT SO", "$16 SO-20260301-0002",
			"MULTI", "+OK", "INCR orders", "+QUEUED", "INCRBY bulk 2x", "+QUEUED", "DISCARD", "+OK",
			"MULTI", "+OK", "INCR orders", "+QUEUED", "EXPIRE orders 5", "-ERR unknown command", "EXEC", "-EXECABORT",
			"MULTI", "+OK", "INCR orders", "+QUEUED", "NEXT orders", "+QUEUED", "EXEC", "*2 :5 $1 6", "EXEC", "-ERR bad_request",
		)
		require.JSONEq(t, `{"id":"7"}`, w.get("/v1/sequences/orders/next").ok())
	})
}

func TestRedisChangesNothingElse(t *testing.T) {
	withRedis(t, server.Config{}, func(t *testing.T, w redisWorld) {
		w.put("odd", func(r *sequence.Row) { r.IncrementBy = 2 })
		c, before := w.connect(), w.rows()
		for _, command := range []string{"SET orders 1", "SETNX orders 1", "GETSET orders 1", "DECR orders", "DECRBY orders 5", "DEL orders",
			"INCRBYFLOAT orders 1.5", "EXPIRE orders 1", "FLUSHALL", "EVAL x 0", "GET orders", "CLIENT KILL x"} {
			c.converse(command, "-ERR unknown command")
		}
		for _, command := range []string{"INCRBY orders 0", "INCRBY orders -1", "INCRBY orders x", "INCRBY orders 10000000001", "INCRBY odd 2",
			"INCR", "INCR a b", "INCR " + strings.Repeat("x", 129), "SELECT 1", "CONFIG SET save x"} {
			c.converse(command, "-ERR bad_request:")
		}
		c.converse("INCR new", "-ERR not_found:", "INCRBY new 5", "-ERR not_found:", "NEXT new", "-ERR not_found:", "INCR so", "-ERR not_found:")
		require.Equal(t, before, w.rows())
		require.Contains(t, w.get("/metrics").ok(), `idalloc_redis_failures_total{code="not_found"} 4`)
	})
}

func TestRedisHandshakes(t *testing.T) {
	withRedis(t, server.Config{Token: "sesame"}, func(t *testing.T, w redisWorld) {
		c := w.connect()
		c.converse("PING", "-NOAUTH", "INCR orders", "-NOAUTH", "HELLO 3", "-NOAUTH", "AUTH barley", "-WRONGPASS",
			"HELLO 4", "-NOPROTO", "HELLO 3 AUTH default barley", "-WRONGPASS", "AUTH anyone sesame", "+OK",
			"PING", "+PONG", "ECHO hi", "$2 hi", "SELECT 0", "+OK", "CLIENT GETNAME", "$-1", "CONFIG GET appendonly", "*2 $10 appendonly $2 no")
		require.Contains(t, c.do("INFO"), "loading:0")
		c = w.connect()
		require.Regexp(t, `^%7 .* proto :3 `, c.do("HELLO 3 AUTH default sesame SETNAME shop"))
		c.converse("CLIENT GETNAME", "$4 shop", "CONFIG GET other", "%0")
		require.Equal(t, ":1\r\n+OK\r\n", c.sendAndHearOut("\r\nINCR orders\r\nQUIT\r\nINCR orders\r\n"))
	})
}

func TestRedisTokensApplyToOpenConnections(t *testing.T) {
	var list atomic.Pointer[tokens.List]
	use := func(text string) {
		parsed, err := tokens.Parse(text)
		require.NoError(t, err)
		list.Store(parsed)
	}
	use(teams)
	withRedis(t, server.Config{Tokens: list.Load}, func(t *testing.T, w redisWorld) {
		c := w.connect()
		for _, command := range []string{"INCR orders", "INCRBY orders 1", "INCRBY orders 2", "NEXT orders", "NEXT so", "NEXT missing"} {
			c.converse("AUTH status", "+OK", command, `-NOPERM the token "status" lacks`, "AUTH hr", "+OK", command, `-NOPERM the token "hr" is not for`)
		}
		c.converse("AUTH draw", "+OK", "INCRBY orders 1001", "-NOPERM", "INCR orders", ":1")
		metrics := w.as("status", "/metrics").ok()
		require.Contains(t, metrics, `idalloc_token_requests_total{protocol="redis",token="draw"} 2`)
		require.Contains(t, metrics, `idalloc_token_refusals_total{token="hr"} 6`)

		use("- {name: draw, token: draw, sequences: [so]}")
		c.converse("INCR orders", "-NOPERM", "MULTI", "+OK", "NEXT so", "+QUEUED")
		use("[]")
		c.converse("EXEC", "-NOAUTH", "NEXT so", "-NOAUTH")
	})
}

func TestRedisSendsNoIntegerThatAClientWouldRound(t *testing.T) {
	withRedis(t, server.Config{}, func(t *testing.T, w redisWorld) {
		for i, greeting := range []string{"CLIENT SETINFO LIB-NAME ioredis", "client setinfo lib-name node-redis(app)", "info", "INFO"} {
			name := fmt.Sprint("large", i)
			w.put(name, func(r *sequence.Row) { r.MaxID, r.Fallback = 1<<53-1, sequence.FallbackNone })
			c, beyond := w.connect(), "$16 9007199254740992"
			if c.do(greeting); greeting == "INFO" {
				beyond = ":9007199254740992"
			}
			c.converse("INCR "+name, ":9007199254740991", "INCR "+name, beyond)
		}
	})
}

func TestRedisInAnOutage(t *testing.T) {
	withRedis(t, server.Config{}, func(t *testing.T, w redisWorld) {
		c := w.connect()
		w.loseDatabase()
		require.Regexp(t, `^:\d{13,}$`, c.do("INCR orders"))
		require.Regexp(t, `^:\d{13,}$`, c.do("INCRBY orders 1"))
		c.converse("INCRBY orders 2", "-ERR unavailable:", "NEXT other", "-ERR unavailable:")
	})
}

func TestRedisHangsUpOnWhatIsNoRequest(t *testing.T) {
	const body = "INCR orders\r\n*2\r\n$4\r\nINCR\r\n$6\r\norders\r\n"
	withRedis(t, server.Config{}, func(t *testing.T, w redisWorld) {
		for sent, advice := range map[string]string{
			"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n" + body:              "speaks the Redis protocol",
			"GET /?INCR HTTP/1.1\r\n" + body:                                 "speaks the Redis protocol",
			"\x16\x03\x01\x02\x00\n" + body:                                  "speaks the Redis protocol",
			"POST /" + strings.Repeat("x", 5000) + " HTTP/1.1\r\n" + body:    "too_large",
			"*2\r\n$4\r\nINCR\r\n$999999999\r\n" + strings.Repeat("x", 5000): "too_large",
			"*999999999\r\n" + strings.Repeat("$0\r\n\r\n", 1000):            "too_large",
			"*1\r\n$-2\r\n" + body:                                           "invalid bulk length",
			"*1\r\n$9223372036854775807\r\n" + body:                          "invalid bulk length",
		} {
			began := time.Now()
			require.Regexp(t, `^-ERR [^\n]*`+advice+`[^\n]*\n$`, w.connect().sendAndHearOut(sent))
			require.Zero(t, time.Since(began))
		}
		w.connect().converse("INCR orders", ":1")
	})
}

func TestRedisDropsStalledClientsAndKeepsIdleOnes(t *testing.T) {
	withRedis(t, server.Config{Token: "sesame"}, func(t *testing.T, w redisWorld) {
		idle, deaf := w.connect(), w.connect()
		idle.converse("AUTH sesame", "+OK")
		_, err := io.WriteString(deaf, request("AUTH sesame"))
		require.NoError(t, err)
		for _, sent := range []string{"", request("PING"), request("AUTH sesame") + "*2\r\n$4\r\nIN"} {
			began := time.Now()
			w.connect().sendAndHearOut(sent)
			require.Equal(t, 10*time.Second, time.Since(began))
		}
		time.Sleep(time.Hour)
		require.Empty(t, deaf.sendAndHearOut(""))
		idle.converse("INCR orders", ":1")
	})
}

// A pipe has no buffer, so the first reply blocks until the whole pipeline is sent.
func TestRedisPipelineIsSentWholeBeforeAnyReplyIsRead(t *testing.T) {
	withRedis(t, server.Config{}, func(t *testing.T, w redisWorld) {
		const count = 20_000
		c := w.connect()
		_, err := io.WriteString(c, strings.Repeat(request("INCR orders"), count))
		require.NoError(t, err)
		for id := 1; id <= count; id++ {
			line, err := c.replies.ReadString('\n')
			require.NoError(t, err)
			require.Equal(t, fmt.Sprintf(":%d\r\n", id), line)
		}
	})
}

func TestRedisDrain(t *testing.T) {
	withRedis(t, server.Config{}, func(t *testing.T, w redisWorld) {
		idle, busy := w.connect(), w.connect()
		_, err := io.WriteString(busy, request("INCR orders"))
		require.NoError(t, err)
		w.serving.stop()
		require.Empty(t, idle.sendAndHearOut(""))
		synctest.Wait()
		require.Empty(t, w.serving.returned)
		require.Equal(t, ":1\r\n", busy.sendAndHearOut(""))
		require.NoError(t, <-w.serving.returned)
	})
	withRedis(t, server.Config{}, func(t *testing.T, w redisWorld) {
		_, err := io.WriteString(w.connect(), request("INCR orders"))
		require.NoError(t, err)
		w.serving.stop()
		began := time.Now()
		require.ErrorContains(t, <-w.serving.returned, "cut off")
		require.Equal(t, 25*time.Second, time.Since(began))
	})
}

func TestRedisClientThatNeverReadsHoldsOnlyItsShare(t *testing.T) {
	withRedis(t, server.Config{Token: "sesame"}, func(t *testing.T, w redisWorld) {
		pipeline := strings.Repeat(request("PING"), 5<<20)
		for greeting, share := range map[string]int{"AUTH barley": 0, "AUTH sesame": 16 << 20} {
			deaf, other := w.connect(), w.connect()
			deaf.do(greeting)
			require.NoError(t, deaf.SetDeadline(time.Now().Add(5*time.Second)))
			taken, err := io.WriteString(deaf, pipeline)
			require.Error(t, err)
			require.InDelta(t, share, taken, 16<<10, greeting)
			other.converse("AUTH sesame", "+OK", "MULTI", "+OK", "PING", "+QUEUED", "EXEC", "*1 +PONG")
		}
	})
}
