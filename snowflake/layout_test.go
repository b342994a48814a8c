package snowflake

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Each row but those of our own two layouts came from the format's original generator.
const knownIDs = `layout,id,unix_ms,worker,sequence,version,type,method
snowflake,893096233280383658,1798216800000,682,2730,,,
snowflake53,5396695860932617,1798216800000,7,9,,,
snowflake53,9007199254740991,2659027888000,1023,4095,,,
vesta,3041766893334270204,2105424126000,252,503524,0,0,2
vesta,-1966329016050925867,1743827375339,725,879,1,1,2
vesta-legacy,2590288461406121700,2105424126000,252,503524,0,0,2
vesta-legacy,-1,2519553227775,1023,1023,1,1,3
twitter,1724551114647754069,1700000000999,341,1365,,,
leaf,1249349427657705472,1586703090000,512,2048,,,
discord,175928847299117063,1462015105796,32,7,,,
sonyflake,487328465907176789,1700000000990,21845,85,,,
sonyflake2,74796855460036866,1780272000000,258,3,,,
baidu,180363646902239241,1468922873000,4,9,,,
`

func TestKnownIDs(t *testing.T) { checkVectors(t, knownIDs) }

func TestIDsOfOtherServices(t *testing.T) {
	// The status in Mastodon's API documentation, created at 2019-12-08T03:48:33Z.
	// A public Instagram post, whose taken_at_timestamp is 1542294058.
	// Datacenter 10 and worker 21, by the formula of MyBatis-Plus's Sequence.nextId.
	checkVectors(t, `layout,id,unix_ms,worker,sequence,version,type,method
mastodon,103270115826048975,1575776913849,,40911,,,
instagram,1913223686329090320,1542294058120,144,272,,,
MyBatisPlus,1724551114647752706,1700000000999,341,2,,,
`)
}

func TestReferenceVectors(t *testing.T) {
	content, err := os.ReadFile("../../shared/vectors/ids.csv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no reference vectors in ../shared/vectors; TestKnownIDs checks a sample")
	}
	require.NoError(t, err)
	checkVectors(t, string(content))
}

func checkVectors(t *testing.T, table string) {
	rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	require.NoError(t, err)
	require.Greater(t, len(rows), 1)
	for _, row := range rows[1:] {
		number := func(column int) int64 {
			if row[column] == "" {
				return 0
			}
			n, err := strconv.ParseInt(row[column], 10, 64)
			require.NoError(t, err)
			return n
		}
		l, err := ParseLayout(row[0])
		require.NoError(t, err)
		want := Parts{
			Time: time.UnixMilli(number(2)).UTC(), Worker: number(3), Sequence: number(4),
			Version: number(5), Type: number(6), Method: number(7),
		}
		got, err := l.Decode(number(1))
		require.NoError(t, err, row)
		require.Equal(t, want, got, row)
		id, err := l.Make(want)
		require.NoError(t, err, row)
		require.Equal(t, number(1), id, row)
	}
}

func with(tb testing.TB, l *Layout, kind Kind, value int64) *Layout {
	tb.Helper()
	changed, err := l.With(kind, value)
	require.NoError(tb, err)
	return changed
}

func TestMakeNeverWraps(t *testing.T) {
	for want, p := range map[string]Parts{
		"worker 1024 is out of range":   {Time: noon, Worker: 1024},
		"worker -1 is out of range":     {Time: noon, Worker: -1},
		"sequence 4096 is out of range": {Time: noon, Sequence: 4096},
		"version 2 is out of range":     {Time: noon, Version: 2},
		"has no method field":           {Time: noon, Method: 1},
		"before layout snowflake":       {Time: Snowflake.Epoch().Add(-1)},
		"past the end":                  {Time: Snowflake.End()},
	} {
		_, err := Snowflake.Make(p)
		require.ErrorContains(t, err, want)
	}
	_, err := Vesta.Make(Parts{Time: noon, Type: 1, Sequence: 1024})
	require.ErrorContains(t, err, "use 0 to 1023")
	_, err = Vesta.Make(Parts{Time: noon, Type: 2})
	require.ErrorContains(t, err, "type 2 is out of range")
}

