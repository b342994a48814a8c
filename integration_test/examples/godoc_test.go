package examples_test

import (
	"bytes"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

// The example needs a server, so `go test` only compiles it.
func TestTheExampleOfPackageGaplessPrintsWhatItSays(t *testing.T) {
	t.Parallel()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "../../gapless/example_test.go", nil, parser.ParseComments)
	require.NoError(t, err)
	examples := doc.Examples(file)
	example := examples[slices.IndexFunc(examples, func(e *doc.Example) bool { return e.Name == "" })]
	_, want, found := strings.Cut(example.Doc, "it prints:\n\n")
	require.True(t, found, example.Doc)

	var source bytes.Buffer
	require.NoError(t, format.Node(&source, files, example.Play))
	path := filepath.Join(t.TempDir(), "main.go")
	require.NoError(t, os.WriteFile(path, source.Bytes(), 0o600))
	db := rig.Shared(t).NewDatabase(t)
	_, err = mysqlstore.Migrate(t.Context(), db.Config)
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), "go", "run", path)
	command.Env = append(os.Environ(), "IDALLOC_DSN="+db.DSN)
	printed, err := command.CombinedOutput()
	require.NoError(t, err, "%s", printed)
	assert.Equal(t, strings.ReplaceAll(want, "\t", ""), string(printed))
}
