package admin_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestAScriptWithAnErrorChangesNothing(t *testing.T) {
	onStores(t, func(t *testing.T, c cli) {
		c.ok("sql", "CREATE SEQUENCE kept; CREATE SEQUENCE doomed; CREATE SEQUENCE tiny MAXVALUE 2; SELECT kept.NEXTVAL")
		before := c.ok("list", "--json")
		const work = "CREATE SEQUENCE fresh; ALTER SEQUENCE kept INCREMENT BY 5; SELECT kept.NEXTVAL; DROP SEQUENCE doomed;\n"
		for last, want := range map[string]string{
			"CREATE SEQUENCE x CACHE many":                       `line 2, column 25: expected a whole number, found "many"`,
			"CREATE SEQUENCE KEPT":                               "line 2, column 17: the sequence exists already",
			"SELECT doomed.NEXTVAL":                              "line 2, column 8: no such sequence",
			"SELECT NEXTVAL(tiny), NEXTVAL(tiny), NEXTVAL(tiny)": `line 2, column 46: "tiny" is exhausted`,
		} {
			c.fails(want, "sql", "--yes", work+last)
		}
		c.fails("give --yes", "sql", work)
		require.Equal(t, before, c.ok("list", "--json"))
	})
}

func TestAFailingScriptLeavesNoTables(t *testing.T) {
	t.Parallel()
	db, c := newDatabase(t, rig.Shared(t), "DO 0")
	for script, want := range map[string]string{
		"CREATE SEQUENCE a; CREATE SEQUENCE b CACHE 1": "column 38: expected a CACHE of 2 or more",
		"CREATE SEQUENCE a; CREATE SEQUENCE A":         "column 36: the sequence exists already",
		"CREATE SEQUENCE a; SELECT b.NEXTVAL":          "column 27: no such sequence",
	} {
		c.fails(want, "sql", script)
		require.Empty(t, column[string](t, db, "SHOW TABLES"), script)
	}
	require.Equal(t, "1\n", c.ok("sql", "CREATE SEQUENCE a; SELECT a.NEXTVAL"))
}

func TestChangesUnderLoadRepeatNoID(t *testing.T) {
	onStores(t, func(t *testing.T, c cli) {
		c.ok("create", "s", "--step", "7", "--max-step", "7")
		var drawn collected
		var services []*writers
		for range 2 {
			s := c.sequence("s")
			services = append(services, startWriters(t, 1, func() error { return drawn.add(s.Next(t.Context())) }))
		}
		for _, args := range [][]string{
			{"alter", "s", "--increment-by", "10"},
			{"sql", "ALTER SEQUENCE s INCREMENT BY 1 CACHE 3"},
			{"advance", "s", "--to", "5", "--discard", "--yes"},
			{"advance", "s", "--by", "100", "--yes"},
			{"sql", "ALTER SEQUENCE s INCREMENT BY 3 ORDER"},
			{"import", "testdata/behind.sql"},
		} {
			c.ok(args...)
			for _, id := range numbers(t, c.ok("sql", "SELECT NEXTVAL(s), NEXTVAL(s)")) {
				require.NoError(t, drawn.add(id, nil))
			}
			services[0].await()
		}
		for _, service := range services {
			service.stop()
		}
		requireDistinct(t, drawn.ids)
	})
}
