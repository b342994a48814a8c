package main

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/release"
)

func TestCommandsAndFlagsAreAsListed(t *testing.T) {
	var lines []string
	root := newRoot()
	for _, command := range append(root.Commands(), root) {
		lines = append(lines, command.CommandPath())
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			lines = append(lines, command.CommandPath()+" --"+flag.Name)
			if flag.Shorthand != "" {
				lines = append(lines, command.CommandPath()+" -"+flag.Shorthand)
			}
		})
	}
	release.CheckListing(t, "testdata/flags.txt", lines)
}

func TestEachCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	manual := release.ReadFile(t, "../../docs/commands.md")
	for _, command := range newRoot().Commands() {
		help := idalloc(t, "", command.Name(), "--help")
		require.Zero(t, help.code)
		_, examples, _ := strings.Cut(help.stdout, "Examples:")
		assert.Contains(t, examples, command.CommandPath())
		assert.Contains(t, manual, "`"+command.Name()+"`")
	}
}

func TestCompletion(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		assert.Contains(t, idalloc(t, "", "completion", shell).stdout, "__complete", shell)
	}
	assert.Contains(t, idalloc(t, "", "__complete", "ne").stdout, "next\t")
	assert.Contains(t, idalloc(t, "", "__complete", "next", "orders", "--cr").stdout, "--create\t")
}

func TestVersion(t *testing.T) {
	assert.Regexp(t, `^idalloc \S+ go1\.\S+ \w+/\w+\n$`, idalloc(t, "", "version").stdout)
}
