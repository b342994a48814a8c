package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/testkit/release"
)

func TestCommandsAndFlagsAreAsListed(t *testing.T) {
	var lines []string
	root := newRoot()
	for _, command := range append(allCommands(root), root) {
		lines = append(lines, command.CommandPath())
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			lines = append(lines, command.CommandPath()+" --"+flag.Name)
			if flag.Shorthand != "" {
				lines = append(lines, command.CommandPath()+" -"+flag.Shorthand)
			}
		})
	}
	release.CheckListing(t, "testdata/flags.txt", lines, lines) // --help shows them all
}

func TestEachCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	manual := release.ReadFile(t, "../../docs/admin.md")
	for _, command := range allCommands(newRoot()) {
		path := strings.Fields(command.CommandPath())[1:]
		help := idalloc(t, "", append(path, "--help")...)
		require.Zero(t, help.code)
		_, examples, _ := strings.Cut(help.stdout, "Examples:")
		assert.Contains(t, examples, command.CommandPath())
		assert.Contains(t, manual, "`"+path[0]+"`")
	}
}

func TestCompletion(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		assert.Contains(t, idalloc(t, "", "completion", shell).stdout, "__complete", shell)
	}
	assert.Contains(t, idalloc(t, "", "__complete", "ne").stdout, "next\t")
	assert.Contains(t, idalloc(t, "", "__complete", "next", "orders", "--cr").stdout, "--create\t")
}

func TestNestedCommandsExitAsOthersDo(t *testing.T) {
	useSQLite(t)
	for line, code := range map[string]int{
		"series": 0, "help": 0, "help series": 0, "help series list": 0, "help next": 0, "completion": 0, "series list --help": 0,
		"series list":   exitFailure,
		"series list x": exitUsage, "series list --nope": exitUsage, "series nope": exitUsage, "help series nope": exitUsage,
		"help nope": exitUsage, "completion zhs": exitUsage, "completion zsh x": exitUsage,
	} {
		got := idalloc(t, "", strings.Fields(line)...)
		assert.Equal(t, code, got.code, line)
		assert.Equal(t, code == 0, got.stdout != "", line)
	}
	assert.Contains(t, idalloc(t, "", "completion", "zhs").stderr, "bash, zsh, fish, powershell")
	assert.Contains(t, idalloc(t, "", "help", "nxt").stderr, "try next")
}

func TestVersion(t *testing.T) {
	assert.Regexp(t, `^idalloc \S+ go1\.\S+ \w+/\w+\n$`, idalloc(t, "", "version").stdout)
}

func TestUsageErrorsKeepTheRemedyAndHideThePassword(t *testing.T) {
	useSQLite(t)
	for line, remedy := range map[string]string{
		"list --dsn root:hunter2@db/shop":            "user:password@tcp(host:3306)/database or mysql://user:password@host:3306/database",
		"list --dsn root:hunter2@tcp(db:3306)/":      "names no database",
		"list --dsn ids.db":                          "write sqlite:ids.db",
		"list root:hunter2@tcp(db:3306)/shop":        "***@tcp(db:3306)",
		"list jdbc:mysql://db/shop?password=hunter2": "password=***",
		"next orders -phunter2":                      "--password-file",
		"next orders 5":                              "-n 5",
		"nxt":                                        `"idalloc": try next`,
	} {
		got := idalloc(t, "", strings.Fields(line)...)
		assert.Equal(t, exitUsage, got.code, line)
		assert.Contains(t, got.stderr, remedy)
		assert.NotContains(t, got.stderr, "hunter2")
	}
}

func TestAScriptThatCreatesNothingMakesNoTables(t *testing.T) {
	path := useSQLite(t)
	assert.Equal(t, exitFailure, idalloc(t, "", "sql", "SELECT orders.NEXTVAL FROM dual").code)
	assert.NoFileExists(t, path)
}
