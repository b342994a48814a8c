package numberformat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/idalloc/idalloc/internal/sequence/numberformat"
)

func TestOtherSystemsFieldsAreRefusedWithTheRightSpelling(t *testing.T) {
	for typed, right := range map[string]string{
		"INV-%Y%m-{n:4}":      "INV-{yyyy}{mm}-{n:4}",
		"INV-%y%m%d-%06d":     "INV-{yy}{mm}{dd}-{n:6}",
		"INV/%(year)s/{n}":    "INV/{yyyy}/{n}",
		"INV-YYYY-MM-{n}":     "INV-{yyyy}-{mm}-{n}",
		"SOyyyyMMdd{n:6}":     "SO{yyyy}{mm}{dd}{n:6}",
		"SODDMMYY{n}":         "SO{dd}{mm}{yy}{n}",
		"INV-{yyyy}-MM-{n}":   "INV-{yyyy}-{mm}-{n}",
		"INV-%(weekday)s-{n}": "fields as in",
	} {
		assert.ErrorContains(t, numberformat.CheckTyped(typed), "write "+right, typed)
	}
	for _, typed := range []string{"COMM-{yyyy}-{n}", "ADD{n}", "{YYYY}{MM}{n}", "5%-{n}", "MYYNTI-{n}", "{'DD'}-{n}", "{'%Y'}{n}"} {
		assert.NoError(t, numberformat.CheckTyped(typed))
	}
}

func TestEveryStoredFormatCanBeTyped(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"%", "Y", "YY", "MM", "dd", "-", "'", "(year)s", "{n}", "{yyyy}", "A", "0"})
	rapid.Check(t, func(t *rapid.T) {
		stored := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces"), "")
		typed := numberformat.Quote(stored)
		require.NoError(t, numberformat.CheckTyped(typed))
		require.Equal(t, stored, numberformat.Unquote(typed))
	})
}
