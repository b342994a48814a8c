package ddl

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// postgres.sql and mariadb.sql are the output of pg_dump 15 and mariadb-dump 10.11.
// The other two are typed after the form of Oracle's tools. All hide decoys in data and routines.
var dumps = map[string]string{
	"postgres.sql": `CREATE SEQUENCE "billing"."Invoice No" START 1000 INCREMENT 10 NOMINVALUE NOMAXVALUE CACHE 50;
CREATE SEQUENCE "public"."countdown" START -1 INCREMENT -1 MINVALUE -500 NOMAXVALUE CACHE 1;
CREATE SEQUENCE "public"."events_id_seq" START 1 INCREMENT 1 NOMINVALUE NOMAXVALUE CACHE 1;
CREATE SEQUENCE "public"."orders_id_seq" START 1 INCREMENT 1 NOMINVALUE NOMAXVALUE CACHE 1 /* -2147483648..2147483647 */ AS INT;
CREATE SEQUENCE "public"."slot" START 1 INCREMENT 1 NOMINVALUE MAXVALUE 8 CACHE 1 CYCLE /* -32768..32767 */ AS INT;
SELECT SETVAL("billing"."Invoice No", 1490, true);
SELECT SETVAL("public"."countdown", -1, false);
SELECT SETVAL("public"."events_id_seq", 2, true);
SELECT SETVAL("public"."orders_id_seq", 4, true);
SELECT SETVAL("public"."slot", 8, true)`,
	"mariadb.sql": `CREATE SEQUENCE "shop"."down_seq" START -1 INCREMENT -1 MINVALUE -9223372036854775807 MAXVALUE -1 CACHE 10 NOCYCLE;
SELECT SETVAL("shop"."down_seq", -11, false);
CREATE SEQUENCE "shop"."odd one" START 1 INCREMENT 2 MINVALUE 1 MAXVALUE 9223372036854775806 CACHE 0 NOCYCLE;
SELECT SETVAL("shop"."odd one", 5, false);
CREATE SEQUENCE "shop"."order_seq" START 1 INCREMENT 1 MINVALUE 1 MAXVALUE 9223372036854775806 CACHE 1000 NOCYCLE;
SELECT SETVAL("shop"."order_seq", 1001, false);
CREATE SEQUENCE "shop"."slot" START 1 INCREMENT 1 MINVALUE 1 MAXVALUE 4 CACHE 2 CYCLE;
SELECT SETVAL("shop"."slot", 5, false);
CREATE SEQUENCE "shop"."spent" START 1 INCREMENT 1 MINVALUE 1 MAXVALUE 2 CACHE 0 NOCYCLE;
SELECT SETVAL("shop"."spent", 3, false)`,
	"oracle.sql": `CREATE SEQUENCE "HR"."EMP_SEQ" START 207 INCREMENT 1 MINVALUE 1 MAXVALUE 1E30 CACHE 20 NOCYCLE NOORDER;
CREATE SEQUENCE "HR"."DEPT_SEQ" START 280 INCREMENT 10 MINVALUE 1 MAXVALUE 9990 CACHE 0 NOCYCLE NOORDER;
CREATE SEQUENCE "HR"."TICKET_SEQ" START 5001 INCREMENT 1 MINVALUE 1 MAXVALUE 1E30 CACHE 20 NOCYCLE ORDER;
CREATE SEQUENCE "HR"."REFUND_SEQ" START -41 INCREMENT -1 MINVALUE -1E30 MAXVALUE -1 CACHE 20 NOCYCLE NOORDER`,
	"sqlplus.lst": `CREATE SEQUENCE "HR"."EMPLOYEES_SEQ" START 207 INCREMENT 1 MINVALUE 1 MAXVALUE 1E30 CACHE 0 NOCYCLE NOORDER;
CREATE SEQUENCE "HR"."LOCATIONS_SEQ" START 3300 INCREMENT 100 MINVALUE 1 MAXVALUE 9900 CACHE 0 NOCYCLE NOORDER`,
}

