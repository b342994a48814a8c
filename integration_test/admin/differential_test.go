package admin_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/ddl"
)

// randomOptions keeps ranges short, so that most sequences end or wrap, and puts some at the ends of int64.
func randomOptions(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	base := []int64{0, 0, 0, 1 << 31, 1 << 52, 1<<63 - 200, -1<<63 + 200}[random.IntN(7)]
	low := base + random.Int64N(80) - 60
	high := low + random.Int64N(90) - 2
	minimum, maximum := fmt.Sprint("minvalue ", low), fmt.Sprint("maxvalue = ", high)
	// In a descending sequence, MariaDB's NO forms do not mean what Oracle's do.
	increment, noMinimum, noMaximum := pick("", fmt.Sprint("increment by ", 1+random.IntN(12))), "no minvalue", "nomaxvalue"
	if random.IntN(5) < 2 {
		increment, noMinimum, noMaximum = fmt.Sprint("increment = ", -1-random.IntN(12)), "", ""
	}
	if base == 0 {
		minimum, maximum = pick(minimum, minimum, noMinimum, ""), pick(maximum, maximum, noMaximum, "")
	}
	options := []string{
		minimum, maximum, increment,
		pick("", fmt.Sprint("start with ", low-2+random.Int64N(high-low+6))),
		pick("", "nocycle", "cycle", "cycle"),
		pick("", "nocache", "cache 2", "cache 3", "cache 7"),
	}
	random.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	return strings.Join(options, " ")
}

// onlyOracleRefuses matches the refusals of definitions that MariaDB allows.
const onlyOracleRefuses = "at which CYCLE starts over|numbers of one cycle|expected an INCREMENT BY within"

func TestRandomDefinitionsAgreeWithMariaDB(t *testing.T) {
	t.Parallel()
	const definitions, draws = 250, 30
	reference := rig.MariaDB(t).NewDatabase(t)
	c := cli{t, rig.Shared(t).NewDatabase(t).DSN}
	c.ok("migrate")
	db, err := c.target().Store()
	require.NoError(t, err)
	defer db.Close()

	random, service := rand.New(rand.NewPCG(3, 4)), c.allocator()
	compared, refused := 0, 0
	for i := range definitions {
		name := fmt.Sprint("s", i)
		create := "create sequence " + name + " " + randomOptions(random)
		script, err := ddl.Parse(strings.NewReader(create))
		require.NoError(t, err, create)
		_, _, ours := admin.RunScript(t.Context(), db, script, nil)
		switch _, theirs := reference.Admin.Exec(create); {
		case theirs != nil:
			require.Error(t, ours, "%s: MariaDB says %v", create, theirs)
			refused++
		case ours != nil:
			require.Regexp(t, onlyOracleRefuses, ours.Error(), create)
		default:
			require.Equal(t, nextvals(t, reference, name, draws), drawUpTo(t, service, name, draws), create)
			compared++
		}
	}
	t.Logf("%d definitions gave the same numbers, and both refused %d", compared, refused)
	require.Greater(t, compared, definitions/2)
	require.Greater(t, refused, definitions/20)
}

// nextvals draws from one of MariaDB's own sequences, up to its end.
func nextvals(t *testing.T, db *rig.Database, name string, n int) (drawn []int64) {
	const runOut = 4084
	for range n {
		var id int64
		err := db.Admin.Get(&id, "SELECT NEXTVAL("+name+")")
		if answer, ok := errors.AsType[*mysql.MySQLError](err); ok && answer.Number == runOut {
			break
		}
		require.NoError(t, err)
		drawn = append(drawn, id)
	}
	return drawn
}
