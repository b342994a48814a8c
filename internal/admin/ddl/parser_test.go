package ddl

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

const pasted = "create sequence sequence_name\nincrement by 1 \u3000 -- 每次加1\nstart with 1 \u3000\u3000 -- 从1开始\n" +
	"nomaxvalue\u3000\u3000\u3000 -- 不设最大值\nnocycle\ncache 10;\n"

var accepted = []struct{ name, script, want string }{
	{"pasted from a web page", pasted, `CREATE SEQUENCE "sequence_name" START 1 INCREMENT 1 NOMAXVALUE CACHE 10 NOCYCLE`},
	{"full-width punctuation", "create\u00a0sequence\u200b 订单 start with －５ minvalue -9；", `CREATE SEQUENCE "订单" START -5 MINVALUE -9`},
	{
		"Oracle's export",
		`CREATE SEQUENCE "HR"."EMP_SEQ" MINVALUE 1 MAXVALUE 9999999999999999999999999999 INCREMENT BY 1 START WITH 207 CACHE 20 NOORDER NOCYCLE NOKEEP NOSCALE GLOBAL`,
		`CREATE SEQUENCE "HR"."EMP_SEQ" START 207 INCREMENT 1 MINVALUE 1 MAXVALUE 1E30 CACHE 20 NOCYCLE NOORDER`,
	},
	{
		"MariaDB's spellings",
		"# note\nCREATE OR REPLACE SEQUENCE IF NOT EXISTS `a``b` INCREMENT = -2 NO MINVALUE MAXVALUE=+7 START=3 CACHE=5 ENGINE=InnoDB COMMENT='it\\'s'",
		`CREATE OR REPLACE SEQUENCE IF NOT EXISTS "a` + "`" + `b" START 3 INCREMENT -2 NOMINVALUE MAXVALUE 7 CACHE 5 COMMENT 'it''s'`,
	},
	{"the ends of int64", "create sequence a minvalue -9223372036854775808 maxvalue 9223372036854775807",
		`CREATE SEQUENCE "a" MINVALUE -9223372036854775808 MAXVALUE 9223372036854775807`},
	{"just past them", "create sequence a minvalue -9223372036854775809 maxvalue 9223372036854775808",
		`CREATE SEQUENCE "a" MINVALUE -1E30 MAXVALUE 1E30`},
	{"leading zeros are not octal", "create sequence a start with 010 cache 1e3", `CREATE SEQUENCE "a" START 10 CACHE 1000`},
	{"types", "create sequence a as int unsigned; create sequence b as smallint; create sequence c as bigint unsigned",
		`CREATE SEQUENCE "a" /* 0..4294967295 */ AS INT;` + "\n" + `CREATE SEQUENCE "b" /* -32768..32767 */ AS INT;` + "\n" +
			`CREATE SEQUENCE "c" /* 0..9223372036854775807 */ AS INT`},
	{"restarts", "alter sequence a restart; alter sequence a restart start with 5;alter sequence if exists a restart with -5 nocache",
		"ALTER SEQUENCE \"a\" RESTART;\nALTER SEQUENCE \"a\" RESTART START 5;\nALTER SEQUENCE IF EXISTS \"a\" RESTART WITH -5 CACHE 0"},
	{"slashes and a BOM", "\ufeffdrop sequence a$1\r\n/\r\n;; commit; drop sequence if exists b, c.d;\r/", "DROP SEQUENCE \"a$1\";\nDROP SEQUENCE IF EXISTS \"b\", \"c\".\"d\""},
	{"selects", "select hr.a.nextval as id, a.CurrVal last from sys.dual; select nextval(a), lastval(a), next value for b, previous value for b, nextval('s.\"C\"'::regclass)",
		`SELECT "hr"."a".NEXTVAL, "a".CURRVAL;` + "\n" + `SELECT NEXTVAL("a"), CURRVAL("a"), NEXTVAL("b"), CURRVAL("b"), NEXTVAL("s"."C")`},
	{"nothing", " -- only a comment", ""},
}

func TestParseAccepts(t *testing.T) {
	for _, c := range accepted {
		t.Run(c.name, func(t *testing.T) {
			script, err := Parse(iotest.OneByteReader(strings.NewReader(c.script)))
			require.NoError(t, err)
			require.Equal(t, c.want, render(script...))
		})
	}
}

