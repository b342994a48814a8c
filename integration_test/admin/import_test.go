package admin_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// oracleExport has n sequences, of which S0 stands at start, S1 one further, and so on.
func oracleExport(n, start int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `CREATE SEQUENCE "HR"."S%d" MINVALUE 1 MAXVALUE 9999999999999999999999999999 INCREMENT BY 1 START WITH %d `+
			"CACHE 20 NOORDER NOCYCLE NOKEEP NOSCALE GLOBAL\n/\n", i, start+i)
	}
	return text.String()
}

func TestImportsInSeveralBatchesAreAllOrNothing(t *testing.T) {
	onStores(t, func(t *testing.T, c cli) {
		imported := func(export string) string { return c.run(export, "import", "-").stderr }
		require.Contains(t, imported(oracleExport(150, 500)), "150 created, 0 advanced, 0 kept")
		require.Contains(t, imported(oracleExport(250, 900)), "100 created, 150 advanced, 0 kept")
		require.Contains(t, imported(oracleExport(250, 500)), "0 created, 0 advanced, 250 kept")
		c.ok("alter", "S249", "--max-value", "2000")
		require.Contains(t, imported(oracleExport(300, 5000)), `line 499, column 17: "S249" ends before`)

		all := decode[[]status](t, c.ok("list", "--json"))
		require.Len(t, all, 250)
		for _, s := range all {
			require.Equal(t, fmt.Sprint("S", s.MaxID-900), s.Name)
		}
	})
}

func TestImportTinyID(t *testing.T) {
	t.Parallel()
	source, c := newDatabase(t, rig.Shared(t), `
		CREATE TABLE tiny_id_info (
		  id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, biz_type VARCHAR(63) NOT NULL UNIQUE, begin_id BIGINT NOT NULL DEFAULT 0,
		  max_id BIGINT NOT NULL, step INT, delta INT NOT NULL, remainder INT NOT NULL, version BIGINT NOT NULL DEFAULT 0);
		INSERT INTO tiny_id_info (biz_type, max_id, step, delta, remainder)
		VALUES ('plain', 100001, 100000, 1, 0), ('odd', 200001, 100000, 2, 1), ('even', 200001, 100000, 2, 0), ('fresh', 0, NULL, 1, 0)`)
	require.Contains(t, c.ok("import", "--tinyid", "--dry-run"), "100002")
	require.Equal(t, []string{"tiny_id_info"}, column[string](t, source, "SHOW TABLES"))

	c.ok("import", "--tinyid")
	for name, want := range map[string][]int64{"plain": {100002, 100003}, "odd": {200003, 200005}, "even": {200002, 200004}, "fresh": {1, 2}} {
		require.Equal(t, want, c.next(name, 2), name)
		require.Equal(t, "none", c.show(name).EffectiveFallback)
	}

	source.Admin.MustExec("UPDATE tiny_id_info SET max_id = max_id + step WHERE biz_type = 'odd'")
	c.ok("import", "--tinyid")
	require.Equal(t, []int64{300003}, c.next("odd", 1))
	require.Equal(t, []int64{100004}, c.next("plain", 1))

	elsewhere := onSQLite(t)
	elsewhere.ok("import", "--tinyid", "--from", source.DSN, "--fallback", "snowflake")
	require.Equal(t, "snowflake", elsewhere.show("plain").EffectiveFallback)

	source.Admin.MustExec("UPDATE tiny_id_info SET delta = 0 WHERE biz_type = 'even'")
	c.fails("describe no IDs", "import", "--tinyid")
	source.Admin.MustExec("DROP TABLE tiny_id_info")
	c.fails("point the DSN at tinyid's database", "import", "--tinyid")
}

