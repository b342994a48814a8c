package admin

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

// expand keeps scripts short: a ! draws from s.
var expand = strings.NewReplacer("!", "select s.nextval;").Replace

func TestScriptsFollowOracle(t *testing.T) {
	db := newStore(t)
	for script, want := range map[string][]int64{
		"; !!": {1, 2},
		"; select s.currval, s.nextval, s.nextval from dual;":                               {1, 1, 1},
		"; select nextval(s), next value for s, lastval(S);":                                {1, 2, 2},
		"minvalue 5; !! alter sequence s increment by 10; !":                                {5, 6, 16},
		"increment by 10; !! alter sequence s increment by 1; !":                            {1, 11, 12},
		"start with 7; alter sequence s increment by 10; !!":                                {7, 17},
		"start with 7; ! alter sequence s restart; !":                                       {7, 1},
		"; ! alter sequence s restart with 40; ! alter sequence s restart = 9; !":           {1, 40, 9},
		"; ! alter sequence s restart increment by -1; !!":                                  {1, -1, -2},
		"maxvalue 2; !! alter sequence s nomaxvalue; !":                                     {1, 2, 3},
		"maxvalue 2 nocache; !! alter sequence s cycle; !":                                  {1, 2, 1},
		"start with 9223372036854775807; !":                                                 {math.MaxInt64},
		"minvalue -9999999999999999999999999999 start with -3; !":                           {-3},
		"maxvalue 9999999999999999999999999999 cycle; !":                                    {1},
		"; ! create sequence if not exists s start with 9; drop sequence if exists nope; !": {1, 2},
	} {
		require.Equal(t, want, mustRunSQL(t, db, expand("create sequence s "+script)), script)
		_, err := Forget(t.Context(), db, "s", agree)
		require.NoError(t, err)
	}
}

func TestScriptsRefuseWhatOracleRefuses(t *testing.T) {
	db := newStore(t)
	for script, want := range map[string]string{
		"increment by 0":                         "column 19: the increment is 0",
		"cache 1":                                "column 19: expected a CACHE of 2 or more",
		"cycle":                                  "column 19: expected a MAXVALUE",
		"increment by -1 cycle":                  "column 35: expected a MINVALUE",
		"maxvalue 20 cycle":                      "a CACHE below the 20 numbers of one cycle",
		"start with 0":                           "column 19: expected a MINVALUE that allows the start 0",
		"increment by -1 start with 5":           "expected a MAXVALUE that allows the start 5",
		"start with 11 maxvalue 10":              "column 19: the start, 11, is above the maximum",
		"minvalue 5 maxvalue 5":                  "is not below the maximum",
		"maxvalue 10 increment by 10":            "column 31: expected an INCREMENT BY within the 9",
		"as tinyint maxvalue 128":                "expected a type that holds the bound 128",
		"as tinyint start with 127; !!":          "is exhausted",
		"; select s.currval":                     "expected s.NEXTVAL first",
		"; !!! alter sequence s maxvalue 2":      "below the current value",
		"; alter sequence s start with 5":        "expected RESTART START WITH",
		"; ! alter sequence s increment by -1":   "would repeat its numbers",
		"; select hr.s.nextval, sales.s.nextval": "would be one sequence",
	} {
		_, err := runSQL(t, db, expand("create sequence s "+script), agree)
		require.ErrorContains(t, err, want, script)
	}
}

func TestCacheAndOrderSetTheSegmentAndTheFallback(t *testing.T) {
	db := newStore(t)
	type inForce struct {
		step, maxStep int64
		fallback      sequence.Fallback
	}
	for options, want := range map[string]inForce{
		"":                                      {20, 20, sequence.FallbackSnowflake53},
		"cache 500":                             {500, 500, sequence.FallbackSnowflake53},
		"nocache":                               {1, 1, sequence.FallbackSnowflake53},
		"cache 500 order":                       {1, 1, sequence.FallbackNone},
		"maxvalue 9999999999999999999999999999": {20, 20, sequence.FallbackSnowflake53},
		"maxvalue 999999999":                    {20, 20, sequence.FallbackNone},
		"maxvalue 99999":                        {4, 4, sequence.FallbackNone},
		"maxvalue 99999 cache 20":               {20, 20, sequence.FallbackNone},
		"start with 5000000000000000":           {20, 20, sequence.FallbackNone},
	} {
		mustRunSQL(t, db, "create or replace sequence s "+options)
		record, err := Forget(t.Context(), db, "s", agree)
		require.NoError(t, err)
		fallback, _ := record.EffectiveFallback()
		require.Equal(t, want, inForce{record.Step, record.MaxStep, fallback}, options)
	}
}

func TestASequenceThatHadAFallbackStaysBelowItsIDs(t *testing.T) {
	db := newStore(t)
	mustRunSQL(t, db, "create sequence s; alter sequence s order")
	for _, script := range []string{"alter sequence s restart with 5000000000000000", "create or replace sequence s start with 5000000000000000"} {
		_, err := runSQL(t, db, script, agree)
		require.ErrorContains(t, err, "lies among the fallback IDs")
	}
}

func TestASequenceMadeWhileAPersonThinksIsAskedAboutToo(t *testing.T) {
	db := newStore(t)
	mustRunSQL(t, db, "create sequence old")
	declined := errors.New("declined")
	_, err := runSQL(t, db, "drop sequence old; create sequence if not exists s; alter sequence s restart", func(risks []string) error {
		if strings.Contains(risks[0], "Restarting") {
			return declined
		}
		mustRunSQL(t, db, expand("create sequence s; !")) // no lock is held meanwhile
		return nil
	})
	require.ErrorIs(t, err, declined)
	require.Equal(t, []int64{2}, mustRunSQL(t, db, expand("!")))
}
