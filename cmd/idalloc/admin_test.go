package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store/sqlitestore"
)

// succeed runs a command line, split at spaces, that must not fail.
func succeed(t *testing.T, line string) outcome {
	t.Helper()
	got := idalloc(t, "", strings.Fields(line)...)
	require.Zero(t, got.code, "%s: %s", line, got.stderr)
	return got
}

func requireOneLineError(t *testing.T, got outcome, code int, want string) {
	t.Helper()
	require.Contains(t, got.stderr, want)
	require.Equal(t, code, got.code, got.stderr)
	require.Equal(t, 1, strings.Count(got.stderr, "\n"), got.stderr)
	require.NotContains(t, got.stderr, "hunter2")
	require.Empty(t, got.stdout)
}

func TestAdminMisuseTouchesNoDatabase(t *testing.T) {
	path := useSQLite(t)
	for line, want := range map[string]string{
		"create":                                  "give one sequence name",
		"create s --step 0":                       "from 1 to 10^12",
		"create s --step 1,5":                     "whole number",
		"create s --cycle":                        "set max_value",
		"create s --start 5 --max-value 4":        "above the maximum",
		"create s --start 5000000000000000":       "fallback none",
		"create s --fallback uuid":                "snowflake, snowflake53 or none",
		"create s --kind uuid":                    "segments, snowflake or snowflake53",
		"create s --kind snowflake --max-value 9": "needs a fallback in force",
		"show app:hunter2@tcp(db)/shop":           "--dsn",
		"list s":                                  "unknown command",
		"alter s":                                 "something to change",
		"alter s --start 5":                       "advance --to",
		"alter s --step -1":                       "from 1 to 10^12",
		"alter s --increment-by 0":                "above or below",
		"alter s --failover-gap -1":               "0 or more",
		"alter s --min-value 5 --max-value 5":     "not below the maximum",
		"advance s":                               "is required",
		"advance s --to 5 --by 5":                 "were all set",
		"advance s --by -5":                       "from 1 to",
		"advance s --past orders":                 "table.column",
		"drop a b":                                "give one sequence name",
		"sql":                                     "no statement",
		"sql create sequence s":                   "one pair of quotes",
		"sql script.SQL":                          "with -f",
		"sql x -f y":                              "not both",
		"import":                                  "give one file",
		"import x --tinyid":                       "--from",
		"import --tinyid":                         "is in MySQL",
		"import x --step 0":                       "from 1 to 10^12",
		"import app:hunter2@tcp(db)/shop":         "--dsn",
		"adopt s":                                 `"table" not set`,
		"adopt s --table t.id":                    "works on MySQL",
		"adopt s --table t.id --room 1":           "2 numbers or more",
		"adopt":                                   "or --all",
		"adopt s --all":                           "leave the name out",
		"adopt --finish":                          "or --all",
		"adopt s --finish --undo":                 "were all set",
		"adopt s --table t.*":                     "in place of a column",
		"create s --table-dsn app:hunter2@tcp(db)/shop":         "goes with --table",
		"advance s --by 1 --table-dsn app:hunter2@tcp(db)/shop": "goes with --past",
		"doctor --table-dsn sqlite:other.db":                    "is for MySQL",
		"doctor --table t":                                      "table.column",
		"migrate --dry-run":                                     "--print",
		"migrate --from-leaf":                                   "is in MySQL",
		"migrate --from-leaf --fallback maybe":                  "snowflake, snowflake53 or none",
	} {
		requireOneLineError(t, idalloc(t, "", strings.Fields(line)...), exitUsage, want)
		require.NoFileExists(t, path, line)
	}
}

