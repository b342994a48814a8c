// Command with-mysql runs a command with IDALLOC_DSN naming an empty database on a throw-away MySQL.
// The server has MySQL's own durability and buffer pool, so measurements on it mean something.
//
//	go run ./integration_test/cmd/with-mysql go run ./cmd/idalloc next orders --create
//
// Options before the command go to mysqld, such as --innodb-buffer-pool-size=8M.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func main() {
	args := os.Args[1:]
	program := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "--") })
	if program < 0 {
		fmt.Fprintln(os.Stderr, "usage: with-mysql [--MYSQLD-OPTION=VALUE...] COMMAND [ARG...]")
		os.Exit(2)
	}
	err := run(args[:program], args[program], args[program+1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "with-mysql:", err)
		os.Exit(1)
	}
}

func run(serverArgs []string, program string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := exec.CommandContext(ctx, program, args...)
	if command.Err != nil {
		return command.Err
	}
	server, err := rig.Launch(ctx, rig.Options{Stock: true, Args: serverArgs})
	if err != nil {
		return fmt.Errorf("start MySQL: %s", err.Error()) // not wrapped: mysqld's exit code is not the command's
	}
	config := server.Config()
	config.DBName = "idalloc"
	if _, err := server.Admin.ExecContext(ctx, "CREATE DATABASE "+config.DBName); err != nil {
		return errors.Join(err, server.Close())
	}
	command.Env = append(os.Environ(), "IDALLOC_DSN="+config.FormatDSN())
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	return errors.Join(command.Run(), server.Close())
}
