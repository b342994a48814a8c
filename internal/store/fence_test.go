package store

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

func TestTheFenceLeavesAnInvalidRowAlone(t *testing.T) {
	row := sequence.NewRow("s")
	row.IncrementBy = 0
	require.Equal(t, row, Fence{}.MoveRow(row, 0))
}
