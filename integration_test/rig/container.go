package rig

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/netip"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
)

var dockerAnswers = sync.OnceValue(func() (answers bool) {
	defer func() { _ = recover() }() // testcontainers panics where it finds no engine
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return provider.Health(ctx) == nil
})

// containerHost runs mysqld in a container.
type containerHost struct {
	container testcontainers.Container
	watchdog  *watchdog
}

func newContainerHost(ctx context.Context, port int, args []string) (*containerHost, error) {
	const mysqlPort = "3306/tcp"
	created, err := testcontainers.Run(ctx, cmp.Or(os.Getenv(envImage), "mysql:8.4"),
		testcontainers.WithNoStart(),
		testcontainers.WithEnv(map[string]string{"MYSQL_ROOT_PASSWORD": rootPassword, "MYSQL_INITDB_SKIP_TZINFO": "1"}),
		testcontainers.WithCmd(append([]string{"mysqld"}, args...)...),
		testcontainers.WithExposedPorts(mysqlPort),
		// A port of Docker's choosing would change at each start.
		testcontainers.WithHostConfigModifier(func(config *container.HostConfig) {
			config.PortBindings = network.PortMap{network.MustParsePort(mysqlPort): {
				{HostIP: netip.MustParseAddr("127.0.0.1"), HostPort: strconv.Itoa(port)},
			}}
		}),
	)
	if err != nil {
		return nil, errors.Join(err, testcontainers.TerminateContainer(created))
	}
	// testcontainers' own reaper is often turned off.
	watchdog, err := newWatchdog(`docker rm --force --volumes "$1" || true`, created.GetContainerID())
	if err != nil {
		return nil, errors.Join(err, testcontainers.TerminateContainer(created))
	}
	return &containerHost{container: created, watchdog: watchdog}, nil
}

func (h *containerHost) start(ctx context.Context) error { return h.container.Start(ctx) }
func (h *containerHost) stop(ctx context.Context) error {
	return h.container.Stop(ctx, new(time.Minute))
}

// kill gives no time to stop, so the engine follows its SIGTERM with SIGKILL at once.
func (h *containerHost) kill(ctx context.Context) error {
	return h.container.Stop(ctx, new(time.Duration(0)))
}

func (h *containerHost) running(ctx context.Context) bool {
	state, err := h.container.State(ctx)
	return err == nil && state.Running
}

func (h *containerHost) log(ctx context.Context) string {
	reader, err := h.container.Logs(ctx)
	if err != nil {
		return err.Error()
	}
	defer reader.Close()
	log, _ := io.ReadAll(reader) // part of the log is better than none
	return string(log)
}

func (h *containerHost) remove(ctx context.Context) error {
	return errors.Join(h.container.Terminate(ctx, testcontainers.StopTimeout(0)), h.watchdog.fire())
}