func TestWhatCanRepeatOrLoseIDsAsksFirst(t *testing.T) {
	for _, c := range []struct {
		args       []string
		want, then string
	}{
		{[]string{"alter", "s", "--restart"}, "can then repeat IDs", "1\n"},
		{[]string{"alter", "s", "--restart", "--increment-by", "-1"}, "can then repeat IDs", "-1\n"},
		{[]string{"alter", "s", "--cycle", "--max-value", "30"}, "repeats its IDs", "1\n"},
		{[]string{"advance", "s", "--to", "1,000"}, "for good", "1000\n"},
		{[]string{"advance", "s", "--by", "10"}, "for good", "41\n"},
		{[]string{"advance", "s", "--discard"}, "have buffered", "31\n"},
		{[]string{"drop", "S"}, "can repeat its IDs", ""},
		{[]string{"sql", "ALTER SEQUENCE s RESTART START WITH 7"}, "can then repeat IDs", "7\n"},
		{[]string{"sql", "CREATE OR REPLACE SEQUENCE s"}, "can repeat its IDs", "31\n"},
		{[]string{"sql", "DROP SEQUENCE s; CREATE SEQUENCE s"}, "can repeat its IDs", "31\n"},
		{[]string{"sql", "DROP SEQUENCE s; CREATE SEQUENCE s START WITH 1"}, "can repeat its IDs", "1\n"},
		{[]string{"drop", "S", "--forget"}, "can repeat its IDs", ""},
		{[]string{"sql", "CREATE SEQUENCE IF NOT EXISTS s; ALTER SEQUENCE s RESTART"}, "can then repeat IDs", "1\n"},
	} {
		useSQLite(t)
		succeed(t, "next s --create -n 30")
		before := succeed(t, "list --json")
		// A yes on a pipe is not a person's answer.
		refused := idalloc(t, "yes\n", c.args...)
		requireOneLineError(t, refused, exitFailure, c.want)
		require.Contains(t, refused.stderr, "--yes")
		require.Equal(t, before, succeed(t, "list --json"))
		require.Zero(t, idalloc(t, "", append(c.args, "--yes")...).code, c.args)
		require.Equal(t, c.then, idalloc(t, "", "next", "s").stdout, c.args)
	}
}

func TestOnlyAYesAtTheTerminalGoesAhead(t *testing.T) {
	for answer, agreed := range map[string]bool{"y\n": true, " YES\r\n": true, "\n": false, "no\n": false, "": false} {
		var shown strings.Builder
		cmd := newDropCommand()
		cmd.SetContext(t.Context())
		cmd.SetIn(strings.NewReader(answer))
		cmd.SetErr(&shown)
		require.Equal(t, agreed, ask(cmd, []string{"A risk."}) == nil, "%q", answer)
		require.Equal(t, "A risk.\nGo ahead? [y/N] ", shown.String())
	}
}

func TestRefusedChangesLeaveTheSequenceAlone(t *testing.T) {
	useSQLite(t)
	succeed(t, "next s --create -n 30")
	succeed(t, "create short --max-value 99")
	before := succeed(t, "list --json")
	for line, want := range map[string]string{
		"create S":                        "exists already",
		"show nope":                       "idalloc list",
		"drop nope -y":                    "idalloc list",
		"alter s --max-value 29":          "below the current value",
		"alter s --min-value 31":          "above the current value",
		"alter s --increment-by -1 -y":    "would repeat its numbers",
		"alter s --cycle -y":              "set max_value",
		"advance s --to 5000000000000000": "2^52",
		"advance s --past nope.id":        "check its spelling",
		"advance short --to 100 -y":       "no numbers",
		"advance short --to 500 -y":       "move its bound",
		"advance short --by 99 -y":        "only 99 numbers left",
		"import nope.sql":                 "check the file's name",
	} {
		requireOneLineError(t, idalloc(t, "", strings.Fields(line)...), exitFailure, want)
	}
	require.Contains(t, succeed(t, "advance s --to 5").stderr, "never moved back")
	require.Equal(t, before, succeed(t, "list --json"))
}

func TestListAndShowSayWhatIsInForce(t *testing.T) {
	useSQLite(t)
	require.Contains(t, succeed(t, "migrate").stderr, "migrations applied: ")
	require.Equal(t, "[]\n", succeed(t, "list --json").stdout)
	succeed(t, "create orders")
	succeed(t, "create tickets --step 1 --max-step 1 --fallback NONE")
	require.Equal(t, "created \"invoices\"\nit has no fallback in an outage: max_value is set\n"+
		"max_step is below step, so each segment has 1000 numbers; for smaller ones, lower --step too\n",
		succeed(t, "create invoices --start 251 --max-value 1000 --max-step 10").stderr)
	require.Equal(t, outcome{stdout: "" +
		"BIZ_TAG   MAX_ID  SEGMENT            USED  FALLBACK\n" +
		"invoices     251  1000               25%   none: max_value is set\n" +
		"orders         1  1000 to 100000000  0%    snowflake53\n" +
		"tickets        1  1 (no buffer)      0%    none: it is switched off\n"}, succeed(t, "list"))
	shown := succeed(t, "show INVOICES")
	require.Contains(t, shown.stdout, "25%, with 750 numbers left")
	require.Contains(t, shown.stderr, "after a failover")

	require.Zero(t, idalloc(t, "", "alter", "orders", "--description", "it's \x1b[2J").code)
	require.Contains(t, succeed(t, "show orders").stdout, `"it's \x1b[2J"`)
}

