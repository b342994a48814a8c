// Package examples_test runs the programs under examples/ on MySQL.
package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	module = "github.com/idalloc/idalloc"
)

// A program is a built example with its database. It reaches its sequences
// through a proxy, so that they can be cut off while its own tables work.
type program struct {
	path  string
	db    *rig.Database
	proxy *rig.Proxy
	// env overrides the variables that lead to those.
	env []string
}

func newProgram(t *testing.T, name string) *program {
	t.Helper()
	server := rig.Shared(t)
	p := &program{path: filepath.Join(t.TempDir(), name), db: server.NewDatabase(t), proxy: rig.NewProxy(t, server.Addr)}
	goTool(t, "build", "-buildvcs=false", "-o", p.path, module+"/examples/"+name)
	_, err := mysqlstore.Migrate(t.Context(), p.db.Config)
	require.NoError(t, err)
	// Small fixed segments, so that an outage soon outlasts them.
	p.db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, step, max_step) VALUES ('orders', 10, 10), ('items', 100, 100)")
	return p
}

func (p *program) command(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), p.path, args...)
	command.Env = append(os.Environ(), "ORDERS_DSN="+p.db.DSN, "IDALLOC_DSN="+p.proxy.DSN(p.db))
	command.Env = append(command.Env, p.env...)
	return command
}

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func TestGORMStaysOutOfImportersBuilds(t *testing.T) {
	linksGORM := func(packages ...string) bool {
		return strings.Contains(goTool(t, append([]string{"list", "-deps", "-test"}, packages...)...), "gorm.io/")
	}
	assert.True(t, linksGORM(module+"/examples/gorm"))
	assert.False(t, linksGORM(module+"/allocator/...", module+"/segment", module+"/snowflake", module+"/mask", module+"/migrations"))
}
