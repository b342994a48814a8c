package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

func parseServerFlags(t *testing.T, line string) *serverFlags {
	cmd := new(cobra.Command)
	flags := addServerFlags(cmd, "table-dsn", "")
	require.NoError(t, cmd.ParseFlags(strings.Fields(line)))
	return flags
}

func TestFurtherServersShareAPasswordFileOrHaveOneEach(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"one", "two"} {
		require.NoError(t, os.WriteFile(name, []byte(name+"\r\n"), 0o600))
	}
	const servers = "--table-dsn app@tcp(a)/ --table-dsn mysql://app:x,y@b/shop "
	for files, want := range map[string][]string{
		"":                          {"", "x,y"},
		"--table-password-file one": {"one", "one"},
		"--table-password-file one --table-password-file two": {"one", "two"},
	} {
		targets, err := parseServerFlags(t, servers+files).targets()
		require.NoError(t, err)
		require.Equal(t, want, []string{targets[0].MySQL.Passwd, targets[1].MySQL.Passwd})
	}
}

func TestMistakesInAFurtherServerNameTheirFlag(t *testing.T) {
	for line, want := range map[string]string{
		"--table-tls-ca ca.pem":                                    "--table-tls-ca goes with --table-dsn",
		"--table-dsn a@tcp(a)/ --table-dsn a:hunter2@b/":           "--table-dsn number 2: ",
		"--table-dsn sqlite:x.db --table-password-file p":          "is for MySQL",
		"--table-dsn a@tcp(a)/ --table-tls-ca absent.pem":          "--table-tls-ca: cannot read the CA file",
		"--table-dsn a@tcp(a)/ --table-tls-ca a --table-tls-ca b ": "once for each --table-dsn",
	} {
		_, err := parseServerFlags(t, line).targets()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
	require.False(t, parseServerFlags(t, "").given())
	_, err := parseServerFlags(t, "").target()
	require.ErrorContains(t, err, "give --table-dsn once")
	_, err = parseServerFlags(t, "--table-dsn a@tcp(a)/").target()
	require.ErrorContains(t, err, "names no database")
}
