package admin_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// knownSequences has what MariaDB 10.11 returns for a few definitions.
const knownSequences = `options,first_values,then
increment by -1,-1 -2 -3 -4 -5 -6,more
increment by 25 maxvalue 100 cycle cache 2,1 26 51 76 1 26 51 76 1,more
start with 1 increment by -2 minvalue -10 maxvalue 10 cache 3 cycle,1 -1 -3 -5 -7 -9 10 8 6 4 2 0 -2 -4 -6 -8 -10 10,more
start with 9223372036854775804 maxvalue 9223372036854775806 cache 4,9223372036854775804 9223372036854775805 9223372036854775806,exhausted
nocache increment by -11 start with 31 minvalue 14 nocycle maxvalue 124,31 20,exhausted
`

func TestKnownSequences(t *testing.T) {
	onStores(t, func(t *testing.T, c cli) { checkVectors(t, c, knownSequences) })
}

func TestReferenceVectors(t *testing.T) {
	content, err := os.ReadFile("../../../shared/vectors/sequences.csv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no reference vectors in ../shared/vectors; TestKnownSequences checks a sample")
	}
	require.NoError(t, err)
	onStores(t, func(t *testing.T, c cli) { checkVectors(t, c, string(content)) })
}

// checkVectors draws each row's values in one run, in runs of random length, and from a service's buffer.
func checkVectors(t *testing.T, c cli, table string) {
	rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	require.NoError(t, err)
	rows = rows[1:]
	require.NotEmpty(t, rows)
	var script strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&script, "create sequence whole%d %s; create sequence split%[1]d %[2]s; create sequence buffered%[1]d %[2]s;\n", i, row[0])
	}
	c.ok("sql", script.String())

	random, service := rand.New(rand.NewPCG(1, 2)), c.allocator()
	for i, row := range rows {
		want, asked, code := numbers(t, row[1]), len(strings.Fields(row[1])), 0
		if row[2] == "exhausted" {
			asked, code = asked+3, 1
		}
		whole := c.run("", "next", fmt.Sprint("whole", i), "-n", strconv.Itoa(asked))
		require.Equal(t, want, numbers(t, whole.stdout), row[0])
		require.Equal(t, code, whole.code, row[0])
		require.Equal(t, want, drawUpTo(t, service, fmt.Sprint("buffered", i), asked), row[0])

		name := fmt.Sprint("split", i)
		var split []int64
		for len(split) < len(want) {
			n := 1 + random.IntN(len(want)-len(split))
			if random.IntN(2) == 0 {
				split = append(split, c.next(name, n)...)
			} else {
				split = append(split, numbers(t, c.ok("sql", strings.Repeat("select "+name+".nextval from dual;", n)))...)
			}
		}
		require.Equal(t, want, split, row[0])
		if code != 0 {
			c.fails("exhausted", "sql", "select "+name+".nextval")
		}
	}
}
