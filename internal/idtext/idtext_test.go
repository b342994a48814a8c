package idtext

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/snowflake"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func TestParseID(t *testing.T) {
	for want, spellings := range map[int64][]string{
		893096233280383658: {
			"893096233280383658", ` "893096233280383658", `, "'893096233280383658", `="893096233280383658"`,
			"| 893096233280383658 |", "“893096233280383658”", "893,096,233,280,383,658", "893_096_233_280_383_658",
			"893 096 233 280 383 658", "893\u202f096\u202f233\u202f280\u202f383\u202f658", "893.096.233.280.383.658",
			"893'096'233'280'383'658", "893096233280383658L", "893096233280383658n", "+893096233280383658",
			"８９３０９６２３３２８０３８３６５８",
		},
		255:           {"0xff", "0XFF", "0x00_ff", "0255", "255.0", "255,00"},
		-1:            {"-1", "−1", "18446744073709551615", "0xffffffffffffffff", "-0x1"},
		math.MinInt64: {"-9223372036854775808", "9223372036854775808", `"-9,223,372,036,854,775,808"`},
	} {
		for _, text := range spellings {
			got, err := ParseID(text)
			require.NoError(t, err, text)
			require.Equal(t, want, got, text)
		}
	}
	for want, spellings := range map[string][]string{
		"rounded by a spreadsheet": {"8.93E+17", "8,93E+17", "-8.93096e17", "893096233280383000.00"},
		"64 bits":                  {"18446744073709551616", "-9223372036854775809", "0x1ffffffffffffffff"},
		"write 0x":                 {"0c64e9d1a02aaaaa"},
		"not hex":                  {"0x", "0xfg"},
		"not one ID":               {"1,2", "1001 1002", "17,shipped", "1,234 567"},
		"not an ID":                {"", "abc", "1.234", "1.000", "1.5", "--1", "-+1", "12a"},
	} {
		for _, text := range spellings {
			_, err := ParseID(text)
			require.ErrorContains(t, err, want, text)
		}
	}
}

func TestParseTime(t *testing.T) {
	for zoneName, spellings := range map[string][]string{
		"": {
			"2026-03-01T12:00:00Z", "2026-03-01t12:00:00z", "2026-03-01 12:00:00", "'2026-03-01 12:00:00.000000'", "2026/3/1 12:00",
			"2026-03-01T20:00:00+08:00", "2026-03-01 20:00:00+08", "2026-03-01 06:30:00 -0530", "2026-03-01 12:00 UTC",
			"2026-03-01 20:00:00 +0800 CST", "1772366400000",
		},
		"Asia/Shanghai": {"2026-03-01 20:00:00", "2026-03-01T12:00:00Z", "1772366400000"},
		"UTC-12":        {"2026-03-01"},
		"+05:30":        {"2026-03-01 17:30"},
	} {
		zone, err := ParseZone(zoneName)
		require.NoError(t, err)
		for _, text := range spellings {
			got, err := ParseTime(text, zone)
			require.NoError(t, err, text)
			require.Equal(t, noon, got.UTC(), text)
		}
	}

	berlin, err := ParseZone("Europe/Berlin")
	require.NoError(t, err)
	for text, want := range map[string]string{
		"1772366400":           "add 000",
		"20260301":             "not Unix milliseconds",
		"20260301120000":       "not Unix milliseconds",
		"01/03/2026":           "year first",
		"2026-02-30":           "not on the calendar",
		"2026-03-01 12:00 CST": "ambiguous",
		"2026-03-01 1:00 PM":   "24-hour",
		"2026-03-29 02:30":     "occurs 0 times",
		"2026-10-25 02:30":     "occurs 2 times",
	} {
		_, err := ParseTime(text, berlin)
		require.ErrorContains(t, err, want, text)
	}
	_, err = ParseZone("Mars/Olympus")
	require.ErrorContains(t, err, "unknown time zone")
}

