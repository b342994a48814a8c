package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func timeCommand(b *testing.B, stdout io.Writer, args ...string) time.Duration {
	var stderr bytes.Buffer
	began := time.Now()
	require.Zero(b, run(b.Context(), args, nil, stdout, &stderr), stderr.String())
	return time.Since(began)
}

// BenchmarkNextCommand sets `next -n 100000000` against a loop that only formats the same numbers.
func BenchmarkNextCommand(b *testing.B) {
	const n = 100_000_000
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	require.NoError(b, err)
	defer null.Close()
	b.ReportAllocs()
	var command, loop time.Duration
	for b.Loop() {
		dsn := "sqlite:" + filepath.Join(b.TempDir(), "ids.db")
		command += timeCommand(b, null, "next", "orders", "--create", "-n", strconv.Itoa(n), "--dsn", dsn)

		began, out := time.Now(), bufio.NewWriterSize(null, 64<<10)
		for id := range int64(n) {
			_, _ = out.Write(append(strconv.AppendInt(out.AvailableBuffer(), id+1, 10), '\n')) // Flush reports it
		}
		require.NoError(b, out.Flush())
		loop += time.Since(began)
	}
	b.ReportMetric(float64(command)/float64(b.N), "ns/op")
	b.ReportMetric(float64(command)/float64(loop), "x-format")
}
