package movein

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// plan returns what an import of the dump would do beside the existing sequences.
func plan(dump string, options ImportOptions, existing ...sequence.Record) (ImportReport, error) {
	source, err := ReadDump(strings.NewReader(dump), options)
	if err != nil {
		return ImportReport{}, err
	}
	return PlanImport(source, store.Site{}, existing)
}

var fallbackOff = ImportOptions{Fallback: sequence.FallbackNone}

// outlook gives each sequence's next two numbers.
func outlook(report ImportReport) string {
	var entries []string
	for _, entry := range report.Sequences {
		var numbers []int64
		for taken, row := entry.Take(1); taken.Count > 0 && len(numbers) < 2; taken, row = row.Take(1) {
			numbers = append(numbers, taken.First)
		}
		entries = append(entries, fmt.Sprint(entry.Name, numbers))
	}
	return strings.Join(entries, " ")
}

func TestSequencesGoOnWhereTheDumpLeftThem(t *testing.T) {
	for file, want := range map[string]string{
		"oracle.sql":   "EMP_SEQ[207 208] DEPT_SEQ[280 290] TICKET_SEQ[5001 5002] REFUND_SEQ[-41 -42]",
		"sqlplus.lst":  "EMPLOYEES_SEQ[207 208] LOCATIONS_SEQ[3300 3400]",
		"mariadb.sql":  "down_seq[-11 -12] odd one[5 7] order_seq[1001 1002] slot[1 2] spent[]",
		"postgres.sql": "Invoice No[1500 1510] countdown[-1 -2] events_id_seq[3 4] orders_id_seq[5 6] slot[1 2]",
	} {
		dump, err := os.ReadFile("../ddl/testdata/" + file)
		require.NoError(t, err)
		report, err := plan(string(dump), fallbackOff)
		require.NoError(t, err)
		require.Equal(t, want, outlook(report))
		require.NotContains(t, strings.Join(report.Notes, "\n"), "unused", file)
		for _, entry := range report.Sequences {
			require.False(t, entry.SharesIDSpace(), entry.Name)
		}
	}
}

func TestDumpsWithOddPositions(t *testing.T) {
	for dump, want := range map[string]string{
		"create sequence s maxvalue 99 start with 100 noorder;":                   "s[]",
		"create sequence s maxvalue 99 start with 101 cycle noorder;":             "s[1 2]",
		"create sequence s increment by -1 minvalue -9 start with -10;":           "s[]",
		"create sequence s; select setval('s', 50); select setval('s', 20);":      "s[51 52]",
		"create sequence s; select setval('s', 5); select setval('s', 5, false);": "s[6 7]",
		"create sequence s; alter sequence s restart with 70;":                    "s[70 71]",
		"create sequence s as integer; select setval('s', 2147483646);":           "s[2147483647]",
		"select setval('s', 41);":                                                 "s[42 43]",
	} {
		report, err := plan(dump, fallbackOff)
		require.NoError(t, err, dump)
		require.Equal(t, want, outlook(report), dump)
	}
}

func TestADumpWithoutPositionsIsPointedOut(t *testing.T) {
	report, err := plan("CREATE SEQUENCE public.invoices START WITH 1000 INCREMENT BY 1 NO MINVALUE NO MAXVALUE CACHE 50;", fallbackOff)
	require.NoError(t, err)
	require.Len(t, report.Notes, 1)
	require.Contains(t, report.Notes[0], `"invoices": the file gives no position`)
}

func TestImportOptionsYieldToOrder(t *testing.T) {
	report, err := plan("create sequence a cache 20; create sequence b cache 20 order;",
		ImportOptions{Fallback: sequence.FallbackSnowflake53, MaxStep: new(int64(5000))})
	require.NoError(t, err)
	require.Equal(t, sequence.Definition{Step: 20, MaxStep: 5000, IncrementBy: 1, Fallback: sequence.FallbackSnowflake53}, report.Sequences[0].Definition)
	require.Equal(t, sequence.Definition{Step: 1, MaxStep: 1, IncrementBy: 1, Fallback: sequence.FallbackNone}, report.Sequences[1].Definition)
}

func TestDumpsThatAreRefused(t *testing.T) {
	here := sequence.Record{Row: sequence.NewRow("here")}
	for dump, want := range map[string]string{
		`create sequence "a"; create sequence "A";`:  "since letter case is ignored",
		"create sequence a; create sequence a;":      "would merge",
		"create sequence x.a; do setval(y.a, 5, 0);": "--keep-schema",
		"alter sequence a restart;":                  "expected CREATE SEQUENCE a before",
		"select setval('a', -5);":                    "which way it counts",
		"create sequence here increment by -1;":      "counts the other way",
		"select setval('here', 5000000000000000);":   "2^52",
	} {
		_, err := plan(dump, fallbackOff, here)
		require.ErrorContains(t, err, want, dump)
		require.ErrorContains(t, err, "line 1, column", dump)
	}
}

func TestImportWarnsOfNumbersThatBothSidesMayHaveHad(t *testing.T) {
	const dump = "CREATE SEQUENCE s CACHE 1000; SELECT setval('s', 600);"
	first, err := plan(dump, fallbackOff)
	require.NoError(t, err)
	record := first.Sequences[0].Record
	again, err := plan(dump, fallbackOff, record)
	require.NoError(t, err)
	require.Empty(t, again.Notes)

	_, record.Row = record.Take(1000)
	again, err = plan(dump, fallbackOff, record)
	require.NoError(t, err)
	require.Contains(t, strings.Join(again.Notes, ""), "--discard")
}

func TestASmallRangeWithNoCacheGetsASegmentThatFits(t *testing.T) {
	const dump = "create sequence small maxvalue 99999; create sequence given maxvalue 99999 cache 20; create sequence large;"
	for options, want := range map[ImportOptions][]int64{
		fallbackOff: {4, 20, 20},
		{Fallback: sequence.FallbackNone, Step: new(int64(50))}: {50, 50, 50},
	} {
		report, err := plan(dump, options)
		require.NoError(t, err)
		for i, entry := range report.Sequences {
			require.Equal(t, want[i], entry.LargestSegment(), entry.Name)
		}
	}
}

func TestThePlanForAFurtherSiteShowsItsRange(t *testing.T) {
	source, err := ReadDump(strings.NewReader("create sequence s start with 40;"), fallbackOff)
	require.NoError(t, err)
	site := store.Site{Shared: true, Number: 1}
	report, err := PlanImport(source, site, nil)
	require.NoError(t, err)
	require.Equal(t, site.Start(), report.Sequences[0].MaxID)
}
