package store

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheFenceLeavesAnInvalidRowAlone(t *testing.T) {
	row := NewRow("s")
	row.IncrementBy = 0
	require.Equal(t, row, Fence{}.MoveRow(row, 0))
}
