package admin_test

import (
	"io"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// BenchmarkImport10000 times the whole command: into an empty database, and again with every counter further on.
func BenchmarkImport10000(b *testing.B) {
	rig.Binary(b)
	first, later := oracleExport(10_000, 500), oracleExport(10_000, 900)
	measure := func(b *testing.B, empty func(*testing.B) cli) {
		b.Run("create", func(b *testing.B) {
			for b.Loop() {
				require.Contains(b, empty(b).run(first, "import", "-").stderr, "10000 created")
			}
		})
		b.Run("advance", func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				c := empty(b)
				c.run(first, "import", "-")
				b.StartTimer()
				require.Contains(b, c.run(later, "import", "-").stderr, "10000 advanced")
			}
		})
	}
	b.Run("SQLite", func(b *testing.B) { measure(b, func(b *testing.B) cli { return onSQLite(b) }) })
	b.Run("MySQL", func(b *testing.B) {
		server := rig.Start(b, rig.Options{Stock: true})
		measure(b, func(b *testing.B) cli { return cli{b, server.NewDatabase(b).DSN} })
	})
}

// BenchmarkImportGigabyte reports the command's peak memory. On Linux that is
// never less than this process had when it started the command.
func BenchmarkImportGigabyte(b *testing.B) {
	rig.Binary(b)
	rows := strings.Repeat("(1042,'Ann O\\'Neil','2024-01-01 10:00:00',19.90,NULL),", 20_000)
	statement := "INSERT INTO `orders` VALUES " + rows + "(0);\n"
	statements := 1<<30/len(statement) + 1
	b.SetBytes(int64(statements * len(statement)))
	var peak int64
	for b.Loop() {
		var dump []io.Reader
		for range statements {
			dump = append(dump, strings.NewReader(statement))
		}
		command := onSQLite(b).command("import", "-")
		command.Stdin = io.MultiReader(append(dump, strings.NewReader("CREATE SEQUENCE `s`; DO SETVAL(`s`, 1001, 0);"))...)
		output, err := command.CombinedOutput()
		require.NoError(b, err, string(output))
		require.Contains(b, string(output), "1 created")
		peak = max(peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
}