func TestStepsThatNobodyChoseFitASmallRange(t *testing.T) {
	useSQLite(t)
	for i, c := range []struct{ create, alter, want string }{
		{"--start 100000 --max-value 999999", "", "45 (step 45, max_step 45)"},
		{"--start 100000 --max-value 999999 --step 10", "", "10 to 45 (step 10, max_step 45)"},
		{"--start 100000 --max-value 999999 --step 100", "", "100 (step 100, max_step 100)"},
		{"--start 100000 --max-value 999999 --step 100 --max-step 5000", "", "100 to 5000"},
		{"--start 100000", "--max-value 999999", "45 (step 45, max_step 45)"},
		{"--increment-by -1", "--min-value -900000", "45 (step 45, max_step 45)"},
		{"--start 100000 --max-step 5000", "--max-value 999999", "1000 to 5000"},
		{"--max-value 99 --cycle", "", "1000 to 1000000"},
		{"--fallback none", "--description x", "1000 to 1000000"},
	} {
		succeed(t, fmt.Sprintf("create s%d %s", i, c.create))
		if c.alter != "" {
			succeed(t, fmt.Sprintf("alter s%d %s", i, c.alter))
		}
		shown := succeed(t, fmt.Sprint("show s", i))
		require.Contains(t, shown.stdout, c.want, c)
		require.Equal(t, strings.Contains(c.create, "step 100") || strings.Contains(c.create, "5000"), strings.Contains(shown.stderr, "after a failover"), c)
	}
	require.Contains(t, succeed(t, "alter s0 --fallback snowflake").stderr, "the fallback is not in force, and an outage brings errors: max_value is set")
}

func TestColumnsInTheSameSQLiteFile(t *testing.T) {
	path := useSQLite(t)
	succeed(t, "create s")
	db, err := admindb.Of(sqlitestore.Open(path))
	require.NoError(t, err)
	defer db.Close()
	db.DB().MustExec("CREATE TABLE t_1 (id INTEGER); CREATE TABLE t_2 (id INTEGER); INSERT INTO t_1 VALUES (500); INSERT INTO t_2 VALUES (100)")
	succeed(t, "advance s --past t_1.id --past T_2.ID --yes")
	require.Equal(t, "501\n", succeed(t, "next s").stdout)
	succeed(t, "create all --table *.id")
	require.Equal(t, "501\n", succeed(t, "next all").stdout)
	db.DB().MustExec("INSERT INTO t_2 VALUES (900)")
	require.Contains(t, idalloc(t, "", "doctor").stdout, `t_2.id has 900, which "s" has yet to hand out`)
}

func TestKindIsSetAndShown(t *testing.T) {
	useSQLite(t)
	succeed(t, "create events --kind Snowflake53")
	succeed(t, "create orders")
	require.Equal(t, ""+
		"BIZ_TAG  KIND         MAX_ID  SEGMENT            USED  FALLBACK\n"+
		"events   snowflake53       1  1000 to 100000000  0%    snowflake53\n"+
		"orders   segments          1  1000 to 100000000  0%    snowflake53\n", succeed(t, "list").stdout)
	require.Contains(t, succeed(t, "alter orders --kind snowflake").stderr, "at all times")
	require.Regexp(t, `kind +snowflake\n`, succeed(t, "show orders").stdout)
	requireOneLineError(t, idalloc(t, "", "alter", "orders", "--fallback", "none"), exitFailure, "set kind to segments")
	require.Contains(t, succeed(t, "alter orders --kind segments --json").stdout, `"kind": "segments"`)
}

func TestAdminJSONHasIDsAsStrings(t *testing.T) {
	useSQLite(t)
	for _, c := range [][2]string{
		{"create s --fallback none --start 9007199254740993", "9007199254740993"},
		{"show s", "9007199254740993"},
		{"alter s --increment-by 2", "9007199254740993"},
		{"advance s --by 1 -y", "9007199254740995"},
		{"drop s -y", "9007199254740995"},
	} {
		var got struct {
			MaxID string `json:"max_id"`
		}
		require.NoError(t, json.Unmarshal([]byte(succeed(t, c[0]+" --json").stdout), &got))
		require.Equal(t, c[1], got.MaxID)
	}
}

func TestDoctorExitsWithOneOnADanger(t *testing.T) {
	useSQLite(t)
	succeed(t, "create s --max-value 100")
	succeed(t, "next s -n 80")
	require.Contains(t, succeed(t, "doctor").stdout, `warning  sequences: "s" has used 80%`)
	succeed(t, "next s -n 15")
	got := idalloc(t, "", "doctor", "s")
	require.Equal(t, exitFailure, got.code)
	require.Contains(t, got.stdout, "remedy: if its columns hold more, run `idalloc alter s --max-value none`")
	require.Equal(t, "dangers: 1, warnings: 0\n", got.stderr)
}
