// Package alerts_test records the metrics of a real allocator through faults, and
// has promtool run the shipped alert rules over them.
package alerts_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	rulesFile = "../../allocator/prom/alerts.yml"
	warmUp    = 30 * time.Minute
)

// A scenario plays a story. Exactly the given alerts must have fired, and by
// notice before its end.
type scenario struct {
	name   string
	play   func(*service)
	notice time.Duration
	alerts []string
}

var scenarios = append([]scenario{
	{"all is well", func(s *service) { s.run(3 * time.Hour) }, 0, nil},
	{"the database restarts", func(s *service) {
		s.run(warmUp)
		s.db.fail(errFault)
		s.run(time.Minute)
		s.db.fail(nil)
		s.run(warmUp)
	}, 0, nil},
	{"the row is locked", func(s *service) {
		s.run(warmUp)
		s.db.rowLocked.Store(true)
		s.runUntil(&s.fellBack)
	}, 3 * time.Minute, []string{"IdallocSequenceFailing", "IdallocReservationsSlow", "IdallocBufferRunningOut"}},
	{"max_step is too small", func(s *service) {
		s.db.alter(func(row *sequence.Row) { row.MaxStep = 30 * idsPerSecond })
		s.run(warmUp)
		require.False(s.t, s.fellBack)
	}, 10 * time.Minute, []string{"IdallocBufferTooShort", "IdallocBelowCover"}},
	{"max_step holds half of the cover", func(s *service) {
		s.db.alter(func(row *sequence.Row) { row.MaxStep = 1800 * idsPerSecond })
		s.run(warmUp)
	}, 10 * time.Minute, []string{"IdallocBelowCover"}},
	{"the database comes and goes", func(s *service) {
		for range 5 {
			s.run(4 * time.Minute)
			s.db.fail(errFault)
			s.run(time.Minute)
			s.db.fail(nil)
		}
		require.False(s.t, s.fellBack)
	}, 0, []string{"IdallocDatabaseFlapping"}},
	{"commits are slow", func(s *service) {
		s.run(warmUp)
		s.db.slow.Store(true)
		s.run(time.Hour)
		require.False(s.t, s.fellBack)
	}, 10 * time.Minute, []string{"IdallocReservationsSlow"}},
	{"no lease can be taken", func(s *service) {
		s.db.workersLocked.Store(true)
		s.run(5 * time.Minute)
		require.False(s.t, s.failed)
	}, time.Minute, []string{"IdallocFallbackNotReady"}},
	{"the lease cannot be renewed", func(s *service) {
		s.run(warmUp)
		s.db.workersLocked.Store(true)
		s.run(time.Hour)
		require.False(s.t, s.failed)
	}, 20 * time.Minute, []string{"IdallocLeaseRunningDown"}},
	{"the sequence reaches its bound", func(s *service) {
		s.db.alter(func(row *sequence.Row) { row.MaxValue = sequence.Int(2 * 3600 * idsPerSecond) })
		s.runUntil(&s.failed)
	}, 15 * time.Minute, []string{"IdallocSequenceFillingUp", "IdallocSequenceEndingSoon", "IdallocBufferTooShort", "IdallocBelowCover"}},
	{"its column is full in 25 days", func(s *service) {
		s.db.alter(func(row *sequence.Row) { row.ColumnMax = sequence.Int(25 * idsPerDay) })
		s.run(2 * time.Hour)
	}, 0, []string{"IdallocSequenceEndingSoon"}},
	{"other writers fill its column in 25 days", func(s *service) {
		s.db.alter(func(row *sequence.Row) { row.ColumnMax = sequence.Int(250 * idsPerDay) })
		for range 7 * 6 {
			s.db.alter(func(row *sequence.Row) { _, *row = row.Take(9 * 600 * idsPerSecond) })
			s.run(10 * time.Minute)
		}
	}, 0, []string{"IdallocSequenceEndingSoon"}},
	{"a fence takes days of a range that lasts 50", func(s *service) {
		s.db.alter(func(row *sequence.Row) {
			row.MaxValue, row.FailoverGap = sequence.Int(50*idsPerDay), sequence.Int(4*idsPerDay)
			row.Cover = 1800 // which that gap allows
		})
		s.run(30 * time.Minute)
		s.db.failOver()
		s.run(5 * time.Hour)
		s.db.alter(func(row *sequence.Row) { _, *row = row.Take(4 * idsPerDay) }) // as another job's process would
		s.run(2 * time.Hour)
	}, 0, []string{"IdallocFenced", "IdallocLeaseRunningDown"}},
	{"the fallback serves", func(s *service) {
		s.run(warmUp)
		s.db.fail(errFault)
		s.runUntil(&s.fellBack)
		s.run(time.Minute)
	}, 0, []string{"IdallocDatabaseDown", "IdallocLeaseRunningDown", "IdallocBufferRunningOut", "IdallocServingFallback"}},
	{"a replica takes over", func(s *service) {
		s.run(warmUp)
		s.db.failOver()
		s.run(2 * time.Minute)
	}, 0, []string{"IdallocFenced"}},
	{"a replica took over before the start", func(s *service) {
		s.db.failOver()
		s.run(time.Minute)
	}, 0, []string{"IdallocFenced"}},
}, outagesAcrossASegment()...)