// readDump renders what defines sequences and gives them positions. Package admin's tests cover what the rest leads to.
func readDump(r io.Reader) (string, error) {
	var script []Statement
	for statement, err := range Dump(r) {
		if err != nil {
			return "", err
		}
		switch s := statement.(type) {
		case *Create, *Alter, *SetVal:
			script = append(script, statement)
		case *Unreadable:
			return "", s.Name.Pos.Errorf("%s", s.Why)
		}
	}
	return render(script...), nil
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

func TestDumpFindsTheSequencesHoweverTheFileWasSaved(t *testing.T) {
	for name, want := range dumps {
		text := sample(t, name)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for variant, saved := range map[string]string{
			"as written":      text,
			"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(text, "\n", "\r"),
			"UTF-16":          utf16,
			"padded lines":    strings.ReplaceAll(text, "\n", "    \n"),
			"a title":         "Ann's export, 1 May\n\n" + text,
			"no last newline": strings.TrimSpace(text),
		} {
			t.Run(name+"/"+variant, func(t *testing.T) {
				got, err := readDump(iotest.OneByteReader(strings.NewReader(saved)))
				require.NoError(t, err)
				require.Equal(t, want, got)
			})
		}
	}
}

func TestDumpKnowsEachDialectsQuotes(t *testing.T) {
	for _, before := range []string{
		`INSERT INTO t VALUES ('a\');`,
		`INSERT INTO t VALUES (E'a\';');`,
		"INSERT INTO `t` VALUES ('a\\';', \"b\\\";\");",
		"SET standard_conforming_strings = off;\nINSERT INTO t VALUES ('a\\';');",
		"DO $$ BEGIN RAISE 'x'; -- it's\nEND $$;",
		"ALTER TABLE t ADD c TEXT DEFAULT $x$it's$x$;",
		"INSERT INTO [Ann].[Ann's] VALUES (N'a\\')\nGO",
		"/* a /* b */ it's */",
		"/* a /* b */",
		"COMMIT WORK;",
		"ALTER SEQUENCE s OWNER TO ann; ALTER SEQUENCE s OWNED BY NONE; DROP SEQUENCE s;",
		"CREATE TABLE unterminated (a INT)",
	} {
		got, err := readDump(strings.NewReader(before + "\ncreate sequence s minvalue 1; alter sequence s restart with 7; select setval('s', 9);"))
		require.NoError(t, err, before)
		require.Equal(t, "CREATE SEQUENCE \"s\" MINVALUE 1;\nALTER SEQUENCE \"s\" RESTART WITH 7;\nSELECT SETVAL(\"s\", 9, true)", got, before)
	}
}

func TestDumpRefusesWhatWouldStartASequenceTooLow(t *testing.T) {
	for text, want := range map[string]string{
		"CREATE SEQUENCE  \"HR\".\"A\"  MINVALUE 1 MAXVALUE 9999999\n\n1 row selected.": "SET LONG 100000",
		`CREATE SEQUENCE "HR"."A" MINVALUE 1 START WITH 20`:                             "SET LONG 100000",
		"create sequence a\n\nstert with 5;":                                            `line 3, column 1: expected an option`,
		"create sequence a start with 5\n00;":                                           `line 2, column 1: expected an option`,
		"select setval('a', (select max(id) from t));":                                  "line 1, column 8: in SETVAL, expected a whole number",
		"create sequence a;\nCOPY t (a) FROM stdin;\n1\n":                               "line 2, column 1: expected \\. to end the rows",
		"create sequence a;\ninsert into t values ('cut":                                "line 2, column 23: expected ' to close",
		"PGDMP\x01\x0e\x00": "pg_restore",
	} {
		_, err := readDump(strings.NewReader(text))
		require.ErrorContains(t, err, want, text)
	}
}

func TestDumpDoesNotPassOverAStatementBehindOtherText(t *testing.T) {
	for _, text := range []string{
		"\x1b[31mCREATE SEQUENCE s START WITH 9;\x1b[0m",
		"\x1b[31mINSERT INTO t (note) VALUES ('a');\x1b[0m",
		"| s | CREATE SEQUENCE `s` start with 9 |",
		`"CREATE SEQUENCE ""HR"".""S"" START WITH 9"`,
		"12: SELECT pg_catalog.setval('s', 9, true);",
	} {
		_, err := readDump(strings.NewReader("PROMPT CREATE SEQUENCE first\nCREATE SEQUENCE first;\n" + text))
		require.ErrorContains(t, err, "line 3, column 1: expected a sequence's statement at the start of its line", text)
	}
}

func TestAccentsSavedApartAreComposed(t *testing.T) {
	got, err := readDump(strings.NewReader("CREATE SEQUENCE Bu\u0308ro"))
	require.NoError(t, err)
	require.Equal(t, "CREATE SEQUENCE \"B\u00fcro\"", got)
}

// bulk is what makes dumps large: one endless statement, string, comment or line, or very many.
var bulk = map[string]struct{ open, fill, close string }{
	"statements": {"", "INSERT INTO `t` VALUES (1,'Ann','2024-01-01',NULL),(2,'it\\'s',3.5,NULL);\n", ""},
	"numbered rows": {"CREATE TABLE t (id int DEFAULT nextval('s'), name text, born date, note text);\n",
		"INSERT INTO public.t (id, name, born, note) VALUES (12345, 'Ann', '2024-01-01', NULL);\n", ""},
	"statement": {"INSERT INTO t VALUES ", "(12345,'some text',NULL),", "(0);"},
	"string":    {"INSERT INTO t VALUES ('", "0123456789abcdef", "');"},
	"comment":   {"/*", "0123456789abcdef", "*/"},
	"rows":      {"COPY t FROM stdin;\n", "1\tAnn\t2024-01-01\t\\N\n", "\\.\n"},
	"line":      {"", "0123456789abcdef", "\n"},
}

func bulkyDump(name string, size int64) io.Reader {
	b := bulk[name]
	return io.MultiReader(strings.NewReader(b.open), &repeater{text: strings.Repeat(b.fill, 256), left: size},
		strings.NewReader(b.close+"CREATE SEQUENCE last;"))
}

func TestDumpKeepsNothingOfWhatItSkips(t *testing.T) {
	const size = 2 << 20
	for name := range bulk {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := readDump(bulkyDump(name, size))
		runtime.ReadMemStats(&after)
		require.NoError(t, err, name)
		require.Equal(t, `CREATE SEQUENCE "last"`, got, name)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(size/2), name)
	}
}

