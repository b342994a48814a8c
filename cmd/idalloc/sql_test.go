package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const pastedFromAWebPage = "create sequence sequence_name\n" +
	"increment by 1 \u3000 -- 每次加1\n" +
	"start with 1 \u3000\u3000 -- 从1开始\n" +
	"nomaxvalue\u3000\u3000\u3000 -- 不设最大值\n" +
	"nocycle\n" +
	"cache 10;\n"

func TestSQLRunsAsPasted(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pasted.sql")
	require.NoError(t, os.WriteFile(file, []byte(pastedFromAWebPage), 0o600))
	for _, args := range [][]string{{"sql", pastedFromAWebPage}, {"sql", "-f", file}, {"sql"}} {
		useSQLite(t)
		require.Equal(t, outcome{stderr: "created \"sequence_name\"\n"}, idalloc(t, pastedFromAWebPage, args...))
		require.Equal(t, "1\n2\n3\n", idalloc(t, strings.Repeat("select sequence_name.nextval from dual;", 3), "sql").stdout)
	}
	require.Equal(t, `{"id":"4"}`+"\n", idalloc(t, "", "sql", "--json", "SELECT NEXTVAL(sequence_name)").stdout)
	requireOneLineError(t, idalloc(t, "", "sql", "-- a title\nSELECT NEXTVAL(sequence_name)"), exitUsage, "put -- before them")
}

func TestTheSessionInTheSequencesPage(t *testing.T) {
	useSQLite(t)
	page, err := os.ReadFile("../../docs/sequences.md")
	require.NoError(t, err)
	steps := regexp.MustCompile("(?m)^\\$ idalloc ([^'\n]*)(?:'(.*)')?\n((?:[^$`].*\n)*)").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, steps)
	for _, step := range steps {
		args := strings.Fields(step[1])
		if step[2] != "" {
			args = append(args, step[2])
		}
		got := idalloc(t, "", args...)
		require.Equal(t, step[3], got.stderr+got.stdout)
	}
}

func TestAFailingScriptLeavesNoStore(t *testing.T) {
	path := useSQLite(t)
	requireOneLineError(t, idalloc(t, "CREATE SEQUENCE a; SELECT b.NEXTVAL", "sql"), exitFailure, "line 1, column 27: no such sequence")
	require.NoFileExists(t, path)
}

func TestASecondFileOrSourceIsRefused(t *testing.T) {
	useSQLite(t)
	requireOneLineError(t, idalloc(t, "", "sql", "-f", "a.sql", "-f", "b.sql"), exitUsage, "give --file once")
	requireOneLineError(t, idalloc(t, "", "import", "--tinyid", "--from", "sqlite:a", "--from", "sqlite:b"), exitUsage, "give --from once")
}

func TestNextvalRefusesASequenceByTime(t *testing.T) {
	useSQLite(t)
	succeed(t, "create events --kind snowflake")
	got := idalloc(t, "", "sql", "SELECT events.NEXTVAL FROM dual")
	require.Equal(t, exitFailure, got.code)
	require.Contains(t, got.stderr, "idalloc next")
}