// outagesAcrossASegment loses the database with the buffer at every level.
func outagesAcrossASegment() (outages []scenario) {
	for delay := time.Duration(0); delay < 6*time.Minute; delay += 70 * time.Second {
		outages = append(outages, scenario{fmt.Sprintf("the database is lost %s after warming up", delay), func(s *service) {
			s.run(warmUp + delay)
			s.db.fail(errFault)
			s.runUntil(&s.fellBack)
		}, 3 * time.Minute, []string{"IdallocDatabaseDown", "IdallocLeaseRunningDown", "IdallocBufferRunningOut"}})
	}
	return outages
}

type ruleTest struct {
	Rules    string
	Interval time.Duration
	Input    []inputSeries
	At       time.Duration
	Alerts   []string
}

var ruleTestFile = template.Must(template.New("").Parse(`
rule_files: [{{printf "%q" .Rules}}]
evaluation_interval: {{.Interval}}
tests:
  - interval: {{.Interval}}
    input_series:
    {{- range .Input}}
      - {series: '{{.Series}}', values: '{{.Values}}'}
    {{- end}}
    promql_expr_test:
      - expr: group by (alertname) (count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: {{.At}}
        exp_samples:
        {{- range .Alerts}}
          - {labels: '{alertname="{{.}}"}', value: 1}
        {{- end}}
`))

func TestAlertsFireInTime(t *testing.T) {
	rules, err := filepath.Abs(rulesFile)
	require.NoError(t, err)
	promtool(t, "check", "rules", rules)
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) {
			test := ruleTest{Rules: rules, Interval: scrapeInterval, Alerts: scenario.alerts}
			faketime.Test(t, func(t *testing.T) {
				s := newService(t)
				scenario.play(s)
				test.Input, test.At = s.recording(), s.elapsed-scenario.notice
			})
			file, err := os.Create(filepath.Join(t.TempDir(), "test.yml"))
			require.NoError(t, err)
			require.NoError(t, ruleTestFile.Execute(file, test))
			require.NoError(t, file.Close())
			promtool(t, "test", "rules", file.Name())
		})
	}
}

func TestEveryAlertHasAScenario(t *testing.T) {
	rules, err := os.ReadFile(rulesFile)
	require.NoError(t, err)
	var tested []string
	for _, scenario := range scenarios {
		tested = append(tested, scenario.alerts...)
	}
	slices.Sort(tested)
	assert.ElementsMatch(t, regexp.MustCompile(`Idalloc\w+`).FindAllString(string(rules), -1), slices.Compact(tested))
}

func promtool(t *testing.T, args ...string) {
	t.Helper()
	path, err := exec.LookPath("promtool")
	if err != nil {
		rig.MissingExtra(t, "promtool is not on PATH: it comes with Prometheus")
	}
	output, err := exec.CommandContext(t.Context(), path, args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}