var refused = map[string]string{
	"create table t (a int)": `line 1, column 8: expected SEQUENCE, found "table"`,
	"insert into t":          `line 1, column 1: expected CREATE SEQUENCE, ALTER SEQUENCE, DROP SEQUENCE or SELECT, found "insert"`,
	"create sequence":        "line 1, column 16: expected a sequence name, found the end of the input",
	"create sequence 订单\r\n\u3000strat with 1": `line 2, column 2: expected an option (`,
	"create sequence a\rstart with 1.5":        `line 2, column 12: expected a whole number, found "1.5"`,
	"create sequence a start with 1,000":       `line 1, column 31: expected an option (`,
	"create sequence a start with 1e19":        "line 1, column 30: expected a number that fits in a signed 64-bit integer, found 10000000000000000000",
	"create sequence a maxvalue -1e30":         "line 1, column 28: expected a MAXVALUE that leaves some",
	"create sequence a cycle nocycle":          "line 1, column 25: expected CYCLE once, but it is already settled at line 1, column 19",
	"create sequence a no start":               `line 1, column 22: expected MINVALUE, MAXVALUE, CYCLE, CACHE or ORDER after NO, found "start"`,
	"create sequence a restart":                "line 1, column 19: expected START WITH, found RESTART",
	"create sequence a scale":                  "line 1, column 19: SCALE sequences have no equivalent",
	"create sequence “a”":                      `line 1, column 17: expected a sequence name, found "“"`,
	"create sequence \"\xb6\xa9\"":             "line 1, column 17: this name is not UTF-8",
	"create sequence a\ncreate sequence b":     `line 2, column 1: expected an option (`,
	"alter sequence a;":                        `line 1, column 17: expected an option (`,
	"drop sequence \"a":                        `line 1, column 15: expected " to close this quote`,
	"drop sequence a /* b":                     "line 1, column 17: expected */",
	"select a.nextvalue":                       `line 1, column 8: expected name.NEXTVAL, name.CURRVAL, NEXTVAL(name) or NEXT VALUE FOR name, found "a.nextvalue"`,
	"select a.nextval from orders":             `line 1, column 23: expected DUAL, found "orders"`,
	"select nextval('a b')":                    `line 1, column 16: expected a sequence name, found the string "a b"`,
	"select setval(a, 5)":                      "line 1, column 8: expected name.NEXTVAL",
	"\x1f\x8b\x08\x00":                         "line 1, column 1: this is not SQL text",
}

func TestParseSaysWhereAndWhatItExpected(t *testing.T) {
	for script, want := range refused {
		parsed, err := Parse(strings.NewReader(script))
		require.ErrorContains(t, err, want, script)
		require.Nil(t, parsed, script)
	}
}

func TestParseReportsAFailedRead(t *testing.T) {
	broken := errors.New("disk on fire")
	_, err := Parse(io.MultiReader(strings.NewReader("create sequence a start with 1"), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)
}

func TestParseRefusesAnEndlessScript(t *testing.T) {
	_, err := Parse(&repeater{text: "drop sequence a,b,c,d,e,f,g,h;", left: 1 << 40})
	require.ErrorContains(t, err, "at most 1000000 statements")
}

// repeater yields text over and over, for about left bytes.
type repeater struct {
	text   string
	left   int64
	offset int
}

func (r *repeater) Read(p []byte) (int, error) {
	if r.left <= 0 && r.offset == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.text[r.offset:])
	r.offset = (r.offset + n) % len(r.text)
	r.left -= int64(n)
	return n, nil
}

func FuzzParse(f *testing.F) {
	for _, c := range accepted {
		f.Add(c.script)
	}
	for script := range refused {
		f.Add(script)
	}
	typeRange := regexp.MustCompile(`/\* -?\d+\.\.\d+ \*/`)
	f.Fuzz(func(t *testing.T, text string) {
		script, err := Parse(strings.NewReader(text))
		if err != nil {
			requirePlaceIn(t, text, err)
			return
		}
		first := render(script...)
		if strings.ContainsRune(first, 0) || len(first) > maxToken {
			return
		}
		again, err := Parse(strings.NewReader(first))
		require.NoError(t, err, first)
		require.Equal(t, typeRange.ReplaceAllString(first, ""), typeRange.ReplaceAllString(render(again...), ""))
	})
}

func requirePlaceIn(t *testing.T, text string, err error) {
	t.Helper()
	var fault *Error
	require.ErrorAs(t, err, &fault)
	require.Positive(t, fault.Pos.Line)
	require.Positive(t, fault.Pos.Column)
	require.LessOrEqual(t, fault.Pos.Line, 1+strings.Count(text, "\n")+strings.Count(text, "\r"))
	require.LessOrEqual(t, fault.Pos.Column, 1+len(text))
}