// mariaDBScripts returns the scripts that package admin's tests read, by title.
func mariaDBScripts(t *testing.T) map[string]string {
	t.Helper()
	text, err := os.ReadFile("../../internal/admin/movein/testdata/imports/mariadb.txt")
	require.NoError(t, err)
	scripts := map[string]string{}
	for _, entry := range strings.Split(string(text), "\n=== ")[1:] {
		head, script, _ := strings.Cut(entry, "\n---\n")
		if title, _, _ := strings.Cut(head, "\n"); title != "INCREMENT 0" {
			scripts[title] = script
		}
	}
	return scripts
}

func TestImportAgreesWithMariaDB(t *testing.T) {
	t.Parallel()
	server := rig.MariaDB(t)
	for title, script := range mariaDBScripts(t) {
		t.Run(title, func(t *testing.T) {
			source := server.NewDatabase(t)
			client := server.Client(t, "mariadb", "--comments", source.Name)
			client.Stdin = strings.NewReader(script)
			output, err := client.CombinedOutput()
			require.NoError(t, err, string(output))

			c := onSQLite(t)
			refused := strings.Contains(c.run(script, "import", "-").stderr, "may start too low")
			if refused {
				c.run(script, "import", "-", "--keep-going")
			}
			names := column[string](t, source, "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type = 'SEQUENCE'")
			require.Len(t, decode[[]status](t, c.ok("list", "--json")), len(names))
			for _, name := range names {
				want, got := column[int64](t, source, "SELECT NEXTVAL("+name+")")[0], c.next(name, 1)[0]
				if refused {
					require.Less(t, got, want, "the refusal is needless")
				} else {
					require.Equal(t, want, got, name)
				}
			}
		})
	}
}

func TestAFailingImportLeavesNoTables(t *testing.T) {
	t.Parallel()
	db, c := newDatabase(t, rig.Shared(t), "DO 0")
	const dump = "CREATE SEQUENCE s;\nSELECT setval('s', (SELECT max(id) FROM t));"
	require.Contains(t, c.run(dump, "import", "-").stderr, `"s" at line 2: may start too low`)
	require.Empty(t, column[string](t, db, "SHOW TABLES"))
	require.Contains(t, c.run(dump, "import", "-", "--keep-going").stderr, `"s" at line 2: may start too low`)
	require.Equal(t, []int64{1}, c.next("s", 1))
}

func TestCounterTablesAsTheManualTakesThemOver(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/sequences.md")
	require.NoError(t, err)
	query := regexp.MustCompile(`mysql -N shop -e "(.*)" \|`).FindStringSubmatch(string(page))[1]
	rows := regexp.MustCompile("(?m)^\\| .* \\| `(.*)` \\| `(.*)` \\| `(\\w+)` \\|$").FindAllStringSubmatch(string(page), -1)
	db, _ := newDatabase(t, rig.Shared(t), `
		CREATE TABLE cosid SELECT 'shop.order' AS name, 300 AS last_max_id;
		CREATE TABLE hibernate_sequences SELECT 'default' AS sequence_name, 150 AS next_val;
		CREATE TABLE orders_seq SELECT 101 AS next_val, 2001 AS next_id;
		CREATE TABLE BATCH_JOB_SEQ SELECT 0 AS ID;
		CREATE TABLE MYCAT_SEQUENCE SELECT 'GLOBAL' AS name, 1000 AS current_value, 100 AS increment`)
	var got []string
	for _, row := range rows {
		adapted := strings.NewReplacer(`\"`, `"`, "name", row[1], "last_max_id", row[2], "cosid", row[3]).Replace(query)
		imported := onSQLite(t).run(strings.Join(column[string](t, db, adapted), "\n"), "import", "-", "--dry-run", "--json")
		for _, s := range decode[[]status](t, imported.stdout) {
			got = append(got, fmt.Sprint(s.Name, "=", s.MaxID))
		}
	}
	require.Equal(t, []string{"shop.order=301", "default=151", "orders=101", "orders=5051", "batch_job=1", "GLOBAL=1101", "orders=2001"}, got)
}
