package server_test

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

const redisInLog = `redis=redis://(\S+)`

func TestRedisTools(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), "INSERT INTO id_alloc (biz_tag) VALUES ('orders')")
	host, port, err := net.SplitHostPort(serve(t, db.DSN, "--redis", "0").awaitLog(t, redisInLog)[1])
	require.NoError(t, err)
	run := func(tool string, args ...string) string {
		output, err := rig.RedisTool(t, tool, append([]string{"-h", host, "-p", port, "-a", token}, args...)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		return strings.TrimSpace(string(output))
	}
	cli := func(args ...string) string {
		return run("redis-cli", append([]string{"--no-auth-warning", "--no-raw"}, args...)...)
	}
	require.Equal(t, "(integer) 1", cli("INCR", "orders"))
	require.Equal(t, `"2"`, cli("-3", "NEXT", "orders"))
	require.Contains(t, cli("SET", "orders", "0"), "(error) ERR unknown command")
	for _, depth := range []string{"1", "32"} {
		require.NotRegexp(t, "(?i)warn|error", run("redis-benchmark", "-q", "-c", "5", "-n", "3200", "-P", depth, "INCR", "orders"))
	}
	require.Equal(t, "(integer) 6403", cli("INCR", "orders"))
}

func TestGoRedisThroughAnOutage(t *testing.T) {
	t.Parallel()
	mysql := rig.Shared(t)
	db, proxy := migrated(t, mysql, smallSegments), rig.NewProxy(t, mysql.Addr)
	db.Admin.MustExec("UPDATE id_alloc SET fallback = 'snowflake'")
	dir, err := os.MkdirTemp("", "ids") // a socket's path is short
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "ids.sock")
	address := serve(t, proxy.DSN(db), "--redis", "0").awaitLog(t, redisInLog)[1]
	serve(t, proxy.DSN(db), "--redis", socket).awaitLog(t, "redis=unix://")

	l := &load{t: t}
	var inRanges []int64
	for _, options := range []*redis.Options{{Addr: address, Password: token}, {Network: "unix", Addr: socket, Password: token, Protocol: 2, ClientName: "shop"}} {
		client := redis.NewClient(options)
		t.Cleanup(func() { client.Close() })
		var first, second *redis.IntCmd
		_, err := client.TxPipelined(t.Context(), func(p redis.Pipeliner) error {
			first, second = p.IncrBy(t.Context(), "orders", 50), p.IncrBy(t.Context(), "orders", 50)
			return nil
		})
		require.NoError(t, err)
		for i := range int64(50) {
			inRanges = append(inRanges, first.Val()-i, second.Val()-i)
		}
		l.add(2, func(ctx context.Context) (int64, error) { return client.Incr(ctx, "orders").Result() })
	}
	l.awaitMore(numbers)
	proxy.Cut()
	l.awaitMore(fallbacks)
	proxy.Reopen()
	l.awaitMore(numbers)
	l.stop()
	l.ids = append(l.ids, inRanges...)
	l.requireDistinct()
}
