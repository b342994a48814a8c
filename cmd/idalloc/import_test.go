package main

import (
	"encoding/json"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

const postgresDump = "../../internal/admin/ddl/testdata/postgres.sql"

func TestImportRehearsesThenCreatesThenKeeps(t *testing.T) {
	path := useSQLite(t)
	planned := succeed(t, "import --dry-run "+postgresDump)
	require.Contains(t, planned.stderr, "nothing was changed: 5 to create")
	require.NoFileExists(t, path)

	require.Equal(t, planned.stdout, succeed(t, "import "+postgresDump).stdout)
	require.Equal(t, "5\n6\n", succeed(t, "next orders_id_seq -n 2").stdout)
	require.Contains(t, succeed(t, "import "+postgresDump).stderr, "0 created, 0 advanced, 5 kept")

	const later = "SELECT pg_catalog.setval('public.orders_id_seq', 70, true);"
	var entries []map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(idalloc(t, later, "import", "-", "--dry-run", "--json").stdout), &entries))
	require.Equal(t, `"advance" "71"`, string(entries[0]["action"])+" "+string(entries[0]["max_id"]))
	require.Equal(t, "7\n", succeed(t, "next orders_id_seq").stdout)
	require.Zero(t, idalloc(t, later, "import", "-").code)
	require.Equal(t, "71\n", succeed(t, "next orders_id_seq").stdout)
}

func TestImportOfABadFileCreatesNothing(t *testing.T) {
	path := useSQLite(t)
	const twoSchemas = "CREATE SEQUENCE hr.ids;\nCREATE SEQUENCE sales.ids;"
	for dump, want := range map[string]string{
		"":                         "found no CREATE SEQUENCE",
		"\x1f\x8b\x08\x00\x00\x00": "unpack a compressed file",
		"CREATE SEQUENCE s;\nUPDATE t SET id = s.NEXTVAL;": `"s" at line 2: may start too low`,
		twoSchemas: "line 2, column 17: sales.ids would merge with hr.ids at line 1, column 17: give --keep-schema",
	} {
		requireOneLineError(t, idalloc(t, dump, "import", "-"), exitFailure, want)
		require.NoFileExists(t, path)
	}
	require.Zero(t, idalloc(t, twoSchemas, "import", "-", "--keep-schema").code)
	require.Equal(t, "1\n", succeed(t, "next sales.ids").stdout)
}

func TestTheImportsInTheSequencesPage(t *testing.T) {
	useSQLite(t)
	page, err := os.ReadFile("../../docs/sequences.md")
	require.NoError(t, err)
	steps := regexp.MustCompile("(?m)^\\$ echo .(.*). \\| idalloc import -\n((?:[^$`].*\n)*)").FindAllStringSubmatch(string(page), -1)
	require.Len(t, steps, 2)
	for _, step := range steps {
		got := idalloc(t, step[1], "import", "-")
		require.Equal(t, step[2], got.stdout+got.stderr)
	}
}