func TestDecodeAsJSON(t *testing.T) {
	const rfcTime = `"time":"2022-02-22T19:22:22.000Z","unix_ms":1645557742000`
	for text, want := range map[string]string{
		"4503599627370495":    `{"id":"4503599627370495","layout":"sequence"}`,
		"-7":                  `{"id":"-7","layout":"sequence"}`,
		"4503599627370496":    `{"id":"4503599627370496","layout":"snowflake53","time":"2020-03-27T05:14:25.000Z","unix_ms":1585286065000,"worker":0,"sequence":0}`,
		"9007199254740992":    `{"id":"9007199254740992","layout":"snowflake","time":"2020-04-21T01:45:48.709Z","unix_ms":1587433548709,"worker":0,"sequence":0,"version":0}`,
		"9223372036854775809": `{"id":"-9223372036854775807","layout":"snowflake","time":"2020-03-27T05:14:25.061Z","unix_ms":1585286065061,"worker":0,"sequence":1,"version":1}`,
		// The examples of RFC 9562.
		"C232AB00-9414-11EC-B3C8-9F6BDECED846":            `{"id":"c232ab00-9414-11ec-b3c8-9f6bdeced846","layout":"uuid",` + rfcTime + `,"version":1}`,
		"{1EC9414C-232A-6B00-B3C8-9F6BDECED846}":          `{"id":"1ec9414c-232a-6b00-b3c8-9f6bdeced846","layout":"uuid",` + rfcTime + `,"version":6}`,
		"0x017F22E279B07CC398C4DC0C0C07398F":              `{"id":"017f22e2-79b0-7cc3-98c4-dc0c0c07398f","layout":"uuid",` + rfcTime + `,"version":7}`,
		`"urn:uuid:919108f7-52d1-4320-9bac-f847db4148a8"`: `{"id":"919108f7-52d1-4320-9bac-f847db4148a8","layout":"uuid","version":4}`,
		"00000000-0000-0000-0000-000000000000":            `{"id":"00000000-0000-0000-0000-000000000000","layout":"uuid"}`,
	} {
		d, err := Decode(text, nil)
		require.NoError(t, err, text)
		got, err := json.Marshal(d)
		require.NoError(t, err)
		require.Equal(t, want, string(got))
	}

	d, err := Decode("7314074489609783294", snowflake.Vesta)
	require.NoError(t, err)
	require.Equal(t, "7314074489609783294  vesta  2026-12-25T16:40:22.367Z  worker=1022  sequence=1  version=0  type=1  method=2", string(d.AppendLine(nil)))

	_, err = Decode("12", snowflake.Snowflake53)
	require.ErrorContains(t, err, "not a snowflake53 ID")
	_, err = Decode(strings.Repeat("12", 16), nil)
	require.ErrorContains(t, err, "64 bits")
}

func TestLines(t *testing.T) {
	long := strings.Repeat("9", 200_000)
	cut := long[:maxLineBytes] + "…"
	for input, want := range map[string][]Line{
		"1\n\n2\r\n3\r4":                        {{1, "1"}, {3, "2"}, {4, "3"}, {5, "4"}},
		"\ufeff1\r\n,,\r\n# note\r\n2\r\n":      {{1, "1"}, {4, "2"}},
		"\xff\xfe1\x00\r\x00\n\x002\x00":        {{1, "1"}, {2, "2"}},
		"+---+\n| id |\n+---+\n| -1 |\n+---+\n": {{2, "| id |"}, {4, "| -1 |"}},
		"1\r" + long + "\n2\n" + long:           {{1, "1"}, {2, cut}, {3, "2"}, {4, cut}},
	} {
		for _, r := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			var got []Line
			for line, err := range Lines(r) {
				require.NoError(t, err)
				got = append(got, line)
			}
			require.Equal(t, want, got)
		}
	}
}

func TestLooksLikeHeading(t *testing.T) {
	for _, text := range []string{"id", `"order_id"`, "| ID |", "订单号", "Orders, exported 2026-03-01", "id2"} {
		require.True(t, LooksLikeHeading(text), text)
	}
	for _, text := range []string{"8.93E+17", "x893096233280383658", "c232ab00-9414-11ec", "12a"} {
		require.False(t, LooksLikeHeading(text), text)
	}
}

func TestSeriesGoesOnIntoTheNextTick(t *testing.T) {
	l, err := Constants{Type: new(int64(1)), Method: new(int64(2))}.Apply(snowflake.Vesta)
	require.NoError(t, err)
	ids, err := Series{Layout: l, Time: noon, Worker: 3, Sequence: 1023, Count: 2}.IDs()
	require.NoError(t, err)
	var got []snowflake.Parts
	for _, id := range slices.Collect(ids) {
		p, err := snowflake.Vesta.Decode(id)
		require.NoError(t, err)
		got = append(got, p)
	}
	require.Equal(t, []snowflake.Parts{
		{Time: noon, Worker: 3, Sequence: 1023, Type: 1, Method: 2},
		{Time: noon.Add(time.Millisecond), Worker: 3, Type: 1, Method: 2},
	}, got)

	_, err = Series{Layout: l, Time: noon, Sequence: 1024, Count: 1}.IDs()
	require.ErrorContains(t, err, "out of range")
	_, err = Series{Layout: l, Time: l.End().Add(-1), Count: 1025}.IDs()
	require.ErrorContains(t, err, "past the end")
	_, err = Series{Layout: l, Time: noon}.IDs()
	require.ErrorContains(t, err, "cannot make 0")
}