func BenchmarkDump(b *testing.B) {
	const size = 8 << 20
	for name := range bulk {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				_, err := readDump(bulkyDump(name, size))
				require.NoError(b, err)
			}
		})
	}
}

func TestEndlessNestingIsRefused(t *testing.T) {
	for _, text := range []string{"CREATE PROCEDURE p() BEGIN ", "SELECT 1 INTO t VALUES (", "PREPARE p AS "} {
		_, err := readDump(&repeater{text: text, left: 1 << 40})
		require.ErrorContains(t, err, "nested more than 1000 deep", text)
	}
}

func TestRoutinesThatFanOutAreNotFollowedForEver(t *testing.T) {
	text := "CREATE FUNCTION a0() AS 'SELECT nextval(''s'')'; CREATE FUNCTION b0() AS 'SELECT 1';"
	for i := range 60 {
		for _, name := range []string{"a", "b"} {
			text += fmt.Sprintf("CREATE FUNCTION %s%d() AS 'SELECT a%d(), b%[3]d()';", name, i+1, i)
		}
	}
	_, err := readDump(strings.NewReader(text + "SELECT a60();"))
	require.ErrorContains(t, err, "does not tell how many")
}

// words are those that the reader of dumps acts on, which a fuzzer that changes bytes seldom hits.
var words = strings.Fields(`CREATE ALTER DROP SEQUENCE TABLE FUNCTION PROCEDURE PACKAGE BODY TRIGGER RULE COMPOUND BEGIN END DECLARE IF CASE
	THEN LOOP AS IS DO INSERT INTO VALUES ALL SELECT FROM DUAL UPDATE SET MERGE DELETE COPY stdin EXECUTE EXEC CALL PREPARE TRUNCATE RENAME TO
	ADD COLUMN MODIFY DEFAULT NULL ON FOR LIKE INHERITS IDENTITY serial RESTART START WITH NEXT VALUE nextval setval GRANT USE GO DELIMITER
	OUTPUT OVERRIDING next_not_cached_value pg_get_serial_sequence sp_rename DEFINER PRINT RAISE DBCC s t t f 5 's' "" [s] $$ ${x} ( ( ) ) , , . ; ; ; / | = : @ \ \copy
	'SELECT_nextval(s)' /* */ /*!50003`)

func TestAnyRunOfKeywordsIsReadToItsEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5_000 {
		var text strings.Builder
		for range random.IntN(14) {
			text.WriteString(strings.ReplaceAll(words[random.IntN(len(words))], "T_n", "T n") + []string{" ", " ", " ", "\n"}[random.IntN(4)])
		}
		prefix := []string{"", "BEGIN ", "CREATE TABLE t (", "ALTER TABLE t ", "INSERT INTO t ", "CREATE TRIGGER f ", "GO\n"}[random.IntN(7)]
		if _, err := readDump(strings.NewReader(prefix + text.String())); err != nil {
			requirePlaceIn(t, prefix+text.String(), err)
		}
	}
}

func FuzzDump(f *testing.F) {
	for name := range dumps {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		whole, err := readDump(strings.NewReader(text))
		if err != nil {
			requirePlaceIn(t, text, err)
		}
		trickled, trickledErr := readDump(iotest.OneByteReader(strings.NewReader(text)))
		require.Equal(t, whole, trickled)
		require.Equal(t, err, trickledErr)
	})
}
