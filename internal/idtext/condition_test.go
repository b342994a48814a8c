package idtext

import (
	"slices"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/idalloc/idalloc/snowflake"
)

func TestConditionFindsExactlyThePeriod(t *testing.T) {
	db, err := sqlx.Open("sqlite", ":memory:")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	db.SetMaxOpenConns(1)
	const column = "a` OR 1 --"
	db.MustExec("CREATE TABLE t (`a`` OR 1 --` BIGINT)")

	type testCase struct {
		layout *snowflake.Layout
		from   time.Time
	}
	signFlips := snowflake.Discord.Epoch().Add((1 << 41) * time.Millisecond)
	cases := []testCase{{snowflake.Discord, signFlips.Add(-time.Second)}}
	odd, err := snowflake.ParseLayout("epoch=2020-01-01,worker:10,time:41,fixed:1=1,sequence:12")
	require.NoError(t, err)
	for _, l := range append(snowflake.Presets(), odd) {
		cases = append(cases, testCase{l, l.Epoch().AddDate(3, 0, 0)})
	}

	for _, c := range cases {
		for _, worker := range []*int64{nil, new(min(1, c.layout.MaxWorker()))} {
			period := Period{Layout: c.layout, From: c.from, To: c.from.Add(2 * time.Second), Worker: worker}
			db.MustExec("DELETE FROM t")
			var want []int64
			for _, p := range partsAround(period) {
				id, err := c.layout.Make(p)
				if err != nil {
					continue // the layout has no such type, method or sequence
				}
				db.MustExec("INSERT INTO t VALUES (?)", id)
				if !p.Time.Before(period.From) && p.Time.Before(period.To) && (worker == nil || p.Worker == *worker) {
					want = append(want, id)
				}
			}
			require.NotEmpty(t, want)

			condition, err := period.Condition("t." + column)
			require.NoError(t, err)
			var got []int64
			require.NoError(t, db.Select(&got, "SELECT * FROM t WHERE "+condition+" ORDER BY 1"))
			require.Equal(t, slices.Sorted(slices.Values(want)), got, condition)
		}
	}
}

func partsAround(p Period) []snowflake.Parts {
	sequence, _ := p.Layout.Field(snowflake.Sequence)
	var parts []snowflake.Parts
	for _, t := range []time.Time{p.From.Add(-1), p.From, p.To.Add(-1), p.To} {
		for _, worker := range []int64{0, 1, p.Layout.MaxWorker()} {
			for _, s := range []int64{0, sequence.Max()} {
				parts = append(parts,
					snowflake.Parts{Time: t, Worker: worker, Sequence: s},
					snowflake.Parts{Time: t, Worker: worker, Sequence: s, Type: 1, Method: 2})
			}
		}
	}
	return parts
}

func TestConditionIsPlainWhereItCanBe(t *testing.T) {
	period := Period{Layout: snowflake.Vesta, From: noon, To: noon.Add(time.Hour), Constants: Constants{Type: new(int64(0)), Method: new(int64(2))}}
	condition, err := period.Condition("id")
	require.NoError(t, err)
	require.Regexp(t, `^id BETWEEN \d+ AND \d+$`, condition)

	_, err = period.Condition("orders.")
	require.ErrorContains(t, err, "empty part")
	period.To = period.From
	_, err = period.Condition("id")
	require.ErrorContains(t, err, "period is empty")
}
