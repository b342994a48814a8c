package rig

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

// processHost runs mysqld as a child process.
type processHost struct {
	installation installation
	dir          string
	args         []string
	watchdog     *watchdog

	process *os.Process
	exited  chan struct{}
}

func newProcessHost(ctx context.Context, installation installation, port int, args []string) (*processHost, error) {
	template, err := installation.template(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "idalloc-mysql-")
	if err != nil {
		return nil, err
	}
	watchdog, err := newWatchdog(`[ -z "$value" ] || { kill -9 "$value"; sleep 1; }; rm -rf "$1"`, dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if err := os.CopyFS(filepath.Join(dir, "data"), os.DirFS(template)); err != nil {
		return nil, errors.Join(err, watchdog.fire())
	}
	args = slices.Concat(installation.baseArgs(dir), []string{
		"--bind-address=127.0.0.1",
		"--port=" + strconv.Itoa(port),
		"--socket=" + filepath.Join(dir, "socket"),
		"--log-error=" + filepath.Join(dir, "error.log"),
		"--secure-file-priv=" + dir,
	}, args)
	return &processHost{installation: installation, dir: dir, args: args, watchdog: watchdog}, nil
}

func (h *processHost) start(ctx context.Context) error {
	if h.running(ctx) {
		return errors.New("the server is running already")
	}
	command := h.installation.command(context.WithoutCancel(ctx), h.installation.mysqld, h.args...)
	if err := command.Start(); err != nil {
		return err
	}
	err := h.watchdog.set(strconv.Itoa(command.Process.Pid))
	exited := make(chan struct{})
	h.process, h.exited = command.Process, exited
	go func() {
		defer close(exited)
		_ = command.Wait()     // a killed server is no failure
		_ = h.watchdog.set("") // its process ID may now go to a stranger
	}()
	return err
}

func (h *processHost) stop(ctx context.Context) error { return h.end(ctx, syscall.SIGTERM) }
func (h *processHost) kill(ctx context.Context) error { return h.end(ctx, syscall.SIGKILL) }

func (h *processHost) end(ctx context.Context, signal os.Signal) error {
	if !h.running(ctx) {
		return nil
	}
	if err := h.process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-h.exited
	return nil
}

func (h *processHost) running(context.Context) bool {
	select {
	case <-h.exited:
		return false
	default:
		return h.process != nil
	}
}

func (h *processHost) log(context.Context) string {
	log, err := os.ReadFile(filepath.Join(h.dir, "error.log"))
	if err != nil {
		return err.Error()
	}
	return string(log)
}

func (h *processHost) remove(ctx context.Context) error {
	return errors.Join(h.kill(ctx), h.watchdog.fire())
}

// Client returns a command that runs mysql, mysqldump or the like as root against a Local server.
func (s *Server) Client(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	local, ok := s.host.(*processHost)
	if !ok {
		MissingExtra(t, program+" needs a server on this machine, as Options.Local gives")
	}
	args = append([]string{"--no-defaults", "--protocol=TCP", "--host=127.0.0.1", "--port=" + strconv.Itoa(s.port.Number), "--user=root"}, args...)
	path, err := exec.LookPath(filepath.Join(local.installation.base, "bin", program))
	if err != nil {
		MissingExtra(t, program+" is not installed beside "+local.installation.mysqld+"; make test installs it")
	}
	command := local.installation.command(t.Context(), path, args...)
	command.Env = append(command.Env, "MYSQL_PWD="+rootPassword)
	return command
}
