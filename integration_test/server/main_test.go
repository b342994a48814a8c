// Package server_test runs `idalloc serve` on MySQL.
package server_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func TestMain(m *testing.M) { rig.Main(m) }

const token = "sesame"

// migrated returns a new database with idalloc's tables, after running setUp in it.
func migrated(t *testing.T, mysql *rig.Server, setUp ...string) *rig.Database {
	t.Helper()
	db := mysql.NewDatabase(t)
	_, err := mysqlstore.Migrate(t.Context(), db.Config)
	require.NoError(t, err)
	for _, statement := range setUp {
		db.Admin.MustExec(statement)
	}
	return db
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, servertest.Patience, 10*time.Millisecond, what)
}

// A process is a running `idalloc serve`.
type process struct {
	*exec.Cmd
	url, logPath string
	client       *http.Client
}

func serve(t *testing.T, dsn string, args ...string) *process {
	t.Helper()
	return serveWithToken(t, dsn, token, args...)
}

func serveWithToken(t *testing.T, dsn, token string, args ...string) *process {
	t.Helper()
	p := &process{
		Cmd:     exec.CommandContext(t.Context(), rig.Binary(t), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...),
		logPath: filepath.Join(t.TempDir(), "log"), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}},
	}
	log, err := os.Create(p.logPath)
	require.NoError(t, err)
	defer log.Close()
	p.Env, p.Stderr = append(os.Environ(), "IDALLOC_DSN="+dsn, "IDALLOC_TOKEN="+token), log
	require.NoError(t, p.Start())
	t.Cleanup(func() {
		_ = p.Wait() // the test's context has killed it
		if t.Failed() {
			t.Log(p.log())
		}
	})
	p.url = p.awaitLog(t, `msg=serving url=(\S+)`)[1]
	return p
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

func (p *process) awaitLog(t *testing.T, pattern string) (match []string) {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	waitUntil(t, "the log has "+pattern, func() bool { return wanted.MatchString(p.log()) })
	return wanted.FindStringSubmatch(p.log())
}

func (p *process) kill(t *testing.T) {
	t.Helper()
	require.NoError(t, p.Process.Kill())
	require.Error(t, p.Wait())
}

func (p *process) get(ctx context.Context, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url+path, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := p.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s: %s", path, response.Status, body)
	}
	return string(body), err
}

func (p *process) draw(ctx context.Context, path string) (int64, error) {
	body, err := p.get(ctx, path)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(body, 10, 64)
}
