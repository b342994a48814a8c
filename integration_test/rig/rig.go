// Package rig gives tests real MySQL servers, a faulty network and the built command.
//
//	func TestMain(m *testing.M) { rig.Main(m) }
//
//	func TestQuery(t *testing.T) {
//		db := rig.Shared(t).NewDatabase(t) // empty; dropped after the test
//		db.Admin.MustExec("CREATE TABLE t (n INT)")
//		exec.Command(rig.Binary(t), "list", "--dsn", db.DSN)
//	}
//
//	func TestOutage(t *testing.T) {
//		server := rig.Start(t, rig.Options{Args: []string{"--max-connections=20"}})
//		db := server.NewDatabase(t)
//		server.Stop(t) // or Kill
//		server.Start(t)
//
//		proxy := rig.NewProxy(t, server.Addr)
//		dsn := proxy.DSN(db)
//		proxy.Silence() // or Latency, Cut
//		proxy.Heal()
//	}
//
// [Replicable] and [Galera] give several servers that belong together, and [SecondRelease] the
// command as it was last released.
//
// Servers run in containers where a Docker engine answers, and otherwise from a local mysqld.
// With neither, the test is skipped. docs/testing.md lists the environment variables.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
)

const (
	envRequire = "IDALLOC_TEST_REQUIRE"
	envSlow    = "IDALLOC_TEST_SLOW"
	envMysqld  = "IDALLOC_TEST_MYSQLD"
	envImage   = "MYSQL_IMAGE"
)

// ErrNoServer means that the machine has nothing to run the wanted server from.
var ErrNoServer = errors.New("no database server")

// suite is what lives as long as the test binary.
var suite struct {
	sync.Mutex
	inMain   bool
	cleanups []func() error
	skipped  map[string]int // tests, by reason
}

// Main runs a package's tests, removes what they shared, says what was skipped and exits.
func Main(m *testing.M) {
	suite.inMain = true
	suite.skipped = map[string]int{}
	code := m.Run()
	for _, cleanup := range suite.cleanups {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, "rig:", err)
			code = 1
		}
	}
	reportSkips()
	os.Exit(code)
}

func atExit(cleanup func() error) {
	suite.Lock()
	defer suite.Unlock()
	suite.cleanups = append(suite.cleanups, cleanup)
}

func needMain(t testing.TB) {
	t.Helper()
	if !suite.inMain {
		t.Fatal("this package needs: func TestMain(m *testing.M) { rig.Main(m) }")
	}
}

var sharedMySQL, sharedMariaDB = launchOnce(Options{}), launchOnce(Options{MariaDB: true})

func launchOnce(options Options) func() (*Server, error) {
	return sync.OnceValues(func() (*Server, error) {
		server, err := Launch(context.Background(), options)
		if err == nil {
			atExit(server.Close)
		}
		return server, err
	})
}

// Shared returns the package's one MySQL server. Tests must not stop it or change its globals.
func Shared(t testing.TB) *Server {
	t.Helper()
	needMain(t)
	server, err := sharedMySQL()
	checkLaunch(t, Options{}, err)
	return server
}

// MariaDB returns the package's one MariaDB server, on the terms of [Shared].
func MariaDB(t testing.TB) *Server {
	t.Helper()
	needMain(t)
	server, err := sharedMariaDB()
	checkLaunch(t, Options{MariaDB: true}, err)
	return server
}

// Start returns a running server of the test's own, which is removed after the test.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	server, err := Launch(t.Context(), options)
	checkLaunch(t, options, err)
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	return server
}

func checkLaunch(t testing.TB, options Options, err error) {
	t.Helper()
	if errors.Is(err, ErrNoServer) {
		if options.Local || options.MariaDB {
			MissingExtra(t, err.Error())
		}
		Missing(t, err.Error())
	}
	must(t, err)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