func TestDecodeChecksFixedBits(t *testing.T) {
	for _, id := range []int64{1<<52 - 1, 1 << 53, 1<<53 | 1<<52, -1} {
		_, err := Snowflake53.Decode(id)
		require.ErrorContains(t, err, "not a snowflake53 ID")
	}
	_, err := Twitter.Decode(-1)
	require.Error(t, err)
}

func TestWith(t *testing.T) {
	l := with(t, with(t, Vesta, Method, 2), Type, 1)
	require.Equal(t, "vesta", l.Name())
	require.Equal(t, "epoch=1420041600000,tick=1ms,version:1,type:1=1,method:2=2,time:40,sequence:10,worker:10", l.String())
	require.Equal(t, Vesta.String(), with(t, with(t, l, Type, 0), Method, 0).String())

	p := nextParts(t, leased(t, with(t, l, Version, 1), twoHours()))
	require.Equal(t, Parts{Time: p.Time, Sequence: p.Sequence, Worker: 7, Version: 1, Type: 1, Method: 2}, p)

	maxPeak, err := l.Decode(3041766893334270204)
	require.NoError(t, err)
	require.EqualValues(t, 503524, maxPeak.Sequence)

	_, err = Vesta.With(Method, 4)
	require.ErrorContains(t, err, "use 0 to 3")
	_, err = Twitter.With(Type, 1)
	require.ErrorContains(t, err, "no type field")
	_, err = Vesta.With(Worker, 1)
	require.ErrorContains(t, err, "cannot be set")
}

func TestSpecIsTheSameForTheSameIDs(t *testing.T) {
	for definition, same := range map[string]*Layout{
		" LEAF ":       Twitter,
		"vesta_legacy": VestaLegacy,
		"epoch=2020-03-27T05:14:25.061Z time:41 worker:10 sequence:12":                  Snowflake,
		"Epoch=1585286065000, Tick=1000ms, fixed:12=1, TIME:30, worker:10, sequence:12": Snowflake53,
		"epoch=1420041600000,tick=1s,fixed:4=2,time:30,sequence:20,worker:10":           with(t, Vesta, Method, 2),
	} {
		l, err := ParseLayout(definition)
		require.NoError(t, err)
		require.Equal(t, same.Spec(), l.Spec())
	}
	require.NotEqual(t, Vesta.Spec(), with(t, Vesta, Method, 2).Spec())
	require.NotEqual(t, Snowflake.Spec(), Twitter.Spec())
}

func TestBadDefinitionsNameTheCause(t *testing.T) {
	const fields = ",time:41,worker:10,sequence:12"
	for definition, want := range map[string]string{
		"snowflak":                                "use one of snowflake, snowflake53",
		"":                                        "unknown layout",
		"tick=1s" + fields:                        "no epoch",
		"epoch=1585286065" + fields:               "multiply seconds",
		"epoch=01/02/2024" + fields:               "not a date",
		"epoch=1960-01-01" + fields:               "1970 to 9999",
		"epoch=0,epoch=0" + fields:                "given twice",
		"epoch=0,tick=1us" + fields:               "whole number of milliseconds",
		"epoch=0,tick=1" + fields:                 "missing unit",
		"epoch=0,fixed:2=0" + fields:              "65 bits",
		"epoch=0,time:1" + fields:                 "time appears twice",
		"epoch=0,version:1=2" + fields:            "use 0 to 1",
		"epoch=0,version:1=x" + fields:            "not a whole number",
		"epoch=0,node:1" + fields:                 "one of the fields",
		"epoch=0,time=41,sequence:12":             "time:BITS",
		"epoch=0,time:41,worker:10":               "needs a time field and a sequence field",
		"epoch=0,time:41,sequence:0":              "1 to 62",
		"epoch=0,time:41,worker:10=3,sequence:12": "takes no value",
		"epoch=0,time:60,sequence:4":              "fewer bits",
	} {
		_, err := ParseLayout(definition)
		require.ErrorContains(t, err, want, definition)
	}
}
