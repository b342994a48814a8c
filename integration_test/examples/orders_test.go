package examples_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

type orderService struct {
	t       *testing.T
	command *exec.Cmd
	log     *bufio.Reader
	url     string
	placed  []int64
}

func startOrders(t *testing.T, p *program, args ...string) *orderService {
	t.Helper()
	s := &orderService{t: t, command: p.command(t, append(args, "-listen", "127.0.0.1:0")...)}
	stderr, err := s.command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, s.command.Start())
	t.Cleanup(func() { _ = s.command.Wait() }) // the test's context has killed it by then
	s.log = bufio.NewReader(stderr)
	for log := ""; ; {
		line, err := s.log.ReadString('\n')
		log += line
		require.NoError(t, err, log)
		if _, address, found := strings.Cut(line, "listening address="); found {
			s.url = "http://" + strings.TrimSpace(address)
			return s
		}
	}
}

// stop sends SIGTERM and returns the rest of the log.
func (s *orderService) stop() string {
	require.NoError(s.t, s.command.Process.Signal(syscall.SIGTERM))
	log, err := io.ReadAll(s.log)
	require.NoError(s.t, err)
	require.NoError(s.t, s.command.Wait(), "%s", log)
	return string(log)
}

func (s *orderService) call(method, path, body string, wantStatus int) string {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	require.NoError(s.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, wantStatus, response.StatusCode, "%s", answer)
	return string(answer)
}

// place makes an order and reads it back by the ID as the client got it.
func (s *orderService) place() int64 {
	answer := s.call(http.MethodPost, "/orders", `{"item": "l'été 茶"}`, http.StatusCreated)
	var order struct{ ID, Item string }
	require.NoError(s.t, json.Unmarshal([]byte(answer), &order))
	require.Equal(s.t, "l'été 茶", order.Item)
	require.Equal(s.t, answer, s.call(http.MethodGet, "/orders/"+order.ID, "", http.StatusOK))
	id, err := strconv.ParseInt(order.ID, 10, 64)
	require.NoError(s.t, err)
	s.placed = append(s.placed, id)
	return id
}

// drawUntilNumber calls draw until the program has found its database again.
func drawUntilNumber(t *testing.T, draw func() int64) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); allocator.IsFallback(draw()); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "still falling back")
	}
}

func TestOrdersThroughAnOutage(t *testing.T) {
	p := newProgram(t, "orders")
	stateDir := t.TempDir()
	service := startOrders(t, p, "-state-dir", stateDir)
	assert.Equal(t, []int64{1, 2, 3}, []int64{service.place(), service.place(), service.place()})
	service.call(http.MethodGet, "/orders/999", "", http.StatusNotFound)
	service.call(http.MethodGet, "/orders/-1", "", http.StatusNotFound)
	service.call(http.MethodGet, "/orders/1e3", "", http.StatusBadRequest)

	p.proxy.Cut()
	var fallbacks []int64
	perShard := map[int64]int{}
	for range 200 {
		if id := service.place(); allocator.IsFallback(id) {
			fallbacks = append(fallbacks, id)
			perShard[id%2]++
		}
	}
	require.GreaterOrEqual(t, len(fallbacks), 180)
	assert.Greater(t, min(perShard[0], perShard[1]), 45, "fallback IDs spread over the shards")
	service.call(http.MethodGet, "/readyz", "", http.StatusOK)
	metrics := service.call(http.MethodGet, "/metrics", "", http.StatusOK)
	assert.Contains(t, metrics, "idalloc_database_up 0\n")
	assert.Contains(t, metrics, fmt.Sprintf("idalloc_ids_total{source=\"fallback\"} %d\n", len(fallbacks)))
	assert.Contains(t, service.stop(), fmt.Sprintf("fallback_ids=%d first_id=%d last_id=%d", len(fallbacks), fallbacks[0], fallbacks[len(fallbacks)-1]))

	restarted := startOrders(t, p, "-state-dir", stateDir)
	assert.Greater(t, restarted.place(), fallbacks[len(fallbacks)-1], "it starts during the outage")
	p.proxy.Heal()
	drawUntilNumber(t, restarted.place)
	assert.Contains(t, restarted.stop(), "outage over")

	var stored []int64
	require.NoError(t, p.db.Admin.Select(&stored, "SELECT id FROM orders_0 WHERE id % 2 = 0 UNION SELECT id FROM orders_1 WHERE id % 2 = 1"))
	assert.ElementsMatch(t, append(service.placed, restarted.placed...), stored)
}

func TestTwoShardsLoseNoOrderWhenTheIDServerDies(t *testing.T) {
	p := newProgram(t, "orders")
	idServer := rig.Start(t, rig.Options{})
	ids, secondShard := idServer.NewDatabase(t), rig.MariaDB(t).NewDatabase(t)
	secondShard.Admin.MustExec("ALTER DATABASE CHARACTER SET utf8mb4")
	p.env = []string{"IDALLOC_DSN=" + ids.DSN, "ORDERS_DSN_1=" + secondShard.DSN}
	output, err := exec.CommandContext(t.Context(), rig.Binary(t), "create", "orders", "--step", "10", "--max-step", "10", "--dsn", ids.DSN).CombinedOutput()
	require.NoError(t, err, "%s", output)

	service := startOrders(t, p)
	drawUntilNumber(t, service.place)
	idServer.Kill(t)
	for range 40 {
		service.place()
	}
	require.True(t, allocator.IsFallback(service.place()))
	idServer.Start(t)
	drawUntilNumber(t, service.place)
	service.stop()

	var even, odd []int64
	require.NoError(t, p.db.Admin.Select(&even, "SELECT id FROM orders_0"))
	require.NoError(t, secondShard.Admin.Select(&odd, "SELECT id FROM orders_1"))
	assert.ElementsMatch(t, service.placed, append(even, odd...))
	assert.NotEmpty(t, even)
	assert.NotEmpty(t, odd)
}
