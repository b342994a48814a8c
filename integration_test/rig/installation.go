package rig

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const createRoot = `CREATE USER 'root'@'%' IDENTIFIED BY '` + rootPassword + `';
GRANT ALL ON *.* TO 'root'@'%' WITH GRANT OPTION;
`

// installation is a MySQL or MariaDB server's programs on this machine.
type installation struct {
	mysqld  string
	base    string
	version string
	scripts string // see Options
}

func findInstallation(ctx context.Context, mariaDB bool) (installation, error) {
	candidates := []string{filepath.Join(cache, "mariadb/sbin/mariadbd"), "mariadbd", "/usr/sbin/mariadbd"}
	missing := "MariaDB is not installed"
	if !mariaDB {
		if path := os.Getenv(envMysqld); path != "" {
			return inspect(ctx, path)
		}
		candidates = slices.Concat([]string{filepath.Join(cache, "mysql-8.4/bin/mysqld"), "mysqld", "/usr/sbin/mysqld"}, candidates)
		missing = "mysqld is not installed"
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return inspect(ctx, path)
		}
	}
	return installation{}, fmt.Errorf("%w: %s; make test installs it", ErrNoServer, missing)
}

func inspect(ctx context.Context, path string) (installation, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return installation{}, err
	}
	found := installation{mysqld: path, base: filepath.Dir(filepath.Dir(path))}
	version, err := found.command(ctx, path, "--version").CombinedOutput()
	if err != nil {
		return installation{}, fmt.Errorf("%s --version: %w: %s", path, err, version)
	}
	found.version = string(version)
	return found, nil
}

func (i installation) isMariaDB() bool { return strings.Contains(i.version, "MariaDB") }

func (i installation) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	// Unpacked Debian packages keep the libraries that the system lacks here.
	command.Env = append(os.Environ(), "LD_LIBRARY_PATH="+filepath.Join(i.base, "private-lib"))
	if i.scripts != "" {
		command.Env = append(command.Env, "PATH="+i.scripts+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	return command
}

// baseArgs keep a server inside dir and away from the machine's own configuration.
func (i installation) baseArgs(dir string) []string {
	args := []string{"--no-defaults", "--basedir=" + i.base, "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	return args
}

// template returns an initialised data directory to copy, since initialising takes seconds.
func (i installation) template(ctx context.Context) (string, error) {
	key := sha256.Sum256(fmt.Append(nil, i.version, createRoot, smallArgs))
	return cached(filepath.Join("templates", fmt.Sprintf("%x", key[:8])), func(scratch string) (string, error) {
		if err := i.initialise(ctx, scratch); err != nil {
			return "", err
		}
		data := filepath.Join(scratch, "data")
		// auto.cnf holds server_uuid, which no two copies may share.
		return data, os.RemoveAll(filepath.Join(data, "auto.cnf"))
	})
}

func (i installation) initialise(ctx context.Context, dir string) error {
	args := slices.Concat(i.baseArgs(dir), smallArgs)
	var steps []*exec.Cmd
	if i.isMariaDB() {
		bootstrap := i.command(ctx, i.mysqld, append(args, "--bootstrap")...)
		bootstrap.Stdin = strings.NewReader("FLUSH PRIVILEGES;\n" + createRoot)
		installer := filepath.Join(i.base, "bin", "mariadb-install-db")
		steps = append(steps, i.command(ctx, installer, append(args, "--skip-test-db", "--skip-name-resolve")...), bootstrap)
	} else {
		script := filepath.Join(dir, "init.sql")
		if err := os.WriteFile(script, []byte(createRoot), 0o600); err != nil {
			return err
		}
		steps = append(steps, i.command(ctx, i.mysqld, append(args, "--initialize-insecure", "--init-file="+script)...))
	}
	for _, step := range steps {
		if output, err := step.CombinedOutput(); err != nil {
			return fmt.Errorf("initialise a data directory with %s: %w\n%s", step.Path, err, output)
		}
	}
	return nil
}
