package release_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/testkit/release"
)

// composeDSN is the database of docker-compose.yml, for which the tests put one of their own.
const composeDSN = "idalloc:idalloc@tcp(127.0.0.1:3306)/idalloc"

func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(release.ReadFile(t, repository+page), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

// newShell returns a function that runs a line as a new user with idalloc on the PATH would.
func newShell(t *testing.T) func(line string) string {
	home, bin := t.TempDir(), filepath.Dir(rig.Binary(t))
	return func(line string) string {
		command := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", strings.ReplaceAll(line, "go run ./cmd/idalloc", "idalloc"))
		command.Dir, command.Env = home, []string{"HOME=" + home, "PATH=" + bin + ":" + os.Getenv("PATH")}
		return output(t, command)
	}
}

func TestReadmeCommands(t *testing.T) {
	t.Parallel()
	shell, ran := newShell(t), 0
	for line := range strings.Lines(strings.Join(codeBlocks(t, "README.md", "sh"), "")) {
		// make runs this test, and scripts/test-containers the compose file.
		if strings.HasPrefix(line, "make test") || strings.HasPrefix(line, "docker compose") {
			continue
		}
		if strings.Contains(line, composeDSN) {
			line = strings.ReplaceAll(line, composeDSN, rig.Shared(t).NewDatabase(t).DSN)
		}
		want := "^1\n2\n3\n4\n5\n$"
		if strings.Contains(line, " drill") {
			want = "PASS"
		}
		assert.Regexp(t, want, shell(line))
		ran++
	}
	assert.Equal(t, 3, ran)
}

const readmeProgram = `package main

import (
	"context"
	"fmt"
	"log"

	"github.com/idalloc/idalloc/allocator"
)

func main() {
	ctx := context.Background()
%s
}
`

func TestReadmeCode(t *testing.T) {
	t.Parallel()
	db := rig.Shared(t).NewDatabase(t)
	idalloc(t, "next", "orders", "--create", "-n", "5", "--dsn", db.DSN)
	program, _ := build(t, fmt.Sprintf(readmeProgram, strings.ReplaceAll(codeBlocks(t, "README.md", "go")[0], composeDSN, db.DSN)))
	assert.Equal(t, "6 <nil>\n", output(t, exec.CommandContext(t.Context(), program)))
}

func TestLocalDevelopmentStartsFromNothing(t *testing.T) {
	t.Parallel()
	source := strings.Replace(fmt.Sprintf(readmeProgram, codeBlocks(t, "docs/getting-started.md", "go")[0]),
		`"log"`, `"log"; "cmp"; "os"; "strings"; "github.com/idalloc/idalloc/allocator/sqlite"`, 1)
	program, _ := build(t, source)
	for _, dsn := range []string{"", rig.Shared(t).NewDatabase(t).DSN} {
		command := exec.CommandContext(t.Context(), program)
		command.Dir, command.Env = t.TempDir(), []string{"IDALLOC_DSN=" + dsn}
		assert.Equal(t, "1 <nil>\n", output(t, command))
	}
}

// The figures in docs/performance.md depend on this.
func TestDrawingIsInlinedInAProgramThatImportsOnlyAllocator(t *testing.T) {
	_, diagnostics := build(t, fmt.Sprintf(readmeProgram, `
		var orders *allocator.Sequence
		fmt.Println(orders.Next(ctx))
		log.Println(orders.Cursor().Next(ctx))`))
	assert.Contains(t, diagnostics, "inlining call to buffer.(*Buffer).next")
	assert.Contains(t, diagnostics, "inlining call to buffer.(*Cursor).next")
}

// build compiles source as if it stood in this module.
func build(t *testing.T, source string) (program, diagnostics string) {
	dir := t.TempDir()
	program, file, overlayFile := filepath.Join(dir, "program"), filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json")
	place, err := filepath.Abs("program/main.go")
	require.NoError(t, err)
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {place: file}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
	require.NoError(t, os.WriteFile(overlayFile, overlay, 0o600))
	printed, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-m", "-overlay", overlayFile, "-o", program, place).CombinedOutput()
	require.NoError(t, err, "%s", printed)
	return program, string(printed)
}

func TestSnowflakePageShowsWhatCommandsPrint(t *testing.T) {
	shell := newShell(t)
	for _, block := range codeBlocks(t, "docs/snowflake.md", "console") {
		for _, exchange := range strings.Split("\n"+block, "\n$ ")[1:] {
			line, want, _ := strings.Cut(exchange, "\n")
			assert.Equal(t, strings.TrimSpace(want), strings.TrimSpace(shell(line)), line)
		}
	}
}
